//! Picks among the meanings that a name has had on a site's receivers.

use ssa_backend::{Cond, Value};

use super::super::control::Flow;
use super::super::frames::This;
use super::super::state::Boxed;
use super::super::{Translator, alias};
use super::Lowered;
use crate::bytecode::{Node, Op, Place, SELF_SLOT};
use crate::engine::{Action, Resolution};
use crate::feedback::{ExitReason, Target};
use crate::types::Type;

/// A receiver that has passed the guards for one meaning.
pub struct Resolved<'t> {
    pub resolution: &'t Resolution,
    pub object: Boxed,
    /// Absent if the receiver is a script, or has none.
    pub this: Option<This>,
}

impl Translator<'_> {
    /// Lowers the node once for each meaning. Where `lower` declines, the node is stepped.
    pub(super) fn dispatch(&mut self, node: &Node, lower: impl Fn(&mut Self, Resolved<'_>) -> Lowered) -> Lowered {
        let profile = self.frame().profile.clone();
        let site = &profile.feedback.sites[self.frame().node];
        let mut targets: Vec<&Target> = site.targets.iter().filter(|target| target.resolution.action != Action::Unknown && target.receiver.lambda == 0).collect();
        if targets.is_empty() || !self.is_current("Object::callp") {
            return None;
        }
        targets.sort_by_key(|target| std::cmp::Reverse(target.count));
        let open = site.other_receivers || targets.len() < site.targets.len() || site.failures >= 2;
        let (object, instance, script) = self.examine_receiver(node, &targets, open)?;

        let mut groups: Vec<Vec<&Target>> = Vec::new();
        for target in targets {
            let same = |other: &Target| {
                (&other.resolution.action, other.resolution.data_type, other.receiver.script_object == 0)
                    == (&target.resolution.action, target.resolution.data_type, target.receiver.script_object == 0)
            };
            match groups.iter_mut().find(|group| same(group[0])) {
                Some(group) => group.push(target),
                None => groups.push(vec![target]),
            }
        }

        for (position, group) in groups.iter().enumerate() {
            let mut matches = self.int(0);
            for target in group {
                let this_one = self.matches(target, &object, script);
                matches = self.either(matches, this_one);
            }
            let lower_group = |t: &mut Self| {
                let receiver = group[0].receiver;
                let exact = group.iter().all(|target| target.receiver.script == receiver.script);
                let script = if exact { t.int(receiver.script as i64) } else { script };
                let this = (receiver.script != 0).then(|| This { object: object.clone(), instance, script });
                let resolved = Resolved { resolution: &group[0].resolution, object: object.clone(), this };
                let (outer, count) = (t.frequency, group.iter().map(|target| target.count as f32).sum::<f32>());
                t.frequency *= if t.b.as_int(matches).is_some() { 1.0 } else { count / site.runs.max(1) as f32 };
                let flow = lower(t, resolved).unwrap_or_else(|| t.step(node));
                t.frequency = outer;
                flow
            };
            let certain = self.b.as_int(matches);
            if certain != Some(0) && (certain.is_some() || (!open && position + 1 == groups.len())) {
                self.guard(matches, ExitReason::Receiver);
                return Some(lower_group(self));
            }
            self.branch_off(matches, |t| {
                let flow = lower_group(t);
                t.finish(node, flow);
            });
        }
        if open {
            return None;
        }
        self.exit(ExitReason::Receiver);
        Some(Flow::Done)
    }

    /// Guards that the receiver is a live object, and returns it with its instance and script, or zeros.
    fn examine_receiver(&mut self, node: &Node, targets: &[&Target], open: bool) -> Option<(Boxed, Value, Value)> {
        let (_, place, _) = node.access()?;
        let this = self.this().filter(|_| place == Place::Slot(SELF_SLOT));
        let object = match &this {
            Some(this) => this.object.clone(),
            None => {
                let operand = node.operands.iter().rposition(|operand| operand.place == place && operand.is_input())?;
                self.read_as(node, operand, Type::Object.into())?.into_boxed()?
            }
        };
        let all = |test: fn(&Target) -> bool| targets.iter().all(|target| test(target));
        // Where the VM does not ask whether self has been freed, neither do we.
        let unchecked = matches!(node.op, Op::GetNativeProperty | Op::SetNativeProperty) || (matches!(node.op, Op::Call { .. }) && !self.layout().debug);
        if this.is_some() && (unchecked || all(|target| target.resolution.counted)) {
            if self.frame().vm_owned {
                self.guard(object.object(), ExitReason::Receiver);
            }
        } else if !open && all(|target| target.resolution.counted || target.receiver.script_object != 0) {
            let counted = self.is_counted(&object);
            self.guard(counted, ExitReason::Receiver);
        } else {
            self.guard_alive(&object);
        }

        let (stable, zero) = (all(|target| target.resolution.stable), self.int(0));
        let (instance, script) = match this {
            Some(this) if stable => (this.instance, this.script),
            _ if all(|target| target.receiver.script_object != 0) => (zero, zero),
            _ if !open && all(|target| target.receiver.script != 0) => {
                // A script that no live object has ever lost is there for as long as the object.
                let alias = if stable { alias::FIXED } else { alias::OBJECTS };
                let instance = self.load_word(object.object(), self.layout().object_instance, alias);
                self.guard(instance, ExitReason::Receiver);
                (instance, self.script_of_instance(instance, alias))
            }
            _ => self.instance_if_any(&object),
        };
        Some((object, instance, script))
    }

    fn matches(&mut self, target: &Target, object: &Boxed, script: Value) -> Value {
        let receiver = target.receiver;
        if receiver.script_object != 0 {
            return self.test(Cond::Eq, object.object(), receiver.script_object as i64);
        }
        let expected = self.symbol(receiver.script, || "script".into());
        let same_script = self.b.compare(Cond::Eq, script, expected);
        if !matches!(target.resolution.action, Action::Method(_)) || self.b.as_int(same_script) == Some(0) {
            return same_script;
        }
        let (class, expected) = (self.class_of(object), self.symbol(receiver.native_class, || "class".into()));
        let same_class = self.b.compare(Cond::Eq, class, expected);
        self.both(same_script, same_class)
    }
}
