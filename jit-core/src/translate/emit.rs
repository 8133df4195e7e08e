//! Shorthand for backend instructions. Nothing here touches the state of slots.

use ssa_backend::{Access, Alias, BinOp, Callee, Cond, Effects, Type as Ty, Value};

use super::{ARGUMENT_BYTES, Translator, alias};
use crate::engine::{Helpers, Layout};
use crate::types::{Type, Types};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pointer {
    pub base: Value,
    pub offset: i32,
}

impl Pointer {
    pub fn to(base: Value) -> Self {
        Self { base, offset: 0 }
    }

    pub fn plus(self, bytes: i32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

impl<'a> Translator<'a> {
    pub fn layout(&self) -> &'a Layout {
        &self.cx.abi.layout
    }

    pub fn helpers(&self) -> &'a Helpers {
        &self.cx.abi.helpers
    }

    pub fn int(&mut self, value: i64) -> Value {
        self.b.iconst(value)
    }

    /// An address as an immediate, with a name for dumps.
    pub fn symbol(&mut self, address: usize, name: impl FnOnce() -> String) -> Value {
        self.notes.symbols.entry(address as i64).or_insert_with(name);
        self.int(address as i64)
    }

    pub fn with_int(&mut self, op: BinOp, value: Value, constant: i64) -> Value {
        let constant = self.int(constant);
        self.b.binary(op, value, constant)
    }

    pub fn test(&mut self, cond: Cond, value: Value, constant: i64) -> Value {
        let constant = self.int(constant);
        self.b.compare(cond, value, constant)
    }

    pub fn both(&mut self, first: Value, second: Value) -> Value {
        self.b.binary(BinOp::And, first, second)
    }

    pub fn either(&mut self, first: Value, second: Value) -> Value {
        self.b.binary(BinOp::Or, first, second)
    }

    pub fn tag(&mut self, ty: Type) -> Value {
        self.int(self.cx.abi.tag(ty))
    }

    /// Whether a tag, which belongs to one of the `possible` types, belongs to one of the `wanted` ones.
    pub fn tag_is(&mut self, tag: Value, possible: Types, wanted: Types) -> Value {
        if possible.within(wanted) || !possible.meets(wanted) {
            self.int(possible.within(wanted).into())
        } else if let Some(ty) = possible.and(wanted).single() {
            self.test(Cond::Eq, tag, self.cx.abi.tag(ty))
        } else if let Some(ty) = possible.without(wanted).single() {
            self.test(Cond::Ne, tag, self.cx.abi.tag(ty))
        } else {
            let mask = self.int(self.cx.abi.tag_mask(wanted));
            let shifted = self.b.binary(BinOp::Shr, mask, tag);
            self.with_int(BinOp::And, shifted, 1)
        }
    }

    pub fn address(&mut self, pointer: Pointer) -> Value {
        if pointer.offset == 0 { pointer.base } else { self.with_int(BinOp::Add, pointer.base, pointer.offset.into()) }
    }

    pub fn load_word(&mut self, base: Value, offset: i32, alias: Alias) -> Value {
        self.load_field(Access::I64, base, offset, alias)
    }

    pub fn store_at(&mut self, access: Access, pointer: Pointer, value: Value, alias: Alias) {
        self.b.store(access, pointer.base, pointer.offset, value, alias);
    }

    /// Stack space that lasts until the end of the current instruction.
    pub fn scratch(&mut self, bytes: i32) -> Pointer {
        let offset = self.area.top;
        self.area.top += (bytes + 7) & !7;
        self.area.size = self.area.size.max(self.area.top);
        Pointer { base: self.b.stack(), offset }
    }

    /// As `scratch`, for what a callee only reads. Successive instructions get the same addresses,
    /// and what one has stored is still known to be there in the next.
    pub fn argument_space(&mut self, bytes: i32) -> (Pointer, Alias) {
        let offset = self.area.arguments_top;
        if offset + bytes > ARGUMENT_BYTES {
            return (self.scratch(bytes), alias::AREA);
        }
        self.area.arguments_top += bytes;
        (Pointer { base: self.b.stack(), offset }, alias::ARGUMENTS)
    }

    pub fn call(&mut self, helper: i64, arguments: &[Value], effects: Effects) {
        let target = self.int(helper);
        self.b.call(Callee::Address(target), arguments, None, effects);
    }

    pub fn call_for_word(&mut self, helper: i64, arguments: &[Value], effects: Effects) -> Value {
        let target = self.int(helper);
        self.b.call(Callee::Address(target), arguments, Some(Ty::I64), effects).expect("a result was asked for")
    }

    /// Tells the engine how deep the calls are, for a callee that may run script.
    pub fn set_depth(&mut self) {
        let depth = self.current_depth();
        self.call(self.helpers().set_depth, &[depth], Effects { reads: Alias::NONE, writes: alias::RUNTIME });
    }

    /// Runs `body` if the condition holds. It must leave the state of slots as it is.
    pub fn when(&mut self, condition: Value, cold: bool, body: impl FnOnce(&mut Self)) {
        match self.b.as_int(condition) {
            Some(0) => {}
            Some(_) => body(self),
            None => {
                let (then, after) = (self.b.label(), self.b.label());
                if cold {
                    self.b.mark_cold(then);
                }
                self.b.branch(condition, then, after);
                self.b.place(then);
                body(self);
                self.b.jump(after);
                self.b.place(after);
            }
        }
    }

    /// The word that `then` makes if the condition holds, and `otherwise` if not. `then` must leave the
    /// state of slots as it is.
    pub fn when_else(&mut self, condition: Value, otherwise: Value, then: impl FnOnce(&mut Self) -> Value) -> Value {
        match self.b.as_int(condition) {
            Some(0) => otherwise,
            Some(_) => then(self),
            None => {
                let (taken, skipped, after) = (self.b.label(), self.b.label(), self.b.label_with(&[Ty::I64]));
                self.b.branch(condition, taken, skipped);
                self.b.place(taken);
                let value = then(self);
                self.jump_with(after, vec![value]);
                self.b.place(skipped);
                self.jump_with(after, vec![otherwise]);
                self.place_with(after)[0]
            }
        }
    }

    /// `first and second`, where `second` is only safe to compute if `first` holds.
    pub fn and_then(&mut self, first: Value, second: impl FnOnce(&mut Self) -> Value) -> Value {
        let no = self.int(0);
        self.when_else(first, no, second)
    }

    pub fn or_else(&mut self, first: Value, second: impl FnOnce(&mut Self) -> Value) -> Value {
        let (yes, failed) = (self.int(1), self.test(Cond::Eq, first, 0));
        self.when_else(failed, yes, second)
    }

    pub fn jump_with(&mut self, label: ssa_backend::Label, values: Vec<Value>) {
        self.b.env = values;
        self.b.jump(label);
        self.b.env.clear();
    }

    pub fn place_with(&mut self, label: ssa_backend::Label) -> Vec<Value> {
        self.b.place(label);
        std::mem::take(&mut self.b.env)
    }
}
