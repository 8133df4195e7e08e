//! Orders instructions so that the only backward edges go to loop heads.
//!
//! The VM enters a `for` loop at its body and jumps back to an `ITERATE` just before that. Here the
//! `ITERATE` moves behind the body, and every loop gets a head node of its own.

use rustc_hash::FxHashMap;

use super::{Node, Op};

type Entries = FxHashMap<u32, usize>;

pub fn arrange(instructions: Vec<Node>) -> Result<(Vec<Node>, Entries), String> {
    // The last backward jump to each position closes that loop.
    let mut closing: FxHashMap<u32, u32> = FxHashMap::default();
    for node in &instructions {
        if node.op == Op::Jump && node.jumps[0] as u32 <= node.ip {
            closing.insert(node.jumps[0] as u32, node.ip);
        }
    }

    let mut nodes: Vec<Node> = Vec::with_capacity(instructions.len() + closing.len());
    let mut forward_target: FxHashMap<usize, usize> = FxHashMap::default();
    let mut entries = Entries::default();
    // Heads of the loops that are open, with the position of the closing jump and a displaced `ITERATE`.
    let mut open: Vec<(usize, u32, Option<Node>)> = Vec::new();
    for node in instructions {
        let (ip, iterates) = (node.ip, matches!(node.op, Op::Iterate(_)));
        if let Some(&end) = closing.get(&ip) {
            let head_ip = if iterates { node.next.unwrap_or_default() } else { ip as usize };
            forward_target.entry(head_ip).or_insert(nodes.len());
            if !iterates {
                entries.insert(ip, nodes.len());
            }
            open.push((nodes.len(), end, iterates.then(|| node.clone())));
            nodes.push(head(&node, head_ip));
            if iterates {
                continue;
            }
        }
        forward_target.entry(ip as usize).or_insert(nodes.len());
        if ip == 0 || node.op == Op::Resume {
            entries.entry(ip).or_insert(nodes.len());
        }
        nodes.push(node);
        if let Some((head, _, iterate)) = open.pop_if(|&mut (_, end, _)| end == ip) {
            if let Some(iterate) = iterate {
                entries.insert(iterate.ip, nodes.len());
                nodes.push(iterate);
            }
            nodes[head].loop_end = nodes.len();
        }
    }

    let irregular = || "unknown shape of control flow".to_owned();
    if !open.is_empty() {
        return Err(irregular());
    }
    for index in 0..nodes.len() {
        let node = &nodes[index];
        let target = |position: usize| {
            let backward = node.op == Op::Jump && position as u32 <= node.ip;
            let found = if backward { entries.get(&(position as u32)) } else { forward_target.get(&position) };
            found.copied().filter(|&to| to > index || nodes[to].loop_end > index).ok_or_else(irregular)
        };
        let next = if node.op == Op::LoopHead { Some(index + 1) } else { node.next.map(target).transpose()? };
        let jumps = node.jumps.iter().map(|&position| target(position)).collect::<Result<_, _>>()?;
        (nodes[index].next, nodes[index].jumps) = (next, jumps);
        for successor in next.into_iter().chain(nodes[index].jumps.clone()) {
            nodes[successor].predecessors += 1;
        }
    }
    Ok((nodes, entries))
}

fn head(first: &Node, ip: usize) -> Node {
    Node {
        op: Op::LoopHead,
        ip: ip as u32,
        operands: Default::default(),
        immediates: Default::default(),
        jumps: Default::default(),
        ..first.clone()
    }
}
