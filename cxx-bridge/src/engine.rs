//! The engine, as `jit_core` asks for it.

use std::ffi::c_void;

use jit_core::engine::{
    Abi, Access, Address, Builtin, BuiltinQuery, Builtins, Constant, Engine, FrameData, Receiver, Resolution, Shortcut,
    Snapshot,
};
use jit_core::types::Type;
use ssa_backend::ExitHandler;

use crate::ffi::{self, BuiltinKind};
use crate::tree::GdjitFrame;

pub struct Godot {
    pub abi: Abi,
}

impl Godot {
    pub fn new(abi: Abi) -> Self {
        Self { abi }
    }

    fn tag(&self, ty: Type) -> u32 {
        self.abi.tag(ty) as u32
    }
}

fn non_null(address: Address) -> Option<Address> {
    (address != 0).then_some(address)
}

impl Builtins for Godot {
    fn builtin(&self, query: BuiltinQuery<'_>) -> Option<Builtin> {
        let find = |kind, subject: u32, name: &str, types: &[Type]| {
            let tags: Vec<u32> = types.iter().map(|&ty| self.tag(ty)).collect();
            self.builtin_from(ffi::find_builtin(kind, subject, name, &tags))
        };
        match query {
            BuiltinQuery::Operator(operator, left, right) => {
                find(BuiltinKind::Operator, self.abi.operator_value(operator)?, "", &[left, right])
            }
            BuiltinQuery::ExactConstructor(ty, types) => find(BuiltinKind::ExactConstructor, self.tag(ty), "", types),
            BuiltinQuery::Constructor(ty, types) => find(BuiltinKind::Constructor, self.tag(ty), "", types),
            BuiltinQuery::Method(ty, name) => find(BuiltinKind::Method, self.tag(ty), name, &[]),
            BuiltinQuery::Utility(name) => find(BuiltinKind::Utility, 0, name, &[]),
            BuiltinQuery::Field(ty, name) => find(BuiltinKind::Field, self.tag(ty), name, &[]),
        }
    }
}

impl Engine for Godot {
    fn watch(&self, function: Address) -> usize {
        ffi::watch(function)
    }

    fn snapshot(&self, function: Address) -> Snapshot {
        self.snapshot_from(ffi::snapshot(function))
    }

    fn set_budget(&self, function: Address, budget: i32) {
        ffi::set_budget(function, budget);
    }

    fn set_shortcut(&self, function: Address, shortcut: Shortcut, code: Address) {
        match shortcut {
            Shortcut::Call { missing } => ffi::set_call_entry(function, missing as i32, code),
            Shortcut::Frame { ip, has_instance } => ffi::set_frame_entry(function, ip as i32, has_instance, code),
        }
    }

    fn entry_count(&self, function: Address) -> u64 {
        ffi::entry_count(function)
    }

    fn type_at(&self, variant: Address) -> Type {
        self.type_from(ffi::variant_tag(variant))
    }

    fn identify(&self, variant: Address) -> Option<Receiver> {
        let ffi::Receiver { native_class, script, script_object, lambda, lambda_on_self, method } =
            ffi::identify(variant);
        (native_class != 0).then_some(Receiver { native_class, script, script_object, lambda, lambda_on_self, method })
    }

    fn resolve(&self, function: Address, access: Access, variant: Address, name: u32) -> Resolution {
        let access = match access {
            Access::Call => ffi::Access::Call,
            Access::New => ffi::Access::New,
            Access::Super => ffi::Access::Super,
            Access::Get => ffi::Access::Get,
            Access::Set => ffi::Access::Set,
            Access::GetNative => ffi::Access::GetNative,
            Access::SetNative => ffi::Access::SetNative,
        };
        self.resolution_from(ffi::resolve(function, access, variant, name))
    }

    fn array_of_constants(&self, function: Address, constants: &[u32]) -> Constant {
        self.constant_from(ffi::array_of_constants(function, constants))
    }

