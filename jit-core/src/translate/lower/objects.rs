//! What machine code can tell about an object without a lock or a look-up.

use ssa_backend::{Alias, BinOp, Cond, Type as Ty, Value};

use super::super::state::Boxed;
use super::super::{Translator, alias};
use crate::engine::DataType;
use crate::feedback::ExitReason;

impl Translator<'_> {
    /// A counted object has the top bit of its id set.
    pub fn is_counted(&mut self, object: &Boxed) -> Value {
        self.test(Cond::Lt, object.object_id(), 0)
    }

    /// Whether the object is neither null nor freed. A counted one lives as long as a Variant holds it.
    pub(super) fn is_alive(&mut self, object: &Boxed) -> Value {
        let counted = self.is_counted(object);
        self.or_else(counted, |t| t.is_registered(object))
    }

    fn is_registered(&mut self, object: &Boxed) -> Value {
        let (layout, id) = (self.layout(), object.object_id());
        let table = self.symbol(layout.object_table as usize, || "objects".into());
        // The table can move when an object is made, even by a call that changes no other object.
        let table = self.load_word(table, 0, alias::OBJECTS | alias::RUNTIME);
        let index = self.with_int(BinOp::And, id, (1 << layout.object_slot_bits) - 1);
        let offset = self.with_int(BinOp::Mul, index, layout.object_slot_bytes.into());
        let entry = self.b.binary(BinOp::Add, table, offset);
        let entry = self.load_word(entry, 0, alias::OBJECTS);
        let current = self.with_int(BinOp::And, entry, (1 << layout.object_validator_bits) - 1);
        let expected = self.with_int(BinOp::Shr, id, layout.object_slot_bits.into());
        let (same, is_set) = (self.b.compare(Cond::Eq, current, expected), self.test(Cond::Ne, id, 0));
        self.both(same, is_set)
    }

    pub(super) fn guard_alive(&mut self, object: &Boxed) {
        let uncounted = self.test(Cond::Ge, object.object_id(), 0);
        self.when(uncounted, false, |t| {
            let registered = t.is_registered(object);
            t.guard(registered, ExitReason::Receiver);
        });
    }

    /// The object if it is alive, and otherwise 0.
    pub(super) fn validated_object(&mut self, object: &Boxed) -> Value {
        let (alive, null) = (self.is_alive(object), self.int(0));
        self.b.select(alive, object.object(), null)
    }

    /// Guards that a script instance is GDScript's, and returns its script.
    pub(super) fn script_of_instance(&mut self, instance: Value, alias: Alias) -> Value {
        let vtable = self.load_word(instance, 0, alias);
        let expected = self.symbol(self.layout().instance_vtable as usize, || "GDScriptInstance".into());
        let is_gdscript = self.b.compare(Cond::Eq, vtable, expected);
        self.guard(is_gdscript, ExitReason::Receiver);
        self.load_word(instance, self.layout().instance_script, alias)
    }

    /// The instance and the script of a live object, or zeros.
    pub(super) fn instance_if_any(&mut self, object: &Boxed) -> (Value, Value) {
        let instance = self.load_word(object.object(), self.layout().object_instance, alias::OBJECTS);
        let has_instance = self.test(Cond::Ne, instance, 0);
        (instance, self.and_then(has_instance, |t| t.script_of_instance(instance, alias::OBJECTS)))
    }

    pub(super) fn class_of(&mut self, object: &Boxed) -> Value {
        self.load_word(object.object(), self.layout().object_class, alias::OBJECTS)
    }

    /// Whether a live object is of a declared class.
    pub(super) fn is_instance(&mut self, object: &Boxed, declared: &DataType) -> Value {
        match *declared {
            DataType::Native(name) => {
                let name = self.int(name as i64);
                self.has_class(object, name)
            }
            DataType::Script(script) => {
                let script = self.symbol(script, || "script".into());
                self.has_script(object, script)
            }
            _ => self.int(0),
        }
    }

    pub(super) fn has_class(&mut self, object: &Boxed, name: Value) -> Value {
        // An object has no class pointer while it is constructed or destroyed.
        let class = self.class_of(object);
        self.guard(class, ExitReason::Receiver);
        self.search_bases(class, self.layout().class_base, Some(self.layout().class_name), name)
    }

    pub(super) fn has_script(&mut self, object: &Boxed, script: Value) -> Value {
        let (_, own) = self.instance_if_any(object);
        let exact = self.b.compare(Cond::Eq, own, script);
        self.or_else(exact, |t| t.search_bases(own, t.layout().script_base, None, script))
    }

    /// Whether a class or one of its bases is `wanted`, or has that at offset `key`.
    fn search_bases(&mut self, class: Value, base: i32, key: Option<i32>, wanted: Value) -> Value {
        let [search, done] = [(); 2].map(|_| self.b.label_with(&[Ty::I64]));
        let [examine, exhausted, found, climb] = [(); 4].map(|_| self.b.label());
        self.jump_with(search, vec![class]);
        let class = self.place_with(search)[0];
        self.b.branch(class, examine, exhausted);
        self.b.place(examine);
        let identity = key.map_or(class, |key| self.load_word(class, key, alias::OBJECTS));
        let same = self.b.compare(Cond::Eq, identity, wanted);
        self.b.branch(same, found, climb);
        self.b.place(climb);
        let base = self.load_word(class, base, alias::OBJECTS);
        self.jump_with(search, vec![base]);
        for (label, answer) in [(found, 1), (exhausted, 0)] {
            self.b.place(label);
            let answer = self.int(answer);
            self.jump_with(done, vec![answer]);
        }
        self.place_with(done)[0]
    }
}
