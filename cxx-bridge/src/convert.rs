//! From the bridge's flat structures to the compiler's own.

use jit_core::engine::{Action, Builtin, Constant, DataType, Element, Name, Note, Recipe, Resolution, Snapshot};
use jit_core::types::Type;

use crate::engine::Godot;
use crate::ffi;

impl Godot {
    pub fn type_from(&self, tag: u32) -> Type {
        self.abi.type_of(tag).expect("start-up has checked that every type is known")
    }

    pub fn constant_from(&self, constant: ffi::Constant) -> Constant {
        let ffi::Constant { tag, bytes, class_name, is_gdscript, hash, text } = constant;
        let text = text.into_iter().map(char::from_u32).collect::<Option<String>>().filter(|text| !text.is_empty());
        Constant { ty: self.type_from(tag), bytes, class_name, is_gdscript, hash, text: text.map(Into::into) }
    }

    fn data_type_from(&self, ty: &ffi::DataType) -> DataType {
        let [first, values] = [&ty.first, &ty.values].map(|named| Element {
            ty: self.type_from(named.tag),
            class_name: named.class_name,
            script: named.script,
        });
        match ty.kind {
            ffi::TypeKind::Any => DataType::Any,
            ffi::TypeKind::Builtin => DataType::Builtin(first.ty),
            ffi::TypeKind::TypedArray => DataType::TypedArray(first),
            ffi::TypeKind::TypedDictionary => DataType::TypedDictionary([first, values]),
            ffi::TypeKind::Native => DataType::Native(first.class_name),
            ffi::TypeKind::Script => DataType::Script(first.script),
            _ => DataType::Other(ty.address),
        }
    }

    pub fn builtin_from(&self, builtin: ffi::Builtin) -> Option<Builtin> {
        builtin.found.then(|| Builtin {
            parameters: builtin.parameters.iter().map(|&tag| self.type_from(tag)).collect(),
            class_names: builtin.class_names,
            defaults: builtin.defaults.into_iter().map(|value| self.constant_from(value)).collect(),
            result: builtin.returns.then(|| self.type_from(builtin.result)),
            validated: builtin.validated,
            raw: builtin.raw,
            is_const: builtin.is_const,
            is_static: builtin.is_static,
            vararg: builtin.vararg,
        })
    }

    pub fn resolution_from(&self, found: ffi::Resolution) -> Resolution {
        let action = match found.action {
            ffi::Action::Function => Action::Function(found.address),
            ffi::Action::Method => self.builtin_from(found.method).map_or(Action::Unknown, Action::Method),
            ffi::Action::Member => Action::Member(found.index),
            ffi::Action::Static => Action::Static { script: found.address, index: found.index },
            ffi::Action::Constant => Action::Constant(self.constant_from(found.constant)),
            ffi::Action::Signal => Action::Bound(Type::Signal),
            ffi::Action::Callable => Action::Bound(Type::Callable),
            ffi::Action::New => Action::New(Recipe {
                script: found.scripts[0],
                members: found.index as usize,
                plain: found.plain,
                initialisers: found.initialisers,
                constructor: Some(found.address).filter(|&address| address != 0),
            }),
            _ => Action::Unknown,
        };
        let data_type = self.data_type_from(&found.data_type);
        Resolution { action, data_type, scripts: found.scripts, stable: found.stable, counted: found.counted }
    }

    pub fn snapshot_from(&self, function: ffi::FunctionSnapshot) -> Snapshot {
        let note = |note: &ffi::Note| Note {
            end: note.end,
            detail: note.detail,
            types: note.types.map(|tag| self.abi.type_of(tag.into())),
        };
        Snapshot {
            name: function.name,
            source: function.source,
            line: function.line,
            script: function.script,
            stack_size: function.stack_size,
            first_temporary: function.first_temporary,
            vararg: function.vararg,
            code: function.code,
            default_arguments: function.default_arguments,
            parameters: function.parameters.iter().map(|ty| self.data_type_from(ty)).collect(),
            temporaries: function
                .temporaries
                .iter()
                .map(|slot| (slot.slot as usize, self.type_from(slot.tag)))
                .collect(),
            constants: function.constants.into_iter().map(|value| self.constant_from(value)).collect(),
            constants_address: function.constants_address,
            names: function.names.into_iter().map(|name| Name { text: name.text, identity: name.identity }).collect(),
            methods: function.methods.into_iter().map(|method| self.builtin_from(method)).collect(),
            lambdas: function.lambdas,
            notes: function.notes.iter().map(note).collect(),
            noted_names: function.noted_names,
            lines: function.lines.as_chunks().0.iter().map(|&[a, b]| (a, b)).collect(),
        }
    }
}
