//! The interface between the compiler and the engine's glue in `patches/module`.
//!
//! Addresses cross as `usize` and types as the engine's own tags. `jit_core::engine` documents the
//! meaning of each function and field.

use crate::hooks::*;
pub use bridge::*;

#[cxx::bridge(namespace = "gdjit")]
mod bridge {
    struct Startup {
        enabled: bool,
        first_budget: i32,
        /// If not empty, the engine must not start.
        error: String,
        /// Methods, each with the number of the assumption that ends when a script names it.
        watched_names: Vec<Fact>,
    }

    struct Setting {
        name: String,
        value: String,
    }

    struct Monitors {
        code_bytes: u64,
        compiled: u64,
        exits: u64,
    }

    struct Fact {
        name: String,
        value: i64,
    }

    struct Constant {
        tag: u32,
        bytes: Vec<u8>,
        class_name: usize,
        is_gdscript: bool,
        hash: u32,
        text: Vec<u32>,
    }

    enum TypeKind {
        Any,
        Builtin,
        TypedArray,
        TypedDictionary,
        Native,
        Script,
        Other,
    }

    struct NamedType {
        tag: u32,
        class_name: usize,
        script: usize,
    }

    struct DataType {
        kind: TypeKind,
        /// The type itself, or else that of the elements or the keys.
        first: NamedType,
        values: NamedType,
        address: usize,
    }

    struct Name {
        text: String,
        identity: usize,
    }

    struct Note {
        end: u32,
        detail: u32,
        types: [u8; 10],
    }

    struct Temporary {
        slot: u32,
        tag: u32,
    }

    struct FunctionSnapshot {
        name: String,
        source: String,
        line: u32,
        script: usize,
        stack_size: usize,
        first_temporary: usize,
        vararg: bool,
        code: Vec<i32>,
        default_arguments: Vec<u32>,
        parameters: Vec<DataType>,
        temporaries: Vec<Temporary>,
        constants: Vec<Constant>,
        constants_address: usize,
        names: Vec<Name>,
        methods: Vec<Builtin>,
        lambdas: Vec<usize>,
        notes: Vec<Note>,
        noted_names: Vec<String>,
        lines: Vec<u32>,
    }

    enum BuiltinKind {
        Operator,
        ExactConstructor,
        Constructor,
        Method,
        Utility,
        Field,
    }

    struct Builtin {
        found: bool,
        parameters: Vec<u32>,
        class_names: Vec<usize>,
        defaults: Vec<Constant>,
        returns: bool,
        result: u32,
        validated: usize,
        raw: usize,
        is_const: bool,
        is_static: bool,
        vararg: bool,
    }

    /// `native_class` is 0 if the object cannot be described.
    struct Receiver {
        native_class: usize,
        script: usize,
        script_object: usize,
        lambda: usize,
        lambda_on_self: bool,
        method: usize,
    }

    enum Access {
        Call,
        Super,
        New,
        Get,
        Set,
        GetNative,
        SetNative,
    }

    enum Action {
        Unknown,
        Function,
        Method,
        Member,
        Static,
        Constant,
        Signal,
        Callable,
        New,
    }

    struct Resolution {
        action: Action,
        address: usize,
        index: u32,
        method: Builtin,
        constant: Constant,
        data_type: DataType,
        scripts: Vec<usize>,
        initialisers: Vec<usize>,
        stable: bool,
        counted: bool,
        plain: bool,
    }

    extern "Rust" {
        fn current_folder() -> String;
        fn start(launch_folder: &str, arguments: Vec<String>, project: Vec<Setting>) -> Startup;
        fn frame_ended();
        /// Stops compiling and writes the report. Returns an error message, or nothing.
        fn finish() -> String;
        /// `left_code`: whether the frame has just come out of machine code.
        fn offer(frame: usize, left_code: bool);
        fn script_changed(script: usize);
        fn function_deleted(function: usize);
        /// Each breakpoint is a script's path and a line.
        fn debugger_changed(breakpoints: Vec<Fact>);
        fn drop_assumption(number: usize);
        fn monitors() -> Monitors;
        /// Empty unless the address is in machine code.
        fn name_of_code(address: usize) -> String;
    }

    // SAFETY: these follow the addresses that they are given. `jit_core` passes only addresses that came
    // from the engine or from running code, and stops using them when a hook reports their end.
    unsafe extern "C++" {
        include!("bridge.h");

        fn layout_facts() -> Vec<Fact>;
        fn helper_addresses() -> Vec<Fact>;

        fn watch(function: usize) -> usize;
        fn snapshot(function: usize) -> FunctionSnapshot;
        fn array_of_constants(function: usize, constants: &[u32]) -> Constant;
        fn convert_constant(function: usize, constant: u32, tag: u32) -> Constant;
        fn find_builtin(kind: BuiltinKind, subject: u32, name: &str, types: &[u32]) -> Builtin;
        fn identify(variant: usize) -> Receiver;
        fn resolve(function: usize, access: Access, variant: usize, name: u32) -> Resolution;
        fn member_address(variant: usize, index: u32) -> usize;
        fn element_address(container: usize, key: usize) -> usize;

        fn set_budget(function: usize, budget: i32);
        fn set_call_entry(function: usize, missing: i32, code: usize);
        fn set_frame_entry(function: usize, ip: i32, has_instance: bool, code: usize);
        fn entry_count(function: usize) -> u64;

        fn run_frame(frame: usize, single_step: bool);
        fn fail_unawaited(frame: usize, state: usize);
        fn link_frame(frame: usize);
        fn destroy_frame(frame: usize);
        fn variant_tag(variant: usize) -> u32;
        fn init_variant(variant: usize, tag: u32);
        fn copy_variant(variant: usize, tag: u32, bytes: &[u8], pooled: bool);
        fn destroy_variant(variant: usize);
        fn build_value(builder: usize, parts: usize, variant: usize) -> [u64; 4];
        fn move_variant(to: usize, from: usize);
        fn call_depth() -> i32;
        fn set_call_depth(depth: i32);
        fn allows_native_frames() -> bool;
        fn code_is_idle() -> bool;
        fn poll_debugger();
    }
}
