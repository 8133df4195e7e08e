//! Presents a function to `regalloc2`.

use regalloc2::checker::Checker;
use regalloc2::{Block, Inst, InstRange, Operand, OperandKind, Output, PRegSet, RegClass, RegallocOptions, VReg};

use super::Target;
use super::function::{Function, Kind};
use crate::{Error, Options};

/// The allocator numbers an instruction's operands in 16 bits.
const MAX_OPERANDS: usize = u16::MAX as usize - 1;

pub fn allocate_registers<T: Target>(function: &Function<T>, options: Options) -> Result<Output, Error> {
    if function.insts.iter().any(|inst| inst.operands.len() > MAX_OPERANDS) {
        return Err(Error::TooLarge("the state of an exit"));
    }
    let env = function.abi.machine_env(options.few_registers);
    let settings = RegallocOptions { validate_ssa: options.check_allocation, ..RegallocOptions::default() };
    let output = regalloc2::run(function, &env, &settings).map_err(|error| Error::Internal(error.to_string()))?;
    if options.check_allocation {
        let mut checker = Checker::new(function, &env);
        checker.prepare(&output);
        checker.run().map_err(|errors| Error::Internal(format!("{errors:?}")))?;
    }
    Ok(output)
}

impl<T: Target> regalloc2::Function for Function<T> {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(Inst::new(insts.start), Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].succs
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].preds
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: Inst) -> bool {
        matches!(self.insts[inst.index()].kind, Kind::Return | Kind::TailCall(_) | Kind::Exit(_))
    }

    fn is_branch(&self, inst: Inst) -> bool {
        matches!(self.insts[inst.index()].kind, Kind::Jump | Kind::Branch(_) | Kind::Switch)
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].jump_args
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        let operands = &self.insts[inst.index()].operands;
        &self.operands[operands.start as usize..operands.end as usize]
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        if !matches!(self.insts[inst.index()].kind, Kind::Call(_)) {
            return PRegSet::empty();
        }
        let mut clobbers = self.caller_saved;
        if let Some(result) = self.inst_operands(inst).last().filter(|operand| operand.kind() == OperandKind::Def) {
            clobbers.remove(self.abi.result(result.class()));
        }
        clobbers
    }

    fn num_vregs(&self) -> usize {
        self.vreg_count
    }

    fn debug_value_labels(&self) -> &[(VReg, Inst, Inst, u32)] {
        &self.traced
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        1 + usize::from(class == RegClass::Float && self.has_vectors)
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }
}
