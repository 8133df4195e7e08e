//! Instruction words with their operand fields clear, and the immediates that fit them. Integer instructions are the
//! 64-bit forms, and float instructions the single-precision ones.

use crate::ir::{Access, Type, eval};

/// The positions of register fields.
pub const RD: u32 = 0;
pub const RN: u32 = 5;
pub const RA: u32 = 10;
pub const RM: u32 = 16;

/// With a register, which `shifted` can modify.
pub const ADD: u32 = 0x8b00_0000;
pub const SUB: u32 = 0xcb00_0000;
pub const SUBS: u32 = 0xeb00_0000;
pub const AND: u32 = 0x8a00_0000;
pub const ANDS: u32 = 0xea00_0000;
pub const ORR: u32 = 0xaa00_0000;
pub const ORN: u32 = 0xaa20_0000;
pub const EOR: u32 = 0xca00_0000;
/// As `ADD`, where register 31 is the stack pointer.
pub const ADD_EXTENDED: u32 = 0x8b20_6000;

/// With an `arithmetic` immediate.
pub const ADD_IMM: u32 = 0x9100_0000;
pub const SUB_IMM: u32 = 0xd100_0000;
pub const SUBS_IMM: u32 = 0xf100_0000;
/// With a `logical` immediate.
pub const AND_IMM: u32 = 0x9200_0000;
pub const ANDS_IMM: u32 = 0xf200_0000;
pub const ORR_IMM: u32 = 0xb200_0000;
pub const EOR_IMM: u32 = 0xd200_0000;

const MOVN: u32 = 0x9280_0000;
const MOVZ: u32 = 0xd280_0000;
const MOVK: u32 = 0xf280_0000;
pub const ADR: u32 = 0x1000_0000;
pub const ADRP: u32 = 0x9000_0000;

pub const MADD: u32 = 0x9b00_0000;
pub const MSUB: u32 = 0x9b00_8000;
pub const MUL: u32 = MADD | 31 << RA;
pub const SMULH: u32 = 0x9b40_7c00;
pub const UMULH: u32 = 0x9bc0_7c00;
pub const UDIV: u32 = 0x9ac0_0800;
pub const SDIV: u32 = 0x9ac0_0c00;
pub const LSLV: u32 = 0x9ac0_2000;
pub const LSRV: u32 = 0x9ac0_2400;
pub const ASRV: u32 = 0x9ac0_2800;
/// With a `bitfield`.
pub const SBFM: u32 = 0x9340_0000;
pub const UBFM: u32 = 0xd340_0000;

/// With a condition at bit 12.
pub const CSEL: u32 = 0x9a80_0000;
pub const CSINC: u32 = 0x9a80_0400;
pub const FCSEL: u32 = 0x1e20_0c00;

pub const FMUL: u32 = 0x1e20_0800;
pub const FDIV: u32 = 0x1e20_1800;
pub const FADD: u32 = 0x1e20_2800;
pub const FSUB: u32 = 0x1e20_3800;
pub const FABS: u32 = 0x1e20_c000;
pub const FNEG: u32 = 0x1e21_4000;
pub const FSQRT: u32 = 0x1e21_c000;
pub const FRINTP: u32 = 0x1e24_c000;
pub const FRINTM: u32 = 0x1e25_4000;
pub const FRINTZ: u32 = 0x1e25_c000;
pub const FCMP: u32 = 0x1e20_2000;
pub const FCMP_ZERO: u32 = 0x1e20_2008;
pub const FCVT_TO_DOUBLE: u32 = 0x1e22_c000;
pub const FCVT_TO_SINGLE: u32 = 0x1e22_4000;
pub const SCVTF: u32 = 0x9e22_0000;
pub const FCVTZS: u32 = 0x9e38_0000;
pub const FCVTZS_32: u32 = 0x1e38_0000;
/// Bits between a float and an integer register of the same width; see `wide`.
pub const FMOV_FROM_INT: u32 = 0x1e27_0000;
pub const FMOV_TO_INT: u32 = 0x1e26_0000;
const FMOV_IMM: u32 = 0x1e20_1000;
const MOVI_ZERO: u32 = 0x2f00_e400;
pub const ORR_VECTOR: u32 = 0x4ea0_1c00;

/// Makes a load or store work on a float register.
pub const FLOAT: u32 = 1 << 26;
pub const LDR_LITERAL: u32 = 0x5800_0000;
/// One or two registers to or from the top 16 bytes of the stack. The pairs are for floats or integers.
pub const PUSH: u32 = 0xf81f_0fe0;
pub const POP: u32 = 0xf841_07e0;
pub const PUSH_PAIR: [u32; 2] = [0x6dbf_03e0, 0xa9bf_03e0];
pub const POP_PAIR: [u32; 2] = [0x6cc1_03e0, 0xa8c1_03e0];
/// These three take a `size`.
pub const LDADDAL: u32 = 0x38e0_0000;
pub const LDAXR: u32 = 0x085f_fc00;
pub const STLXR: u32 = 0x0800_fc00;

