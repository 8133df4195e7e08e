//! The encoding of each opcode, by name.

use crate::types::Type;

/// What a `for` loop runs over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Iterable {
    /// Whatever the operand turns out to be.
    Any,
    Range,
    Typed(Type),
}

/// Which kind of declared type an instruction checks against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Builtin,
    Array,
    Dictionary,
    Native,
    Script,
}

/// An instruction's meaning. Opcodes that differ only in what they assume share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Operator,
    TypeTest(Check),
    SetKeyed,
    GetKeyed,
    SetNamed,
    GetNamed,
    SetNativeProperty,
    GetNativeProperty,
    SetStatic,
    GetStatic,
    GetGlobal,
    Assign,
    AssignNull,
    AssignBool(bool),
    AssignTyped(Check),
    Cast(Check),
    Adjust(Type),
    Construct,
    ConstructArray {
        typed: bool,
    },
    ConstructDictionary,
    ConstructTypedDictionary,
    Call {
        awaited: bool,
    },
    CallSuper,
    CallUtility,
    CallScriptUtility,
    CallBuiltin,
    CallBuiltinStatic,
    CallBind,
    CallStaticBind,
    Await,
    Resume,
    Lambda {
        on_self: bool,
    },
    Jump,
    JumpIf(bool),
    JumpIfShared,
    JumpToDefault,
    Return,
    ReturnTyped(Check),
    End,
    IterateBegin(Iterable),
    Iterate(Iterable),
    Assert,
    Line,
    /// Does nothing while no debugger is attached.
    Breakpoint,
    /// Only ever stepped.
    Other,
    /// Not an opcode: the target of a loop's back edges.
    LoopHead,
}

/// How an opcode's words are laid out, a letter each:
///
/// - an operand that is read (`r`), written (`w`), changed in place (`m`), written without its tag
///   (`p`) or ignored (`-`);
/// - an immediate (`i`) or a jump target (`j`);
/// - `*`, first: a count of operands, all read except for the last ones, whose letters follow.
///
/// A leading `!` marks an opcode that trusts its operands' static types.
pub type Format = &'static str;

