//! The engine bodies that a row stands for without its formula having to say so: the glue that binds
//! the operation, and what each type is made of. The names are those of `cxx-bridge/fingerprints.txt`.

use super::Operation;
use super::emitter::Context;
use crate::types::{Operator, Type};

fn is_struct(ty: Type) -> bool {
    !matches!(ty, Type::Nil | Type::Bool | Type::Int | Type::Float)
}

/// The name of the C++ struct behind a maths type.
fn struct_name(ty: Type) -> String {
    if ty == Type::Aabb { "AABB".into() } else { format!("{ty:?}") }
}

/// Notes the bodies in a list. A word in lower case with no `::` is a member of `owner`.
pub(super) fn note_all(context: &dyn Context, owner: Type, names: &str) {
    if !context.wants_bodies() {
        return;
    }
    for name in names.split_whitespace() {
        if name.contains("::") || !name.starts_with(char::is_lowercase) {
            context.note_body(name.trim_start_matches("::").into());
        } else if is_struct(owner) {
            context.note_body(format!("{}::{name}", struct_name(owner)));
        }
    }
}

/// A type, the maths type of its fields, and so on down.
pub(super) fn with_field_types(ty: Type) -> impl Iterator<Item = Type> {
    use Type::*;
    std::iter::successors(Some(ty), |ty| match ty {
        Rect2 | Transform2D => Some(Vector2),
        Rect2i => Some(Vector2i),
        Aabb | Plane | Basis => Some(Vector3),
        Transform3D => Some(Basis),
        Projection => Some(Vector4),
        _ => None,
    })
}

/// Notes a type's fields, constructors and subscript, and those of the types it holds.
pub(super) fn note_layout(context: &dyn Context, ty: Type) {
    use Type::*;
    if !is_struct(ty) || !context.wants_bodies() {
        return;
    }
    for ty in with_field_types(ty) {
        let name = struct_name(ty);
        context.note_body(format!("{name}::{{fields}}"));
        context.note_body(format!("{name}::{name}"));
        if !matches!(ty, Rect2 | Rect2i | Aabb | Plane | Transform3D) {
            context.note_body(format!("{name}::operator[]"));
        }
    }
}

/// Notes an arithmetic operator of a vector-like type, in its plain and assigning forms.
pub(super) fn note_arithmetic(context: &dyn Context, ty: Type, symbol: &str) {
    use Type::*;
    let vector_like = matches!(ty, Vector2 | Vector3 | Vector4 | Vector2i | Vector3i | Vector4i | Quaternion | Color);
    if vector_like && context.wants_bodies() {
        note_all(context, ty, &format!("operator{symbol} operator{symbol}="));
    }
}

/// Notes the conversion operator from one maths type to another.
pub(super) fn note_conversion(context: &dyn Context, from: Type, to: Type) {
    if context.wants_bodies() {
        context.note_body(format!("{}::operator {}", struct_name(from), struct_name(to)));
    }
}

/// Notes the code that registers an operation and carries its operands to the maths.
pub(super) fn note_glue(context: &dyn Context, operation: Operation<'_>, operands: &[Type]) {
    let first = operands.first().copied().unwrap_or(Type::Nil);
    let names = match operation {
        Operation::Operator(operator) => format!(
            "[{},Variant::{}] ::register_op Variant::evaluate CommonEvaluate {}",
            operator.engine_name(),
            first.engine_name(),
            evaluators(operator)
        ),
        Operation::Construct(_) => "[add_constructor] VariantConstructor VariantConstructNoArgs".into(),
        Operation::Method(name) => format!("[{},{name}] ::bind_method METHOD_CLASS {name}", struct_name(first)),
        Operation::Utility(name) => format!(
            "[{name},sarray] VariantUtilityFunctions::{name} FUNCBINDR FUNCBINDVR FUNCBINDVR2 FUNCBINDVR3 FUNCBINDVARARG"
        ),
        Operation::Get(_) | Operation::Set(_) => "[REGISTER_MEMBER] SETGET_STRUCT SETGET_STRUCT_CUSTOM \
            SETGET_STRUCT_FUNC SETGET_STRUCT_FUNC_INDEX SETGET_NUMBER_STRUCT SETGET_NUMBER_STRUCT_CUSTOM \
            SETGET_NUMBER_STRUCT_FUNC"
            .into(),
        Operation::GetIndex | Operation::SetIndex => "[REGISTER_INDEXED_MEMBER] INDEXED_SETGET_STRUCT_BUILTIN_NUMERIC \
            INDEXED_SETGET_STRUCT_BUILTIN_ACCESSOR INDEXED_SETGET_STRUCT_BUILTIN_FUNC"
            .into(),
        Operation::Truth => "Variant::booleanize Variant::is_zero".into(),
    };
    note_all(context, first, &names);
}

fn evaluators(operator: Operator) -> String {
    use Operator::*;
    let suffixes = match operator {
        Equal | NotEqual => &format!("{operator:?} AlwaysTrue AlwaysFalse"),
        Subtract => "Sub",
        Multiply => "Mul XForm XFormInv",
        Divide => "Div DivNZ",
        Modulo => "ModNZ",
        Negate => "Neg",
        Positive => "Pos",
        BitNegate => "BitNeg",
        Not => "Not NotBool NotInt NotFloat AlwaysTrue",
        And | Or | Xor => {
            return "OP_EVALUATOR ::_operate_and ::_operate_or ::_operate_xor ::_operate_get_nil ::_operate_get_bool \
                ::_operate_get_int ::_operate_get_float"
                .into();
        }
        _ => &format!("{operator:?}"),
    };
    suffixes.split(' ').map(|suffix| format!("OperatorEvaluator{suffix} ")).collect()
}
