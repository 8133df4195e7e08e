//! Where packs start: adjacent stores, the phis of a loop, and the like users of adjacent loads or of a pack.

use super::{Bundle, Pack, Plan};
use crate::ir::{Op, Type, Value};

/// Of a value with more users than this, the rest are not considered.
const MAX_USERS: usize = 6;

impl Plan<'_> {
    pub(super) fn try_seeds(&mut self) {
        let proc = self.proc;
        let mut blocks: Vec<_> = self.flow.cfg.order.iter().copied().filter(|&block| !self.flow.cold[block]).collect();
        blocks.sort_by_key(|&block| std::cmp::Reverse(self.flow.loops.depth[block]));
        for block in blocks {
            let first = self.packs.len();
            // Only what is pure may stand between the stores of a pack, since they all move to the last.
            let insts = proc.blocks[block].insts.iter().copied();
            let impure: Vec<_> = insts.filter(|&value| !proc.is_speculable(value)).collect();
            let runs = impure.chunk_by(|&value, &next| self.is_adjacent(value, next)).filter(|run| run.len() > 1);
            let (stores, loads): (Vec<_>, Vec<_>) = runs.partition(|run| matches!(proc.op(run[0]), Op::Store(_)));
            stores.into_iter().for_each(|run| self.try_slices(run, Self::try_seed));
            if self.flow.loops.is_header(block) {
                let phis = proc.blocks[block].phis.iter().copied().filter(|&phi| proc.ty(phi) == Type::F32);
                self.try_slices(&phis.collect::<Vec<_>>(), Self::try_seed);
            }
            loads.into_iter().for_each(|run| self.try_slices(run, Self::try_users));
            let mut next = first;
            while let Some(pack) = self.packs.get(next) {
                let trial = self.try_users(pack.lanes.clone());
                next += usize::from(!self.keep(trial));
            }
        }
    }

    fn keep(&mut self, (saving, packs): (i64, Vec<Pack>)) -> bool {
        packs.into_iter().filter(|_| saving > 0).for_each(|pack| self.push(pack));
        saving > 0
    }

    /// Goes along `run`, taking at each place the width that saves most for each lane.
    fn try_slices(&mut self, mut run: &[Value], attempt: fn(&mut Self, Bundle) -> (i64, Vec<Pack>)) {
        while run.len() > 1 {
            let trials = (2..=run.len().min(4)).map(|width| (width, attempt(self, run[..width].into())));
            // One value that is left over can join nothing else.
            let spent = |width: usize| (width + usize::from(width + 1 == run.len())) as i64;
            let best = trials.max_by_key(|(width, (saving, _))| saving * 60 / spent(*width));
            let taken = best.and_then(|(width, trial)| self.keep(trial).then_some(width));
            run = &run[taken.unwrap_or(1)..];
        }
    }

    /// The best seed that takes one user from each value of `bundle`.
    fn try_users(&mut self, bundle: Bundle) -> (i64, Vec<Pack>) {
        let free_users = |value: Value| {
            let users = self.users[value].iter().map(|user| user.0);
            users.filter(|&user| self.owner[user].is_none() && self.access(user).is_none()).take(MAX_USERS)
        };
        let complete = |first: Value| {
            bundle[1..].iter().try_fold(Bundle::from([first]), |mut seed, &value| {
                let alike = free_users(value).filter(|user| self.proc.op(*user) == self.proc.op(first));
                let unused = alike.filter(|user| !seed.contains(user));
                seed.push(unused.max_by_key(|&user| self.likeness(seed[seed.len() - 1], user, 1))?);
                Some(seed)
            })
        };
        let seeds: Vec<_> = free_users(bundle[0]).filter_map(complete).collect();
        seeds.into_iter().map(|seed| self.try_seed(seed)).max_by_key(|trial| trial.0).unwrap_or_default()
    }
}
