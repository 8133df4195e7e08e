// The functions that the compiler calls. `cxx-bridge/src/ffi.rs` describes them, and defines the
// structures. This file names nothing of the engine, so that Cargo can compile against it.

#pragma once

#include "rust/cxx.h"

#include <array>
#include <cstddef>
#include <cstdint>

namespace gdjit {

struct Builtin;
struct Constant;
struct Fact;
struct FunctionSnapshot;
struct Receiver;
struct Resolution;
enum class Access : uint8_t;
enum class BuiltinKind : uint8_t;

rust::Vec<Fact> layout_facts();
rust::Vec<Fact> helper_addresses();

size_t watch(size_t p_function);
FunctionSnapshot snapshot(size_t p_function);
Constant array_of_constants(size_t p_function, rust::Slice<const uint32_t> p_constants);
Constant convert_constant(size_t p_function, uint32_t p_constant, uint32_t p_type);
Builtin find_builtin(BuiltinKind p_kind, uint32_t p_subject, rust::Str p_name, rust::Slice<const uint32_t> p_types);
Receiver identify(size_t p_variant);
Resolution resolve(size_t p_function, Access p_access, size_t p_variant, uint32_t p_name);
size_t member_address(size_t p_variant, uint32_t p_index);
size_t element_address(size_t p_array, size_t p_index);

void set_budget(size_t p_function, int32_t p_budget);
void set_call_entry(size_t p_function, int32_t p_missing, size_t p_code);
void set_frame_entry(size_t p_function, int32_t p_ip, bool p_has_instance, size_t p_code);
uint64_t entry_count(size_t p_function);

void run_frame(size_t p_frame, bool p_single_step);
void fail_unawaited(size_t p_frame, size_t p_state);
void link_frame(size_t p_frame);
void destroy_frame(size_t p_frame);
uint32_t variant_tag(size_t p_variant);
void init_variant(size_t p_variant, uint32_t p_type);
void copy_variant(size_t p_variant, uint32_t p_type, rust::Slice<const uint8_t> p_bytes, bool p_pooled);
void destroy_variant(size_t p_variant);
std::array<uint64_t, 4> build_value(size_t p_builder, size_t p_parts, size_t p_variant);
void move_variant(size_t p_to, size_t p_from);
int32_t call_depth();
void set_call_depth(int32_t p_depth);
bool allows_native_frames();
bool code_is_idle();
void poll_debugger();

} // namespace gdjit
