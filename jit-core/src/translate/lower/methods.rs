//! Methods of builtin types.

use ssa_backend::{Alias, Cond};

use super::super::state::Val;
use super::super::{Translator, alias};
use super::Lowered;
use super::builtins::{Convention, EngineCall, Reach};
use super::maths::INERT;
use crate::bytecode::{Node, Op};
use crate::engine::{Builtin, BuiltinQuery};
use crate::intrinsics::Operation;
use crate::types::{Type, Types};

/// The methods of a callable or a signal that run no script. One that asks about a method could run `_get_method_list`.
const DESCRIBING: &str = "is_null is_custom is_standard get_object get_object_id get_method get_name hash \
    bind bindv unbind get_bound_arguments get_bound_arguments_count get_unbound_arguments_count";

impl Translator<'_> {
    pub(super) fn lower_builtin_method(&mut self, node: &Node, ty: Type) -> Lowered {
        let body = self.frame().profile.body.clone();
        let (name, count) =
            (body.name_of(node)?, node.operands.len() - if node.op == Op::CallBuiltinStatic { 1 } else { 2 });
        let builtin = self.cx.builtins.builtin(BuiltinQuery::Method(ty, name))?;
        // A debug build reports the use of a result that does not exist.
        if builtin.result.is_none() && node.output().is_some() && !node.validated {
            return None;
        }
        // The other methods with a variable list can fail, which only their checked forms report.
        if builtin.vararg && (ty, name) != (Type::Callable, "bind") {
            return None;
        }
        let receiver = if builtin.is_static { Val::nil() } else { self.read_as(node, count, ty.into())? };
        let arguments = self.read_arguments(node, count)?;
        let mut values = if builtin.vararg { arguments } else { self.bind_arguments(&builtin, &arguments)? };
        values.insert(0, receiver);

        if let Some(value) = self.intrinsic(Operation::Method(name), &values) {
            return self.produce(node, value);
        }
        if let Val::Boxed(container) = &values[0] {
            let inlined = match (name, ty) {
                ("size", _) | ("length", Type::String) => self.lower_length(node, count),
                ("is_empty", _) => self.length_of(container).and_then(|length| {
                    let empty = self.test(Cond::Eq, length, 0);
                    self.produce_bool(node, empty)
                }),
                ("unicode_at", Type::String) => self.lower_unicode_at(node, container, values[1].parts()[0]),
                (_, Type::Dictionary) => self.lower_dictionary_method(node, name, &values),
                (_, Type::Array) if builtin.parameters.first() == Some(&Type::Callable) => {
                    self.lower_callback_method(node, name, &values)
                }
                _ => self.lower_array_method(node, name, container, &values[1..]),
            };
            if inlined.is_some() {
                return inlined;
            }
        }
        // A deep slice duplicates resources, which runs their scripts.
        let copies_deeply = (ty, name) == (Type::Array, "slice")
            && values.last().is_some_and(|deep| self.b.as_int(deep.parts()[0]) != Some(0));
        let reach = if copies_deeply { Reach::Opaque } else { reach_of_method(ty, name, &builtin, &values[1..]) };
        if ty == Type::PackedStringArray && !builtin.is_const {
            self.protect(Type::String.into());
        }
        self.call_engine(node, EngineCall { name, builtin: &builtin, convention: Convention::Method, reach, values })
    }

    pub(super) fn lower_length(&mut self, node: &Node, index: usize) -> Lowered {
        let container = self.read(node, index)?.into_boxed()?;
        let length = self.length_of(&container)?;
        self.produce(node, Val::scalar(Type::Int, length))
    }
}

fn reach_of_method(ty: Type, name: &str, builtin: &Builtin, arguments: &[Val]) -> Reach {
    let given = arguments.iter().fold(Types::NONE, |all, argument| all.or(argument.types()));
    match ty {
        // A typed container converts what it is given, which can call an object's `get_rid` or `_to_string`.
        Type::Array | Type::Dictionary if given.meets(Types::of(&[Type::Object, Type::Array, Type::Dictionary])) => {
            Reach::Opaque
        }
        // Its units are translated, perhaps by a script.
        Type::String if name == "humanize_size" => Reach::Opaque,
        // These compare and hash their arguments, but only call the callables among them. A deep copy runs setters.
        Type::Array | Type::Dictionary
            if builtin.is_const && !builtin.parameters.contains(&Type::Callable) && !name.contains("deep") =>
        {
            Reach::Quiet(alias::SHARING)
        }
        Type::Callable | Type::Signal if DESCRIBING.split(' ').any(|it| it == name) => Reach::Quiet(alias::SHARING),
        // Bytes can be decoded into objects.
        _ if !INERT.has(ty) || !given.within(INERT) || name.contains("_var") => Reach::Opaque,
        _ if Types::PACKED.has(ty) && !builtin.is_const => Reach::Quiet(alias::PACKED_ARRAYS),
        _ if ty.lanes().is_some() => Reach::Quiet(Alias::NONE),
        _ => Reach::Quiet(alias::SHARING),
    }
}
