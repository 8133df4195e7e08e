//! Declared types: conversions, checks, `is` and `as`.

use ssa_backend::{Access, Alias, Cond, Effects, UnOp, Value};

use super::super::state::{Boxed, Val};
use super::super::{Translator, alias};
use super::{Lowered, NUMBERS, OBJECT_OR_NIL};
use crate::bytecode::{Check, Node, Op};
use crate::engine::DataType;
use crate::feedback::ExitReason;
use crate::intrinsics::Operation;
use crate::types::{Type, Types};

/// The implicit conversions that are lowered. Each group converts among itself as its constructors do.
const CONVERTIBLE: [Types; 7] = {
    use Type::*;
    [
        Types::of(&[Bool, Int, Float]),
        Types::of(&[Vector2, Vector2i]),
        Types::of(&[Vector3, Vector3i]),
        Types::of(&[Vector4, Vector4i]),
        Types::of(&[Rect2, Rect2i]),
        Types::of(&[Basis, Quaternion]),
        Types::of(&[Transform3D, Projection]),
    ]
};

impl Translator<'_> {
    /// The value as this type, converted as an assignment would.
    pub(super) fn convert(&mut self, value: &Val, ty: Type) -> Option<Val> {
        match (value, value.types().single()) {
            (_, Some(from)) if from == ty => Some(value.clone()),
            (_, Some(from)) => {
                CONVERTIBLE.iter().find(|group| group.has(from) && group.has(ty))?;
                self.intrinsic(Operation::Construct(ty), std::slice::from_ref(value))
            }
            (Val::Boxed(boxed), None) if boxed.types == NUMBERS && NUMBERS.has(ty) => {
                let [from_int, from_float] = [Type::Int, Type::Float].map(|from| {
                    let number = self.narrowed(boxed, from.into());
                    self.convert(&number, ty).map(|converted| converted.parts()[0])
                });
                let is_int = self.tag_is(boxed.tag, NUMBERS, Type::Int.into());
                Some(Val::scalar(ty, self.b.select(is_int, from_int?, from_float?)))
            }
            _ => self.guard_types(value, ty.into()),
        }
    }

    /// The value as an argument of one of the engine's functions, where `Nil` stands for any type.
    pub(super) fn convert_argument(&mut self, value: &Val, ty: Type) -> Option<Val> {
        if ty == Type::Nil {
            return Some(value.clone());
        }
        let converted = self.convert(value, ty)?;
        // The C++ parameter may be narrower than GDScript's type. Converting by way of that gives the
        // same only for numbers that the first step keeps exactly.
        if NUMBERS.has(ty) && value.types().meets(NUMBERS.without(ty.into())) {
            let integer =
                if ty == Type::Int { converted.parts()[0] } else { self.convert(value, Type::Int)?.parts()[0] };
            let narrowed = self.b.unary(UnOp::Sext32, integer);
            let small = self.b.compare(Cond::Eq, narrowed, integer);
            self.guard(small, ExitReason::Check);
        }
        Some(converted)
    }

    /// Guards that the value suits a declared type, and converts it if need be. Unless `tolerant`,
    /// a null object fails the guard.
    pub fn conform(&mut self, value: &Val, declared: &DataType, tolerant: bool) -> Option<Val> {
        let fits = match *declared {
            DataType::Any => return Some(value.clone()),
            DataType::Builtin(ty) => return self.convert(value, ty),
            DataType::TypedArray { .. } => {
                let array = self.guard_types(value, Type::Array.into())?.inbits_of()?;
                let fits = self.array_has_type(&array, declared)?;
                self.guard(fits, ExitReason::Check);
                return Some(Val::Boxed(array));
            }
            DataType::Native(_) | DataType::Script(_) => {
                let value = self.guard_types(value, OBJECT_OR_NIL)?;
                if let Val::Boxed(boxed) = &value {
                    let is_object = self.tag_is(boxed.tag, boxed.types, Type::Object.into());
                    self.when(is_object, false, |t| {
                        let is_set = if tolerant { t.test(Cond::Ne, boxed.object_id(), 0) } else { t.int(1) };
                        t.when(is_set, false, |t| {
                            t.guard_alive(boxed);
                            let fits = t.is_instance(boxed, declared);
                            t.guard(fits, ExitReason::Check);
                        });
                    });
                }
                return Some(value);
            }
            DataType::Other(description) => {
                let arguments = [self.int(description as i64), self.spill(value)];
                self.call_for_word(
                    self.helpers().is_type,
                    &arguments,
                    Effects { reads: Alias::ALL, writes: Alias::NONE },
                )
            }
        };
        self.guard(fits, ExitReason::Check);
        Some(value.clone())
    }

    pub(super) fn conform_here(&mut self, value: &Val, declared: &DataType) -> Option<Val> {
        self.conform(value, declared, self.site().has_failed(ExitReason::Receiver))
    }

    fn array_has_type(&mut self, array: &Boxed, declared: &DataType) -> Option<Value> {
        let DataType::TypedArray { element, class_name, script } = *declared else { return None };
        self.arrays_are_current().then_some(())?;
        let layout = self.layout();
        let tag = self.load_field(Access::U32, array.handle(), layout.array_typed + layout.typed_type, alias::TYPING);
        let mut fits = self.test(Cond::Eq, tag, self.cx.abi.tag(element));
        // Only an array of objects has a class or a script.
        if element == Type::Object {
            for (offset, wanted) in [(layout.typed_class_name, class_name), (layout.typed_script, script)] {
                let found = self.load_word(array.handle(), layout.array_typed + offset, alias::TYPING);
                let same = self.test(Cond::Eq, found, wanted as i64);
                fits = self.both(fits, same);
            }
        }
        Some(fits)
    }

    /// The type that an instruction checks against. Its last operand names the script or class, if any.
    fn declared_type(&self, node: &Node, check: Check) -> Option<DataType> {
        let builtin = || self.cx.abi.type_of(node.immediates[0] as u32);
        let name =
            |immediate: usize| self.frame().profile.body.snapshot.names[node.immediates[immediate] as usize].identity;
        let constant = || self.constant_operand(node, node.operands.len() - 1);
        Some(match check {
            Check::Builtin => DataType::Builtin(builtin()?),
            Check::Array => {
                DataType::TypedArray { element: builtin()?, class_name: name(1), script: constant()?.object() }
            }
            Check::Native if node.op == Op::TypeTest(check) => DataType::Native(name(0)),
            Check::Native => DataType::Native(Some(constant()?.class_name).filter(|&name| name != 0)?),
            Check::Script => DataType::Script(constant().filter(|script| script.is_gdscript)?.object()),
            Check::Dictionary => return None,
        })
    }

    /// Reads an input as the type that the instruction declares.
    pub(super) fn read_declared(&mut self, node: &Node, index: usize, check: Check) -> Option<Val> {
        let declared = self.declared_type(node, check)?;
        let value = self.read(node, index)?;
        // A release build runs even a matching value through the constructor, which copies a packed array.
        let copies = node.op == Op::Cast(Check::Builtin) && !value.types().within(Types::TRIVIAL.or(Types::POOLED));
        if copies { None } else { self.conform_here(&value, &declared) }
    }

    /// Whether the value is a live object that passes the test. A freed one is the VM's to report.
    pub(super) fn test_object(&mut self, value: &Val, test: impl FnOnce(&mut Self, &Boxed) -> Value) -> Value {
        let Val::Boxed(boxed) = value else { return self.int(0) };
        let is_object = self.tag_is(boxed.tag, boxed.types, Type::Object.into());
        self.and_then(is_object, |t| {
            let is_set = t.test(Cond::Ne, boxed.object_id(), 0);
            t.and_then(is_set, |t| {
                t.guard_alive(boxed);
                test(t, boxed)
            })
        })
    }

    fn test_instance(&mut self, value: &Val, declared: &DataType) -> Value {
        self.test_object(value, |t, object| t.is_instance(object, declared))
    }

    pub(super) fn lower_type_test(&mut self, node: &Node, check: Check) -> Lowered {
        let declared = self.declared_type(node, check)?;
        let value = self.read_for_copy(node, 1)?;
        let tag = self.tag_of(&value);
        let result = match declared {
            DataType::Builtin(ty) => self.tag_is(tag, value.types(), ty.into()),
            DataType::TypedArray { .. } => {
                let array = self.guard_types(&value, Type::Array.into())?.inbits_of()?;
                self.array_has_type(&array, &declared)?
            }
            _ => self.test_instance(&value, &declared),
        };
        self.produce_bool(node, result)
    }

    pub(super) fn lower_cast(&mut self, node: &Node, check: Check) -> Lowered {
        if check == Check::Builtin {
            let value = self.read_declared(node, 0, check)?;
            return self.produce(node, value);
        }
        let declared = self.declared_type(node, check)?;
        self.output_slot(node)?;
        let value = self.read_as(node, 0, OBJECT_OR_NIL)?;
        let mut keeps = self.test_instance(&value, &declared);
        if let (Check::Native, Val::Boxed(boxed)) = (check, &value) {
            let (is_nil, is_null) =
                (self.tag_is(boxed.tag, boxed.types, Type::Nil.into()), self.test(Cond::Eq, boxed.object_id(), 0));
            let nothing = self.either(is_nil, is_null);
            keeps = self.either(keeps, nothing);
        }
        let yield_value = |t: &mut Self, value: Val| {
            let flow = t.produce_variant(node, value);
            t.finish(node, flow);
        };
        self.fork(keeps, |t| yield_value(t, value), |t| yield_value(t, Val::nil()));
        Some(super::Flow::Done)
    }
}
