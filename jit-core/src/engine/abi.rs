//! The numbers that the engine's build chose: enum values, offsets and helper addresses.

use rustc_hash::FxHashMap;

use crate::types::{Lane, Operator, Type, Types};

/// Named numbers, as the engine lists them.
pub type Facts = FxHashMap<String, i64>;

fn fact(facts: &Facts, name: &str) -> Result<i64, String> {
    facts.get(name).copied().ok_or_else(|| format!("the engine does not define {name}"))
}

/// Declares a struct that is filled from the facts of the same names.
macro_rules! fact_table {
    ($(#[$meta:meta])* $name:ident { $($ty:ty: $($field:ident)*;)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug)]
        pub struct $name { $($(pub $field: $ty,)*)* }

        impl $name {
            fn new(facts: &Facts) -> Result<Self, String> {
                Ok(Self { $($($field: FromFact::from_fact(fact(facts, stringify!($field))?),)*)* })
            }
        }
    };
}

trait FromFact {
    fn from_fact(value: i64) -> Self;
}

impl FromFact for bool {
    fn from_fact(value: i64) -> Self {
        value != 0
    }
}

impl FromFact for i32 {
    fn from_fact(value: i64) -> Self {
        value as i32
    }
}

impl FromFact for i64 {
    fn from_fact(value: i64) -> Self {
        value
    }
}

fact_table! {
    /// Filled by `layout.cpp`, which shows what each entry measures.
    Layout {
        bool: debug editor tracks_calls tracks_locals debugger;
        i64: depth_limit needs_release object_table instance_vtable globals function_state_class;
        i32: real_bytes variant_bytes variant_payload
            buffer_count buffer_capacity buffer_size packed_data array_data array_read_only array_typed
            dictionary_read_only dictionary_size dictionary_typed_key dictionary_typed_value
            dictionary_first entry_next entry_key entry_value
            lambda_function lambda_captures self_lambda_function self_lambda_captures self_lambda_object
            typed_type typed_class_name typed_script
            object_id object_instance object_class counted_count counted_unclaimed class_name class_base
            object_slot_bytes object_slot_bits object_validator_bits
            instance_owner instance_owner_id instance_script instance_members script_base script_statics
            frame_bytes frame_function frame_instance frame_script frame_stack frame_members frame_result frame_state
            frame_locked_id frame_member_count frame_defarg frame_ip frame_line;
    }
}

fact_table! {
    /// The glue's functions that generated code calls.
    Helpers {
        i64: retain release assign assign_element init step lock link unlink mark_edited make_room truth is_type
            call_method call_method_raw set_depth dictionary_find dictionary_insert new_array array_find emit_signal debugger_is_quiet
            find_int find_vector2i find_vector3i find_string find_string_name
            insert_int insert_vector2i insert_vector3i insert_string insert_string_name name_text
            erase_int erase_vector2i erase_vector3i erase_string erase_string_name
            append_string set_character strings_equal string_less characters character_bytes character_count find_object new_object
            build_object build_array build_range build_dictionary build_lambda build_text append_text show_text
            map_array filter_array reduce_array any_in_array all_in_array sort_array;
    }
}

#[derive(Clone, Debug)]
pub struct Abi {
    pub layout: Layout,
    pub helpers: Helpers,
    /// The helpers' names by address, for dumps.
    pub symbols: FxHashMap<i64, String>,
    tags: Vec<u32>,
    types: Vec<Type>,
    operators: FxHashMap<u32, Operator>,
    opcodes: FxHashMap<i32, String>,
}

impl Abi {
    /// Whether the engine's suites have run on this platform. Elsewhere the JIT has to be asked for.
    pub const IS_PROVEN: bool = cfg!(all(any(target_os = "linux", windows), target_env = "gnu"));

    /// Fails if the engine is one that the compiler cannot serve.
    pub fn new(enums: &Facts, layout: &Facts, helpers: &Facts) -> Result<Self, String> {
        let tags: Vec<u32> =
            Type::ALL.iter().map(|ty| Ok(fact(enums, ty.engine_name())? as u32)).collect::<Result<_, String>>()?;
        if fact(enums, "VARIANT_MAX")? != Type::ALL.len() as i64 {
            return Err("the engine has a Variant type that the compiler does not know".into());
        }
        let mut types = Type::ALL.to_vec();
        types.sort_by_key(|&ty| tags[ty as usize]);
        let abi = Self {
            layout: Layout::new(layout)?,
            helpers: Helpers::new(helpers)?,
            symbols: helpers.iter().map(|(name, &address)| (address, name.clone())).collect(),
            tags,
            types,
            operators: Operator::ALL
                .iter()
                .filter_map(|&op| Some((*enums.get(op.engine_name())? as u32, op)))
                .collect(),
            opcodes: enums
                .iter()
                .filter_map(|(name, &value)| Some((value as i32, name.strip_prefix("OPCODE_")?.to_owned())))
                .collect(),
        };
        Lane::set_real(if abi.layout.real_bytes == 8 { Lane::F64 } else { Lane::F32 });
        if abi.layout.variant_bytes != abi.layout.variant_payload + 8 * Types::ALL.payload_words() as i32 {
            return Err("the engine's Variant has another size than the compiler expects".into());
        }
        if abi.layout.needs_release != abi.tag_mask(Types::ALL.without(Types::TRIVIAL)) {
            return Err("the engine's Variant releases other types than the compiler expects".into());
        }
        Ok(abi)
    }

    pub fn tag(&self, ty: Type) -> i64 {
        self.tags[ty as usize].into()
    }

    /// A word with the bit of each type's tag set.
    pub fn tag_mask(&self, types: Types) -> i64 {
        types.iter().map(|ty| 1 << self.tag(ty)).sum()
    }

    pub fn type_of(&self, tag: u32) -> Option<Type> {
        self.types.get(tag as usize).copied()
    }

    pub fn operator(&self, value: u32) -> Option<Operator> {
        self.operators.get(&value).copied()
    }

    pub fn operator_value(&self, operator: Operator) -> Option<u32> {
        self.operators.iter().find(|&(_, &known)| known == operator).map(|(&value, _)| value)
    }

    /// The opcode's name, without its `OPCODE_` prefix.
    pub fn opcode_name(&self, value: i32) -> Option<&str> {
        self.opcodes.get(&value).map(String::as_str)
    }
}