pub const B: u32 = 0x1400_0000;
pub const BL: u32 = 0x9400_0000;
pub const B_COND: u32 = 0x5400_0000;
pub const CBNZ_32: u32 = 0x3500_0000;
pub const BR: u32 = 0xd61f_0000;
pub const BLR: u32 = 0xd63f_0000;
pub const RET: u32 = 0xd65f_03c0;
pub const NOP: u32 = 0xd503_201f;

/// Makes a float instruction work on `ty`.
pub fn precision(ty: Type) -> u32 {
    u32::from(ty == Type::F64) << 22
}

/// The same for a move of bits, whose integer register widens too.
pub fn wide(ty: Type) -> u32 {
    precision(ty) | u32::from(ty == Type::F64) << 31
}

pub fn size(access: Access) -> u32 {
    access.bytes().ilog2() << 30
}

/// A load or store without its addressing mode.
pub fn transfer(access: Access, loads: bool) -> u32 {
    let operation = match access {
        Access::I8 | Access::I16 | Access::I32 if loads => 2,
        _ => u32::from(loads),
    };
    0x3800_0000 | size(access) | operation << 22 | if access.value_type().is_float() { FLOAT } else { 0 }
}

/// The addressing mode of a `transfer` that adds a constant.
pub fn offset_mode(transfer: u32, offset: i64) -> Option<u32> {
    let scale = transfer >> 30;
    match offset {
        0.. if offset.trailing_zeros() >= scale && offset >> scale < 4096 => {
            Some(1 << 24 | (offset as u32 >> scale) << 10)
        }
        -256..256 => Some((offset as u32 & 0x1ff) << 12),
        _ => None,
    }
}

/// The addressing mode that adds the register at `RM`, which may count in units of the access.
pub fn index_mode(scaled: bool) -> u32 {
    0x0020_6800 | u32::from(scaled) << 12
}

/// A distance in bytes as a field of so many bits that counts instructions.
pub fn scaled_distance(bytes: isize, bits: u32) -> u32 {
    (bytes >> 2) as u32 & ((1 << bits) - 1)
}

/// `word`, which adds or subtracts, with this immediate. A negative one turns it into its opposite.
pub fn arithmetic(word: u32, value: i64) -> Option<u32> {
    let word = word ^ u32::from(value < 0) << 30;
    match value.unsigned_abs() {
        small @ ..4096 => Some(word | (small as u32) << 10),
        large if large & !0xff_f000 == 0 => Some(word | 1 << 22 | (large as u32 >> 12) << 10),
        _ => None,
    }
}

/// `word` with an immediate that repeats one rotated run of ones.
pub fn logical(word: u32, value: u64) -> Option<u32> {
    if value == 0 || value == u64::MAX {
        return None;
    }
    let period = [2, 4, 8, 16, 32, 64].into_iter().find(|&period| value.rotate_right(period) == value)?;
    let ones = value.count_ones() * period / 64;
    let rotation = (0..period).find(|&by| value.rotate_left(by).trailing_ones() == ones)?;
    let length = (period.wrapping_neg() << 1 & 63) | (ones - 1);
    Some(word | u32::from(period == 64) << 22 | rotation << 16 | length << 10)
}

/// Takes bits 0 to `top` of the source and rotates them right.
pub fn bitfield(rotation: u32, top: u32) -> u32 {
    rotation << 16 | top << 10
}

#[derive(Clone, Copy)]
pub enum Shift {
    Left,
    Right,
    RightSigned,
}

/// Shifts the register at `RM`.
pub fn shifted(shift: Shift, count: u32) -> u32 {
    (shift as u32) << 22 | count << 10
}

/// At most two instructions that put `bits` in a register of type `ty`, if there are such.
pub fn short_constant(ty: Type, bits: u64) -> Option<(u32, Option<u32>)> {
    if ty.is_float() {
        // Four bits of fraction, and an exponent from -3 to 4.
        let double = eval::to_f64(ty, bits).to_bits();
        let fits = double.trailing_zeros() >= 48 && (0x3fc..=0x403).contains(&(double >> 52 & 0x7ff));
        let byte = (double >> 56 & 0x80 | double >> 48 & 0x7f) as u32;
        return if bits == 0 {
            Some((MOVI_ZERO, None))
        } else {
            fits.then(|| (FMOV_IMM | precision(ty) | byte << 13, None))
        };
    }
    let quarter = |bits: u64, index: u32| index << 21 | u32::from((bits >> (16 * index)) as u16) << 5;
    let from = |word: u32, rest: u64| {
        let mut differing = (0..4).filter(move |index| (rest >> (16 * index)) as u16 != 0);
        let first = word | quarter(rest, differing.next().unwrap_or(0));
        let second = differing.next().map(|index| MOVK | quarter(bits, index));
        differing.next().is_none().then_some((first, second))
    };
    let choices = [from(MOVZ, bits), from(MOVN, !bits), logical(ORR_IMM | 31 << RN, bits).map(|word| (word, None))];
    choices.into_iter().flatten().min_by_key(|(_, second)| second.is_some())
}