    fn convert_constant(&self, function: Address, constant: u32, ty: Type) -> Constant {
        self.constant_from(ffi::convert_constant(function, constant, self.tag(ty)))
    }

    fn member_address(&self, object: Address, index: u32) -> Option<Address> {
        non_null(ffi::member_address(object, index))
    }

    fn element_address(&self, container: Address, key: Address) -> Option<Address> {
        non_null(ffi::element_address(container, key))
    }

    fn read_frame(&self, frame: Address) -> FrameData {
        let frame = frame as *const GdjitFrame;
        // SAFETY: the frame belongs to an activation on this thread, whose maker has set each field read here.
        unsafe {
            FrameData {
                function: (*frame).function as Address,
                instance: (*frame).instance as Address,
                script: (*frame).script as Address,
                stack: (*frame).stack as Address,
                members: (*frame).members as Address,
                result: (*frame).result as Address,
                state: (*frame).state as Address,
                locked_id: (*frame).locked_id,
                member_count: (*frame).member_count,
                defarg: (*frame).defarg,
                ip: (*frame).ip,
                line: (*frame).line,
            }
        }
    }

    fn write_frame(&self, frame: Address, data: &FrameData) {
        let frame = frame as *mut GdjitFrame;
        // SAFETY: the memory is a frame of an activation on this thread. Its call level is left alone.
        unsafe {
            (*frame).function = data.function as *mut c_void;
            (*frame).instance = data.instance as *mut c_void;
            (*frame).script = data.script as *mut c_void;
            (*frame).stack = data.stack as *mut c_void;
            (*frame).members = data.members as *mut c_void;
            (*frame).result = data.result as *mut c_void;
            (*frame).state = data.state as *mut c_void;
            (*frame).locked_id = data.locked_id;
            (*frame).member_count = data.member_count;
            (*frame).defarg = data.defarg;
            (*frame).ip = data.ip;
            (*frame).line = data.line;
        }
    }

    fn run_frame(&self, frame: Address, single_step: bool) {
        ffi::run_frame(frame, single_step);
    }

    fn fail_unawaited(&self, frame: Address, state: Address) {
        ffi::fail_unawaited(frame, state);
    }

    fn enter(&self, code: Address, frame: Address, depth: i32) -> bool {
        // SAFETY: the code was compiled with this signature for this frame's function, and the caller keeps it mapped.
        let code: extern "C" fn(Address, i64) -> i64 = unsafe { std::mem::transmute(code) };
        code(frame, depth.into()) != 0
    }

    fn link_frame(&self, frame: Address) {
        ffi::link_frame(frame);
    }

    fn destroy_frame(&self, frame: Address) {
        ffi::destroy_frame(frame);
    }

    fn init_variant(&self, variant: Address, ty: Type) {
        ffi::init_variant(variant, self.tag(ty));
    }

    fn copy_variant(&self, variant: Address, tag: u32, bytes: &[u8], pooled: bool) {
        ffi::copy_variant(variant, tag, bytes, pooled);
    }

    fn build_value(&self, builder: Address, parts: Address, variant: Address) -> [u64; 4] {
        ffi::build_value(builder, parts, variant)
    }

    fn move_variant(&self, to: Address, from: Address) {
        ffi::move_variant(to, from);
    }

    fn destroy_variant(&self, variant: Address) {
        ffi::destroy_variant(variant);
    }

    fn call_depth(&self) -> i32 {
        ffi::call_depth()
    }

    fn set_call_depth(&self, depth: i32) {
        ffi::set_call_depth(depth);
    }

    fn allows_native_frames(&self) -> bool {
        ffi::allows_native_frames()
    }

    fn code_is_idle(&self) -> bool {
        ffi::code_is_idle()
    }

    fn poll_debugger(&self) {
        ffi::poll_debugger();
    }

    fn exit_handler(&self, code: Address) -> ExitHandler {
        ExitHandler { function: crate::hooks::exit, data: code }
    }
}
