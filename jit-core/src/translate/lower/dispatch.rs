//! Picks among the meanings that a name has had on a site's receivers.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use ssa_backend::{BinOp, Cond, Value};

use super::super::control::Flow;
use super::super::frames::This;
use super::super::state::Boxed;
use super::super::{Translator, alias};
use super::Lowered;
use crate::bytecode::{Node, Op, Place, SELF_SLOT};
use crate::engine::{Action, Resolution};
use crate::feedback::{ExitReason, Target};
use crate::types::Type;

/// Fewer kinds of receiver are tried one by one, the commonest first.
const MIN_TABLE_ENTRIES: usize = 12;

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
        let mut targets: Vec<&Target> = site
            .targets
            .iter()
            .filter(|target| target.resolution.action != Action::Unknown && !target.receiver.is_callable())
            .collect();
        if targets.is_empty() || !self.is_current("Object::callp") {
            return None;
        }
        targets.sort_by_key(|target| std::cmp::Reverse(target.count));
        let open = site.other_receivers || targets.len() < site.targets.len() || site.failures >= 3;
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

        let found = self.look_up_group(&groups, script);
        for (position, group) in groups.iter().enumerate() {
            let matches = match found {
                Some(found) => self.test(Cond::Eq, found, position as i64),
                None => group.iter().fold(self.int(0), |any, target| {
                    let this_one = self.matches(target, &object, script);
                    self.either(any, this_one)
                }),
            };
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

    /// For a site with many scripts: the index of the script's group or -1, from a table without collisions.
    fn look_up_group(&mut self, groups: &[Vec<&Target>], script: Value) -> Option<Value> {
        let entries: Vec<(usize, &Target)> = groups
            .iter()
            .enumerate()
            .flat_map(|(index, group)| group.iter().map(move |&target| (index, target)))
            .collect();
        let by_script =
            |target: &Target| target.receiver.script != 0 && !matches!(target.resolution.action, Action::Method(_));
        if entries.len() < MIN_TABLE_ENTRIES
            || self.b.as_int(script).is_some()
            || !entries.iter().all(|(_, target)| by_script(target))
        {
            return None;
        }
        let scripts: BTreeMap<u64, usize> =
            entries.iter().map(|&(index, target)| (target.receiver.script as u64, index)).collect();
        let bits = (scripts.len() * 8).next_power_of_two().ilog2();
        let bucket = |script: u64, factor: u64| (script.wrapping_mul(factor) >> (64 - bits)) as usize;
        let separates = |&factor: &u64| {
            scripts.keys().map(|&script| bucket(script, factor)).collect::<BTreeSet<_>>().len() == scripts.len()
        };
        let factor = (1..2000u64).map(|attempt| FxBuildHasher.hash_one(attempt) | 1).find(separates)?;

        let (missing, done) = (self.b.label(), self.b.label_with(&[ssa_backend::Type::I64]));
        let mut table = vec![missing; 1 << bits];
        scripts.keys().for_each(|&script| table[bucket(script, factor)] = self.b.label());
        let mixed = self.with_int(BinOp::Mul, script, factor as i64);
        let position = self.with_int(BinOp::Shr, mixed, (64 - bits).into());
        self.b.switch(position, &table, missing);
        for (&expected, &index) in &scripts {
            self.b.place(table[bucket(expected, factor)]);
            let (same, hit) = (self.test(Cond::Eq, script, expected as i64), self.b.label());
            self.b.branch(same, hit, missing);
            self.b.place(hit);
            let index = self.int(index as i64);
            self.jump_with(done, vec![index]);
        }
        self.b.place(missing);
        let none = self.int(-1);
        self.jump_with(done, vec![none]);
        Some(self.place_with(done)[0])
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
        let unchecked = matches!(node.op, Op::GetNativeProperty | Op::SetNativeProperty)
            || (matches!(node.op, Op::Call { .. }) && !self.layout().debug);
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
