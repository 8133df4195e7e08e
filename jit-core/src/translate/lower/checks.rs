//! Declared types: conversions, checks, `is` and `as`.

use ssa_backend::{Access, Alias, Cond, Effects, UnOp, Value};

use super::super::state::{Boxed, Owner, Val};
use super::super::{Translator, alias};
use super::{Lowered, NUMBERS, OBJECT_OR_NIL};
use crate::bytecode::{Check, Node, Op};
use crate::engine::{DataType, Element};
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
            (Val::Boxed(string), Some(Type::String)) => {
                let key = (self.b.as_int(string.handle())?, ty);
                let converted = self.frame().profile.body.converted.get(&key)?.clone();
                // The function keeps this value, whoever keeps the string.
                Some(self.constant(&converted, Owner::Lasting))
            }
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
            DataType::TypedArray(_) | DataType::TypedDictionary(_) => {
                let (container, fits) = self.test_container(value, declared)?;
                self.guard(fits, ExitReason::Check);
                return Some(container);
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

    /// Guards that the value is the declared kind of container, and tells whether it holds exactly the declared types.
    fn test_container(&mut self, value: &Val, declared: &DataType) -> Option<(Val, Value)> {
        let layout = self.layout();
        let (ty, fields) = match *declared {
            DataType::TypedArray(element) if self.arrays_are_current() => {
                (Type::Array, vec![(layout.array_typed, element)])
            }
            DataType::TypedDictionary([key, value]) if self.dictionaries_are_current() => {
                (Type::Dictionary, vec![(layout.dictionary_typed_key, key), (layout.dictionary_typed_value, value)])
            }
            _ => return None,
        };
        let container = self.guard_types(value, ty.into())?.into_boxed()?;
        let mut fits = self.int(1);
        for (typed, element) in fields {
            let tag = self.load_field(Access::U32, container.handle(), typed + layout.typed_type, alias::TYPING);
            let same = self.test(Cond::Eq, tag, self.cx.abi.tag(element.ty));
            fits = self.both(fits, same);
            // Only a container of objects has a class or a script.
            let names = [(layout.typed_class_name, element.class_name), (layout.typed_script, element.script)];
            for (offset, wanted) in names.into_iter().filter(|_| element.ty == Type::Object) {
                let found = self.load_word(container.handle(), typed + offset, alias::TYPING);
                let same = self.test(Cond::Eq, found, wanted as i64);
                fits = self.both(fits, same);
            }
        }
        Some((Val::Boxed(container), fits))
    }

    /// The type that an instruction checks against. Its last operands name the scripts or the class, if any.
    fn declared_type(&self, node: &Node, check: Check) -> Option<DataType> {
        let builtin = |immediate: usize| self.cx.abi.type_of(node.immediates[immediate] as u32);
        let name =
            |immediate: usize| self.frame().profile.body.snapshot.names[node.immediates[immediate] as usize].identity;
        let constant = |from_end: usize| self.constant_operand(node, node.operands.len() - from_end);
        let element = |first: usize, from_end: usize| {
            Some(Element { ty: builtin(first)?, class_name: name(first + 1), script: constant(from_end)?.object() })
        };
        Some(match check {
            Check::Builtin => DataType::Builtin(builtin(0)?),
            Check::Array => DataType::TypedArray(element(0, 1)?),
            Check::Dictionary => DataType::TypedDictionary([element(0, 2)?, element(2, 1)?]),
            Check::Native if node.op == Op::TypeTest(check) => DataType::Native(name(0)),
            Check::Native => DataType::Native(Some(constant(1)?.class_name).filter(|&name| name != 0)?),
            Check::Script => DataType::Script(constant(1).filter(|script| script.is_gdscript)?.object()),
        })
    }

    /// Reads an input as the type that the instruction declares.
    pub(super) fn read_declared(&mut self, node: &Node, index: usize, check: Check) -> Option<Val> {
        let declared = self.declared_type(node, check)?;
        let value = self.read(node, index)?;
        // A release build runs even a matching value through the constructor, which copies a packed array.
        let copies = node.op == Op::Cast(Check::Builtin) && value.types().meets(Types::PACKED.or(Type::Object.into()));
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
            DataType::TypedArray(_) | DataType::TypedDictionary(_) => self.test_container(&value, &declared)?.1,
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
        self.fork(keeps, |t| t.finish_with(node, value), |t| t.finish_with(node, Val::nil()));
        Some(super::Flow::Done)
    }
}