pub fn describe(name: &str) -> Option<(Op, Format)> {
    use Check::*;
    let type_named = |name: &str| Type::ALL.iter().copied().find(|ty| ty.engine_name() == name);
    Some(match name {
        "OPERATOR" => (Op::Operator, "rrwiiiii"),
        "OPERATOR_VALIDATED" => (Op::Operator, "!rrpi"),
        "TYPE_TEST_BUILTIN" => (Op::TypeTest(Builtin), "wri"),
        "TYPE_TEST_ARRAY" => (Op::TypeTest(Array), "wrrii"),
        "TYPE_TEST_DICTIONARY" => (Op::TypeTest(Dictionary), "wrrriiii"),
        "TYPE_TEST_NATIVE" => (Op::TypeTest(Native), "wri"),
        "TYPE_TEST_SCRIPT" => (Op::TypeTest(Script), "wrr"),
        "SET_KEYED" => (Op::SetKeyed, "mrr"),
        "SET_KEYED_VALIDATED" => (Op::SetKeyed, "mrri"),
        "SET_INDEXED_VALIDATED" => (Op::SetKeyed, "!mrri"),
        "GET_KEYED" => (Op::GetKeyed, "rrw"),
        "GET_KEYED_VALIDATED" => (Op::GetKeyed, "rrwi"),
        "GET_INDEXED_VALIDATED" => (Op::GetKeyed, "!rrwi"),
        "SET_NAMED" => (Op::SetNamed, "mri"),
        "SET_NAMED_VALIDATED" => (Op::SetNamed, "!mri"),
        "GET_NAMED" => (Op::GetNamed, "rwi"),
        "GET_NAMED_VALIDATED" => (Op::GetNamed, "!rpi"),
        "SET_MEMBER" => (Op::SetNativeProperty, "ri"),
        "GET_MEMBER" => (Op::GetNativeProperty, "wi"),
        "SET_STATIC_VARIABLE" => (Op::SetStatic, "rri"),
        "GET_STATIC_VARIABLE" => (Op::GetStatic, "wri"),
        "ASSIGN" => (Op::Assign, "wr"),
        "ASSIGN_NULL" => (Op::AssignNull, "w"),
        "ASSIGN_TRUE" => (Op::AssignBool(true), "w"),
        "ASSIGN_FALSE" => (Op::AssignBool(false), "w"),
        "ASSIGN_TYPED_BUILTIN" => (Op::AssignTyped(Builtin), "wri"),
        "ASSIGN_TYPED_ARRAY" => (Op::AssignTyped(Array), "wrrii"),
        "ASSIGN_TYPED_DICTIONARY" => (Op::AssignTyped(Dictionary), "wrrriiii"),
        "ASSIGN_TYPED_NATIVE" => (Op::AssignTyped(Native), "wrr"),
        "ASSIGN_TYPED_SCRIPT" => (Op::AssignTyped(Script), "wrr"),
        "CAST_TO_BUILTIN" => (Op::Cast(Builtin), "rwi"),
        "CAST_TO_NATIVE" => (Op::Cast(Native), "rwr"),
        "CAST_TO_SCRIPT" => (Op::Cast(Script), "rwr"),
        "CONSTRUCT" => (Op::Construct, "*wii"),
        "CONSTRUCT_VALIDATED" => (Op::Construct, "!*wii"),
        "CONSTRUCT_ARRAY" => (Op::ConstructArray { typed: false }, "*wi"),
        "CONSTRUCT_TYPED_ARRAY" => (Op::ConstructArray { typed: true }, "*wriii"),
        "CONSTRUCT_DICTIONARY" => (Op::ConstructDictionary, "*wi"),
        "CONSTRUCT_TYPED_DICTIONARY" => (Op::ConstructTypedDictionary, "*wrriiiii"),
        "CALL" => (Op::Call { awaited: false }, "*-ii"),
        "CALL_RETURN" => (Op::Call { awaited: false }, "*wii"),
        "CALL_ASYNC" => (Op::Call { awaited: true }, "*wii"),
        "CALL_UTILITY" => (Op::CallUtility, "*wii"),
        "CALL_UTILITY_VALIDATED" => (Op::CallUtility, "!*pii"),
        "CALL_GDSCRIPT_UTILITY" => (Op::CallScriptUtility, "*wii"),
        "CALL_BUILTIN_TYPE_VALIDATED" => (Op::CallBuiltin, "!*pii"),
        "CALL_SELF_BASE" => (Op::CallSuper, "*wii"),
        "CALL_METHOD_BIND" => (Op::CallBind, "*-ii"),
        "CALL_METHOD_BIND_RET" => (Op::CallBind, "*wii"),
        "CALL_METHOD_BIND_VALIDATED_RETURN" => (Op::CallBind, "!*pii"),
        "CALL_METHOD_BIND_VALIDATED_NO_RETURN" => (Op::CallBind, "!*wii"),
        "CALL_BUILTIN_STATIC" => (Op::CallBuiltinStatic, "*wiii"),
        "CALL_NATIVE_STATIC" => (Op::Other, "*wii"),
        "CALL_NATIVE_STATIC_VALIDATED_RETURN" => (Op::CallStaticBind, "!*pii"),
        "CALL_NATIVE_STATIC_VALIDATED_NO_RETURN" => (Op::CallStaticBind, "!*wii"),
        "AWAIT" => (Op::Await, "r"),
        "AWAIT_RESUME" => (Op::Resume, "w"),
        "CREATE_LAMBDA" => (Op::Lambda { on_self: false }, "*wii"),
        "CREATE_SELF_LAMBDA" => (Op::Lambda { on_self: true }, "*wii"),
        "JUMP" => (Op::Jump, "j"),
        "JUMP_IF" => (Op::JumpIf(true), "rj"),
        "JUMP_IF_NOT" => (Op::JumpIf(false), "rj"),
        "JUMP_TO_DEF_ARGUMENT" => (Op::JumpToDefault, ""),
        "JUMP_IF_SHARED" => (Op::JumpIfShared, "rj"),
        "RETURN" => (Op::Return, "r"),
        "RETURN_TYPED_BUILTIN" => (Op::ReturnTyped(Builtin), "ri"),
        "RETURN_TYPED_ARRAY" => (Op::ReturnTyped(Array), "rrii"),
        "RETURN_TYPED_DICTIONARY" => (Op::ReturnTyped(Dictionary), "rrriiii"),
        "RETURN_TYPED_NATIVE" => (Op::ReturnTyped(Native), "rr"),
        "RETURN_TYPED_SCRIPT" => (Op::ReturnTyped(Script), "rr"),
        "ITERATE_BEGIN" => (Op::IterateBegin(Iterable::Any), "wrwj"),
        "ITERATE_BEGIN_RANGE" => (Op::IterateBegin(Iterable::Range), "wrrrwj"),
        "ITERATE" => (Op::Iterate(Iterable::Any), "mrwj"),
        "ITERATE_RANGE" => (Op::Iterate(Iterable::Range), "mrrpj"),
        "STORE_GLOBAL" => (Op::GetGlobal, "wi"),
        "STORE_NAMED_GLOBAL" => (Op::Other, "wi"),
        "ASSERT" => (Op::Assert, "rr"),
        "BREAKPOINT" => (Op::Breakpoint, ""),
        "LINE" => (Op::Line, "i"),
        "END" => (Op::End, ""),
        _ => {
            if let Some(ty) = name.strip_prefix("TYPE_ADJUST_") {
                (Op::Adjust(type_named(ty)?), "w")
            } else if let Some(ty) = name.strip_prefix("ITERATE_BEGIN_") {
                (Op::IterateBegin(Iterable::Typed(type_named(ty)?)), "wrwj")
            } else {
                let ty = type_named(name.strip_prefix("ITERATE_")?)?;
                let whole = matches!(ty, Type::Array | Type::Dictionary | Type::Object);
                (Op::Iterate(Iterable::Typed(ty)), if whole { "mrwj" } else { "mrpj" })
            }
        }
    })
}
