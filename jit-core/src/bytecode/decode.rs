//! Splits bytecode into instructions, and joins each with its note.

use smallvec::SmallVec;

use super::opcode::{Op, describe};
use super::{Node, Operand, Place, Role};
use crate::engine::{Abi, BuiltinQuery, Builtins, Snapshot};
use crate::types::Type;

const ADDRESS_BITS: u32 = 24;

/// Returns the instructions in bytecode order. Their `next` and `jumps` are positions, not yet node indices.
pub fn decode(snapshot: &Snapshot, abi: &Abi, builtins: &dyn Builtins) -> Result<Vec<Node>, String> {
    let mut nodes = Vec::new();
    let mut ip = 0;
    while ip < snapshot.code.len() {
        let (node, end) = instruction(snapshot, abi, builtins, ip)?;
        nodes.push(node);
        ip = end;
    }
    // An `await` that need not wait writes the result of the resumption behind it, and skips it.
    for index in 1..nodes.len() {
        if nodes[index].op == Op::Resume {
            let (result, resume, after) = (nodes[index].operands[0], nodes[index].ip as usize, nodes[index].next);
            let waiting = &mut nodes[index - 1];
            waiting.operands.push(result);
            waiting.jumps.push(resume);
            waiting.next = after;
        }
    }
    Ok(nodes)
}

fn instruction(snapshot: &Snapshot, abi: &Abi, builtins: &dyn Builtins, ip: usize) -> Result<(Node, usize), String> {
    let opcode = snapshot.code[ip];
    let name = abi.opcode_name(opcode);
    let (op, format) = name
        .and_then(describe)
        .ok_or_else(|| format!("unknown opcode {}", name.map_or_else(|| opcode.to_string(), str::to_owned)))?;
    let malformed = || format!("unknown encoding of opcode {}", name.unwrap_or_default());
    let word = |at: usize| snapshot.code.get(at).copied().ok_or_else(malformed);

    let lines_before = snapshot.lines.partition_point(|&(start, _)| start as usize <= ip);
    let mut node = Node {
        op,
        opcode,
        validated: format.starts_with('!'),
        quotes_output: false,
        ip: ip as u32,
        line: lines_before.checked_sub(1).map_or(snapshot.line, |index| snapshot.lines[index].1),
        operands: SmallVec::new(),
        immediates: SmallVec::new(),
        detail: None,
        next: None,
        jumps: SmallVec::new(),
        predecessors: 0,
        loop_end: 0,
    };

    let mut at = ip + 1;
    let mut letters = format.trim_start_matches('!');
    let mut arguments = 0;
    if let Some(rest) = letters.strip_prefix('*') {
        letters = rest;
        arguments = (word(at)? as usize).checked_sub(rest.trim_end_matches('i').len()).ok_or_else(malformed)?;
        at += 1;
    }
    for letter in std::iter::repeat_n('r', arguments).chain(letters.chars()) {
        let value = word(at)?;
        match letter {
            'i' => node.immediates.push(value),
            'j' => node.jumps.push(value as usize),
            _ => node.operands.push(operand(snapshot, letter, value, at).ok_or_else(malformed)?),
        }
        at += 1;
    }

    if op == Op::JumpToDefault {
        node.jumps = snapshot.default_arguments.iter().map(|&target| target as usize).collect();
    }
    let falls_through = !matches!(op, Op::Jump | Op::JumpToDefault | Op::Return | Op::ReturnTyped(_) | Op::End);
    node.next = falls_through.then_some(at);
    if let Ok(found) = snapshot.notes.binary_search_by_key(&(at as u32), |note| note.end) {
        let note = &snapshot.notes[found];
        node.detail = Some(note.detail);
        for (operand, ty) in node.operands.iter_mut().filter(|operand| operand.is_input()).zip(note.types) {
            operand.noted = ty;
        }
    }
    let name = || node.detail.map_or("", |name| &snapshot.noted_names[name as usize]);
    // Where a failure is known to write the result, its old value need not be kept.
    let can_fail_unwritten = || match op {
        Op::CallUtility => builtins.builtin(BuiltinQuery::Utility(name())).is_none_or(|it| it.result.is_none()),
        Op::CallScriptUtility => !matches!(name(), "len" | "range"),
        _ => matches!(op, Op::Construct | Op::CallSuper),
    };
    if abi.layout.debug && !node.validated && can_fail_unwritten() {
        node.quotes_output = matches!(node.operands[arguments].place, Place::Slot(slot)
            if matches!(snapshot.first_type(slot), Type::String | Type::Nil));
    }
    Ok((node, at))
}

fn operand(snapshot: &Snapshot, letter: char, word: i32, at: usize) -> Option<Operand> {
    let role = match letter {
        'r' => Role::Read,
        'w' => Role::Write,
        'm' => Role::Mutate,
        'p' => Role::Payload,
        _ => Role::Ignored,
    };
    let index = word as usize & ((1 << ADDRESS_BITS) - 1);
    let place = match word >> ADDRESS_BITS {
        0 if index < snapshot.stack_size => Place::Slot(index),
        1 if index < snapshot.constants.len() => Place::Constant(index),
        2 => Place::Member(index),
        _ => return None,
    };
    Some(Operand { place, role, at, noted: None })
}
