//! Backtraces that start below generated code.

use std::cell::RefCell;
use std::ffi::c_void;

use ssa_backend::*;

use crate::support::*;

thread_local! {
    static TRACE: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// Records the return addresses that a crash handler would see.
extern "C" fn trace() -> i64 {
    let mut frames = [std::ptr::null_mut::<c_void>(); 60];
    // SAFETY: there is room for that many.
    #[cfg(unix)]
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), 60) };
    // SAFETY: there is room for that many.
    #[cfg(windows)]
    let count = unsafe {
        windows_sys::Win32::System::Diagnostics::Debug::RtlCaptureStackBackTrace(
            0,
            60,
            frames.as_mut_ptr(),
            std::ptr::null_mut(),
        )
    };
    TRACE.set(frames[..count as usize].iter().map(|&frame| frame as usize).collect());
    0
}

unsafe extern "C" fn trace_exit(_: usize, _: u32, _: *const u64, _: usize) -> i64 {
    trace()
}

/// Keeps registers of both classes alive across a call, and leaves afterwards unless `passes`.
fn holding(area_bytes: u32, callee: impl FnOnce(&mut Builder) -> Callee) -> Proc {
    build([INT], |b, [passes]| {
        b.reserve_stack(area_bytes);
        let (float, callee) = (b.unary(UnOp::IntToF64, passes), callee(b));
        b.call(callee, &[passes], None, Effects::ANY);
        b.guard(passes, 0, &[float]);
        b.unary(UnOp::FloatToInt, float)
    })
}

/// The procedures in the trace, innermost first, and the frames beyond them.
#[inline(never)]
fn traced(module: &Module, address: usize, passes: i64) -> (Vec<u32>, Vec<usize>) {
    call_address(std::hint::black_box(address), &[passes]);
    let owner = |frame: &usize| {
        (0..module.next_id().0)
            .find(|&id| frame.wrapping_sub(module.address(ProcId(id))) < module.code(ProcId(id)).len())
    };
    let frames = TRACE.take();
    let beyond = frames.iter().rposition(|frame| owner(frame).is_some()).map_or(1, |last| last + 1);
    (frames.iter().filter_map(owner).collect(), frames[beyond..].to_vec())
}

#[test]
fn a_backtrace_crosses_frames_of_any_size_and_the_exit_routine() {
    for area_bytes in [0, 200, 70_000] {
        let mut module = Module::new();
        let handler = Some(ExitHandler { function: trace_exit, data: 0 });
        module.add(&holding(area_bytes, |_| Callee::Near(ProcId(1))), handler).unwrap();
        module.add(&holding(8, |b| b.host(trace as _)), handler).unwrap();
        module.load().unwrap();
        module.patch().unwrap();
        let runs = [(trace as *const () as usize, 1), (module.address(ProcId(0)), 1), (module.address(ProcId(0)), 0)];
        let traces: Vec<_> =
            std::hint::black_box(&runs[..]).iter().map(|&(address, passes)| traced(&module, address, passes)).collect();
        let beyond = &traces[0].1;
        assert!(beyond.len() > 3);
        assert_eq!(traces[1..], [(vec![1, 0], beyond.clone()), (vec![0], beyond.clone())]);
    }
}
