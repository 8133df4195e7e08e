//! Loading, stubs and patching.

use ssa_backend::*;

use crate::support::*;

extern "C" fn give<const N: i64>() -> i64 {
    N
}

fn constant(value: i64) -> Proc {
    build([], |b, []| b.iconst(value))
}

fn caller_of(id: u32) -> Proc {
    build([], |b, []| b.call(Callee::Near(ProcId(id)), &[], Some(INT), Effects::ANY).unwrap())
}

#[test]
fn a_stub_is_retargeted_loaded_or_not() {
    let mut module = Module::new();
    module.add(&caller_of(1), None).unwrap();
    let stub = module.add_stub(0).unwrap();
    module.load().unwrap();
    module.retarget_stub(stub, give::<42> as *const () as usize);
    module.patch().unwrap();
    assert_eq!(call(&module, 0, &[]), 42);
    module.unload();
    module.retarget_stub(stub, give::<45> as *const () as usize);
    module.load().unwrap();
    assert_eq!(call(&module, 0, &[]), 45);
}

#[test]
fn near_calls_are_redirected_in_one_procedure_or_all() {
    let mut module = load_with(Options::default(), &[caller_of(2), caller_of(2), constant(10), constant(20)]);
    let address = module.address(ProcId(0));
    for (within, expected) in [(Some(ProcId(1)), [10, 20]), (None, [20, 20])] {
        module.redirect_calls(ProcId(2), ProcId(3), within);
        module.patch().unwrap();
        assert_eq!([0, 1].map(|id| call(&module, id, &[])), expected);
    }
    assert_eq!(module.address(ProcId(0)), address);
}

#[test]
fn a_patch_that_does_not_fit_changes_nothing() {
    let mut module = load_with(Options::default(), &[caller_of(1), constant(1)]);
    let last = (0..100).map(|value| module.add(&constant(value), None).unwrap()).last().unwrap();
    module.redirect_calls(ProcId(1), last, None);
    assert!(matches!(module.patch(), Err(Error::NoRoom)));
    assert_eq!(call(&module, 0, &[]), 1);
    module.unload();
    module.load().unwrap();
    assert_eq!(call(&module, 0, &[]), 99);
}

#[test]
fn only_a_loaded_module_can_be_patched() {
    assert!(matches!(Module::new().patch(), Err(Error::NotLoaded)));
}

#[test]
fn a_call_to_a_missing_procedure_fails_to_load() {
    let mut module = Module::new();
    module.add(&caller_of(5), None).unwrap();
    assert!(matches!(module.load(), Err(Error::Invalid(_))));
}

#[test]
fn refused_memory_is_an_error() {
    assert!(matches!(Module::new().load_with_room(1 << 60), Err(Error::Memory(_))));
}

#[cfg(target_os = "linux")]
#[test]
fn loaded_code_is_not_writable() {
    let mut module = load_with(Options::default(), &[constant(1)]);
    module.patch().unwrap();
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let permissions = maps.lines().find_map(|line| {
        let fields: Vec<_> = line.splitn(3, ['-', ' ']).collect();
        let [start, end] = [0, 1].map(|field| usize::from_str_radix(fields[field], 16).unwrap());
        (start..end).contains(&module.address(ProcId(0))).then(|| &fields[2][..3])
    });
    assert_eq!(permissions, Some("r-x"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_listing_has_the_instructions_and_then_the_constants() {
    let module = load_with(Options::default(), &[constant(1), build([], |b, []| b.f64const(0.1))]);
    let listing = module.listing(ProcId(1)).unwrap();
    let words: Vec<_> = listing.lines().map(|line| line.split_whitespace().nth(1).unwrap()).collect();
    assert_eq!(words[..2], [if cfg!(target_arch = "x86_64") { "movsd" } else { "ldr" }, "ret"], "{listing}");
    assert!(listing.ends_with(&format!(".quad {:#x}\n", 0.1_f64.to_bits())), "{listing}");
    assert!(!module.listing(ProcId(0)).unwrap().contains(".quad"));
}
