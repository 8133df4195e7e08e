//! Control-flow analyses: block order, predecessors, dominators and loops. They are recomputed on demand.
//!
//! Dominators are found by intersecting along reverse postorder until nothing changes. Every walk uses an explicit
//! stack, so that depth is not limited by the machine's.

use smallvec::SmallVec;

use super::{Label, Op, Proc, Table, Value};

const UNREACHED: u32 = u32::MAX;

/// An edge, named by its source and its index there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pred {
    pub block: Label,
    pub edge: usize,
}

/// The reachable blocks and the edges between them.
pub(crate) struct Cfg {
    /// Reverse postorder, in which a block's first edge tends to lead to the next block.
    pub order: Vec<Label>,
    pub position: Table<Label, u32>,
    pub preds: Table<Label, SmallVec<Pred, 2>>,
}

impl Cfg {
    pub fn new(proc: &Proc) -> Cfg {
        let mut position = proc.block_table(UNREACHED);
        let mut order = Vec::new();
        let mut stack = vec![(Label::ENTRY, proc.blocks[Label::ENTRY].edges.len())];
        position[Label::ENTRY] = 0;
        while let Some((block, remaining)) = stack.last_mut() {
            if *remaining == 0 {
                order.push(*block);
                stack.pop();
                continue;
            }
            *remaining -= 1;
            let target = proc.blocks[*block].edges[*remaining].target;
            if position[target] == UNREACHED {
                position[target] = 0;
                stack.push((target, proc.blocks[target].edges.len()));
            }
        }
        order.reverse();
        let mut preds = proc.block_table(SmallVec::new());
        for (index, &block) in order.iter().enumerate() {
            position[block] = index as u32;
            for (edge, out) in proc.blocks[block].edges.iter().enumerate() {
                preds[out.target].push(Pred { block, edge });
            }
        }
        Cfg { order, position, preds }
    }

    pub fn is_reachable(&self, block: Label) -> bool {
        self.position[block] != UNREACHED
    }

    /// Whether an edge between these blocks closes a cycle.
    pub fn retreats(&self, from: Label, to: Label) -> bool {
        self.position[from] >= self.position[to]
    }

    /// The inputs of phi `index` of `block`, resolved, in the order of the predecessors.
    pub fn inputs<'a>(&'a self, proc: &'a Proc, block: Label, index: usize) -> impl Iterator<Item = Value> + 'a {
        self.preds[block].iter().map(move |&pred| proc.resolve(proc.edge(pred).args[index]))
    }

    pub fn heads_cycle(&self, block: Label) -> bool {
        self.preds[block].iter().any(|pred| self.retreats(pred.block, block))
    }
}

/// The dominator tree.
pub(crate) struct Dominators {
    /// The entry block is its own parent.
    pub parent: Table<Label, Label>,
    /// The first and one past the last preorder number of each subtree.
    span: Table<Label, (u32, u32)>,
}

impl Dominators {
    pub fn new(proc: &Proc, cfg: &Cfg) -> Dominators {
        let unknown = Label(UNREACHED);
        let mut parent = proc.block_table(unknown);
        parent[Label::ENTRY] = Label::ENTRY;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order[1..] {
                // Latest first: a long chain of predecessors then costs one climb in all.
                let known =
                    cfg.preds[block].iter().rev().map(|pred| pred.block).filter(|&pred| parent[pred] != unknown);
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        if cfg.position[a] > cfg.position[b] { a = parent[a] } else { b = parent[b] }
                    }
                    a
                });
                let common = common.expect("some predecessor comes earlier in reverse postorder");
                changed |= std::mem::replace(&mut parent[block], common) != common;
            }
        }
        let mut size = proc.block_table(1);
        for &block in cfg.order[1..].iter().rev() {
            size[parent[block]] += size[block];
        }
        let mut span = proc.block_table((0, 0));
        span[Label::ENTRY] = (0, 1);
        for &block in &cfg.order[1..] {
            let start = span[parent[block]].1;
            span[parent[block]].1 += size[block];
            span[block] = (start, start + 1);
        }
        Dominators { parent, span }
    }

    /// Every block dominates itself.
    pub fn dominates(&self, above: Label, below: Label) -> bool {
        (self.span[above].0..self.span[above].1).contains(&self.span[below].0)
    }

    /// A block comes after its dominators and after its predecessors, except those on retreating edges.
    pub fn preorder(&self, cfg: &Cfg) -> Vec<Label> {
        let mut order = cfg.order.clone();
        cfg.order.iter().for_each(|&block| order[self.span[block].0 as usize] = block);
        order
    }

    pub fn common(&self, mut a: Label, b: Label) -> Label {
        while !self.dominates(a, b) {
            a = self.parent[a];
        }
        a
    }
}

/// The natural loops, each named by its header. Cycles with several entries are not loops here.
pub(crate) struct Loops {
    /// The innermost loop around each block. A header is inside its own loop.
    pub innermost: Table<Label, Option<Label>>,
    /// For a header, the next loop out.
    pub outer: Table<Label, Option<Label>>,
    pub depth: Table<Label, u32>,
}

impl Loops {
    pub fn new(proc: &Proc, cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut innermost = proc.block_table(None);
        let mut outer = proc.block_table(None);
        let mut work = Vec::new();
        for &header in cfg.order.iter().rev() {
            let sources = |block: Label| cfg.preds[block].iter().map(|pred| pred.block);
            work.extend(sources(header).filter(|&latch| dominators.dominates(header, latch)));
            if !work.is_empty() {
                innermost[header] = Some(header);
            }
            while let Some(block) = work.pop() {
                let Some(mut inner) = innermost[block] else {
                    innermost[block] = Some(header);
                    work.extend(sources(block));
                    continue;
                };
                while let Some(next) = outer[inner] {
                    inner = next;
                }
                if inner != header {
                    outer[inner] = Some(header);
                    work.extend(sources(inner));
                }
            }
        }
        let mut depth = proc.block_table(0);
        for &block in &cfg.order {
            depth[block] = match innermost[block] {
                Some(header) if header == block => outer[block].map_or(0, |outer| depth[outer]) + 1,
                Some(header) => depth[header],
                None => 0,
            };
        }
        Loops { innermost, outer, depth }
    }

    pub fn is_header(&self, block: Label) -> bool {
        self.innermost[block] == Some(block)
    }

    /// The loops around `block`, from the inside out.
    pub fn around(&self, block: Label) -> impl Iterator<Item = Label> + '_ {
        std::iter::successors(self.innermost[block], |&header| self.outer[header])
    }

    pub fn contains(&self, header: Label, block: Label) -> bool {
        self.around(block).any(|around| around == header)
    }
}

/// All the analyses together.
pub(crate) struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    /// The blocks that are marked cold, end in an exit, or are entered only from cold blocks.
    pub cold: Table<Label, bool>,
}

impl Flow {
    pub fn new(proc: &Proc) -> Flow {
        let cfg = Cfg::new(proc);
        let dominators = Dominators::new(proc, &cfg);
        let loops = Loops::new(proc, &cfg, &dominators);
        let mut cold = proc.block_table(false);
        for &block in &cfg.order[1..] {
            cold[block] = proc.blocks[block].cold
                || matches!(proc.op(proc.terminator(block)), Op::Exit(_))
                || cfg.preds[block].iter().all(|pred| cold[pred.block] || cfg.retreats(pred.block, block));
        }
        Flow { cfg, dominators, loops, cold }
    }
}
