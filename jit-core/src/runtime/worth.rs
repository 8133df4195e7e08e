//! Estimates whether code would be slower than the VM, which it is if it mostly has the VM run single instructions.
//!
//! The weights are rough nanoseconds. `benchmarks/overhead/slower.gd` has the cases that they come from.

use rustc_hash::FxHashSet;

use crate::bytecode::Op;
use crate::feedback::Profile;
use crate::translate::Notes;

/// Setting the VM up for one instruction.
const STEP: i64 = -6;
/// The same for an `await`, which needs every slot in memory.
const AWAIT: i64 = -11;
/// Taking over a frame that the VM has set up.
const HAND_OVER: i64 = -8;
/// Doing without the VM's prologue, or without a look-up by name.
const CALL: i64 = 25;
const INSTRUCTION: i64 = 4;
const JUMP: i64 = 1;

pub fn is_slower(profile: &Profile, notes: &Notes) -> bool {
    let Profile { function, body, feedback } = profile;
    let stepped: FxHashSet<usize> = notes.stepped.iter().filter(|it| it.0 == *function).map(|it| it.1).collect();
    let first = body.node_at[&0];
    let saving = |index: usize| {
        let (node, site) = (&body.nodes[index], &feedback.sites[index]);
        let entry = if body.snapshot.vararg { HAND_OVER } else { CALL };
        let own = match node.op {
            Op::Await => AWAIT,
            // Where only some receivers are stepped, the others gain.
            _ if stepped.contains(&index) && site.targets.is_empty() => STEP,
            Op::Resume => HAND_OVER,
            Op::Line | Op::Jump | Op::End => JUMP,
            _ if node.access().is_some() => CALL,
            _ => INSTRUCTION,
        };
        (own + if index == first { entry } else { 0 }) * i64::from(site.runs)
    };
    (0..body.nodes.len()).map(saving).sum::<i64>() < 0
}
