// Everything that the engine's own files call.

#pragma once

#include "abi.h"

#include <atomic>

class GDScript;
class GDScriptCodeGenerator;
class GDScriptFunction;
class GDScriptInstance;
class Variant;

namespace GDScriptJit {

struct Notes;
struct Shortcuts;

// Runs a whole call in machine code. Returns 0, having done nothing, if the VM must take the call.
using Entry = int64_t (*)(GDScriptInstance *p_instance, const Variant **p_args, Variant *r_result, int64_t p_depth);

// Threads race on the counters; a lost update only delays a decision.
// What every call reads comes last, to share a cache line with the function's own fields of that kind.
struct FunctionState {
	Notes *notes = nullptr;
	// For calls that leave arguments to their defaults, and for frames.
	std::atomic<Shortcuts *> shortcuts{ nullptr };
	std::atomic<uint64_t> entry_count{ 0 };
	// For calls that give every argument.
	std::atomic<Entry> entry{ nullptr };
	// Calls and back edges left until the VM offers its frame to the JIT.
	std::atomic<int32_t> budget{ INT32_MAX };
	// Whether the compiler has to hear of the function's deletion.
	std::atomic<bool> known{ false };

	bool may_have_entry(int p_missing_arguments) const {
		return p_missing_arguments == 0 ? entry.load(std::memory_order_relaxed) != nullptr : p_missing_arguments > 0 && shortcuts.load(std::memory_order_relaxed);
	}

	bool spend() {
		const int32_t left = budget.load(std::memory_order_relaxed);
		if (left <= 0) {
			return true;
		}
		budget.store(left - 1, std::memory_order_relaxed);
		return false;
	}
};

struct ScriptState {
	// The script cache keeps it alive.
	std::atomic<bool> cached{ false };
	// A live object has lost an instance of this script.
	std::atomic<bool> swapped{ false };
};

inline thread_local int call_depth = 0;

void start();
void frame_ended();
void finish();

void debugger_changed();

GDScriptCodeGenerator *make_generator();
void script_reloading(GDScript *p_script);
void script_uncached(GDScript *p_script);
void script_changed(GDScript *p_script);
void function_deleted(GDScriptFunction *p_function);
void instance_deleted(GDScriptInstance *p_instance);

// Lets the JIT run an activation of the VM. It comes back finished, or at the instruction to go on from.
void offer(GdjitFrame &p_frame);
Entry entry_with_defaults(const GDScriptFunction *p_function, int p_missing);
bool call_natively(Entry p_entry, GDScriptFunction *p_function, GDScriptInstance *p_instance, const Variant **p_args, Variant &r_result);

} // namespace GDScriptJit
