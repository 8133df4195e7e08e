//! Record mode: the VM runs one instruction at a time, and each one's operands are noted around it.

use std::sync::Arc;

use smallvec::SmallVec;

use super::function::Function;
use super::{Runtime, pace};
use crate::bytecode::{Body, Node, Op, Place, Role};
use crate::engine::{Access, Action, Address, FrameData, Receiver};
use crate::feedback::{Feedback, MAX_TARGETS, Target};
use crate::types::{Type, Types};

/// The instruction has not run, since recording it would take too much of the frame.
pub struct NoTime;

impl Runtime {
    /// Returns `None` for a member that the VM is about to report as missing.
    pub(super) fn address_of(&self, body: &Body, frame: &FrameData, place: Place) -> Option<Address> {
        let (base, index) = match place {
            Place::Slot(slot) => (frame.stack, slot),
            Place::Constant(constant) => (body.snapshot.constants_address, constant),
            Place::Member(member) if self.abi.layout.debug && member >= frame.member_count as usize => return None,
            Place::Member(member) => (frame.members, member),
        };
        (base != 0).then(|| base + index * self.abi.layout.variant_bytes as usize)
    }

    /// Notes the types in a frame's slots. Returns whether any is new.
    pub(super) fn observe_entry(&self, feedback: &mut Feedback, body: &Body, frame: &FrameData) -> bool {
        let seen =
            feedback.entries.entry(frame.ip as u32).or_insert_with(|| vec![Types::NONE; body.snapshot.stack_size]);
        let mut changed = false;
        for (slot, types) in seen.iter_mut().enumerate() {
            let ty = self.types_at(self.address_of(body, frame, Place::Slot(slot)));
            changed |= !ty.within(*types);
            *types = types.or(ty);
        }
        changed
    }

    fn types_at(&self, variant: Option<Address>) -> Types {
        variant.map_or(Types::NONE, |variant| self.engine.type_at(variant).into())
    }

    pub(super) fn record_step(
        &self,
        function: &Arc<Function>,
        body: &Body,
        frame: Address,
        data: &FrameData,
    ) -> Result<(), NoTime> {
        let index = body.node_at[&(data.ip as u32)];
        let node = &body.nodes[index];
        let addresses: SmallVec<Option<Address>, 4> =
            node.operands.iter().map(|operand| self.address_of(body, data, operand.place)).collect();
        let member = self.record_receiver(function, body, index, data)?;
        let replaced = self.types_at(member.or_else(|| self.replaced_variant(node, &addresses)));
        {
            let feedback = &mut function.state.lock().feedback;
            for input in node.inputs() {
                let seen = &mut feedback.operands[node.operands[input].at];
                *seen = seen.or(self.types_at(addresses[input]));
            }
            let site = &mut feedback.sites[index];
            site.runs = site.runs.saturating_add(1);
            site.replaced = site.replaced.or(replaced);
        }

        pace::count_steps(1);
        let script = pace::running_script();
        self.engine.run_frame(frame, true);
        drop(script);

        if node.next.is_some_and(|next| self.engine.read_frame(frame).ip == body.nodes[next].ip as i32) {
            self.record_outputs(function, body, node, data);
        }
        Ok(())
    }

    pub(super) fn record_outputs(&self, function: &Function, body: &Body, node: &Node, frame: &FrameData) {
        let feedback = &mut function.state.lock().feedback;
        for operand in
            node.operands.iter().filter(|operand| operand.is_output() && matches!(operand.place, Place::Slot(_)))
        {
            let written = self.types_at(self.address_of(body, frame, operand.place));
            feedback.operands[operand.at] = feedback.operands[operand.at].or(written);
        }
    }

    /// The element or own member that the instruction is about to overwrite.
    fn replaced_variant(&self, node: &Node, addresses: &[Option<Address>]) -> Option<Address> {
        let base = addresses.first().copied().flatten();
        if matches!(node.op, Op::SetKeyed | Op::SetNamed) && self.types_at(base).within(Types::SHARED) {
            let finds_quietly = node.op == Op::SetKeyed && !self.types_at(addresses[1]).meets(Types::NESTING);
            return if finds_quietly { self.engine.element_address(base?, addresses[1]?) } else { None };
        }
        let changed = node
            .operands
            .iter()
            .position(|operand| operand.role != Role::Read && matches!(operand.place, Place::Member(_)))?;
        addresses[changed]
    }

    /// Notes what the node's name means on its receiver. Returns the member that it is about to overwrite, if any.
    fn record_receiver(
        &self,
        function: &Arc<Function>,
        body: &Body,
        index: usize,
        data: &FrameData,
    ) -> Result<Option<Address>, NoTime> {
        let Some((access, place, name)) = body.nodes[index].access() else { return Ok(None) };
        let Some(variant) = self.address_of(body, data, place) else { return Ok(None) };
        let receiver = match access {
            Access::Super => Some(Receiver::default()),
            _ if matches!(self.engine.type_at(variant), Type::Object | Type::Callable) => self.engine.identify(variant),
            _ => return Ok(None),
        };

        let mut state = function.state.lock();
        let site = &mut state.feedback.sites[index];
        let full = site.targets.len() >= MAX_TARGETS;
        let resolution = match (site.targets.iter_mut().find(|target| Some(target.receiver) == receiver), receiver) {
            (Some(target), _) => {
                target.count = target.count.saturating_add(1);
                target.resolution.clone()
            }
            (None, Some(receiver)) if !full => {
                drop(state);
                let mut compiler = self.compiler.lock();
                let resolution = Arc::new(self.engine.resolve(function.address, access, variant, name));
                // The callee's feedback is needed as soon as the caller's.
                let callees = match &resolution.action {
                    Action::Function(callee) => vec![*callee],
                    Action::New(recipe) => recipe.initialisers.iter().copied().chain(recipe.constructor).collect(),
                    _ => Vec::new(),
                };
                // Each is asked for now, so that they are decoded together.
                let mut all_at_hand = true;
                for &callee in &callees {
                    all_at_hand &= self.is_at_hand(&compiler, callee, function.address);
                }
                if !all_at_hand {
                    return Err(NoTime);
                }
                resolution.scripts.iter().for_each(|&script| compiler.depend(function, script));
                function.state.lock().feedback.sites[index].targets.push(Target {
                    receiver,
                    resolution: resolution.clone(),
                    count: 1,
                });
                for callee in callees {
                    self.adopt_function(&mut compiler, callee);
                    self.engine.set_budget(callee, 0);
                }
                resolution
            }
            _ => {
                site.other_receivers = true;
                return Ok(None);
            }
        };
        Ok(match (access, &resolution.action) {
            (Access::Set, &Action::Member(member)) => self.engine.member_address(variant, member),
            _ => None,
        })
    }
}
