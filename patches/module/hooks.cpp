#include "hooks.h"

#include "code_generator.h"
#include "glue.h"

#include "../gdscript_cache.h"

namespace GDScriptJit {

// Resumed coroutines keep their call levels while their callers resume, so levels can outnumber frames.
constexpr int MAX_EXTRA_LEVELS = 64;
// Room for the frames that one piece of machine code inlines.
constexpr int MAX_INLINED_FRAMES = 16;

// A few entries into a function's code, by key. The compiler's lock serialises changes, and a key never changes.
struct Shortcuts {
	static constexpr int CAPACITY = 8;
	std::atomic<int32_t> keys[CAPACITY] = {};
	std::atomic<size_t> code[CAPACITY] = {};
};

static int32_t call_key(int32_t p_missing) {
	return -p_missing;
}

static int32_t frame_key(int32_t p_ip, bool p_has_instance) {
	return 1 + 2 * p_ip + p_has_instance;
}

static size_t find_shortcut(const GDScriptFunction *p_function, int32_t p_key) {
	const Shortcuts *shortcuts = p_function->jit.shortcuts.load(std::memory_order_acquire);
	for (int i = 0; shortcuts && i < Shortcuts::CAPACITY; i++) {
		if (shortcuts->keys[i].load(std::memory_order_relaxed) == p_key) {
			return shortcuts->code[i].load(std::memory_order_acquire);
		}
	}
	return 0;
}

static void set_shortcut(GDScriptFunction *p_function, int32_t p_key, size_t p_code) {
	if (!p_function->jit.shortcuts) {
		p_function->jit.shortcuts = memnew(Shortcuts);
	}
	Shortcuts &shortcuts = *p_function->jit.shortcuts;
	for (int i = 0; i < Shortcuts::CAPACITY; i++) {
		if (shortcuts.keys[i] == p_key || shortcuts.keys[i] == 0) {
			shortcuts.keys[i] = p_key;
			shortcuts.code[i] = p_code;
			return;
		}
	}
}

static bool running = false;
// Methods, each with the assumption that ends when a script names it.
static LocalVector<Pair<StringName, int64_t>> watched_names;
static Mutex parking_mutex;
static LocalVector<Ref<GDScript>> parked_scripts;

static thread_local bool on_game_thread = false;
static thread_local int visits = 0;
// The other threads that have a visit under way.
static std::atomic<int> visitors{ 0 };
// How often the game's thread has set out to free code.
static std::atomic<uint64_t> sweeps{ 0 };

// Marks the time in which this thread may run machine code, during which none is freed.
struct Visit {
	_FORCE_INLINE_ Visit() {
		if (visits++ == 0 && unlikely(!on_game_thread)) {
			visitors++;
		}
	}

	_FORCE_INLINE_ ~Visit() {
		if (--visits == 0 && unlikely(!on_game_thread)) {
			visitors--;
		}
	}

	// Whether an entry that was read just before the visit can have been freed.
	_FORCE_INLINE_ bool follows_sweep() const {
		static thread_local uint64_t sweeps_seen = 0;
		if (likely(on_game_thread)) {
			return false;
		}
		const uint64_t now = sweeps;
		return std::exchange(sweeps_seen, now) != now;
	}
};

void start() {
	if (running) {
		return;
	}
	GDScriptLanguage *language = GDScriptLanguage::get_singleton();
	const int max_levels = language->track_call_stack ? int(language->_debug_max_call_stack) - MAX_EXTRA_LEVELS : INT32_MAX;
	depth_limit = MIN(max_levels, GDScriptFunction::MAX_CALL_DEPTH) - MAX_INLINED_FRAMES;

	// Never destroyed: the destructor is a hook.
	alignas(GDScriptInstance) static uint8_t sample[sizeof(GDScriptInstance)];
	instance_vtable = *reinterpret_cast<const void **>(memnew_placement(sample, GDScriptInstance));

	const gdjit::Startup startup = start_compiler();
	if (!startup.error.empty()) {
		ERR_PRINT(String::utf8(startup.error.data(), startup.error.size()));
		fflush(nullptr);
		_Exit(EXIT_FAILURE);
	}
	running = startup.enabled;
	first_budget = startup.first_budget;
	on_game_thread = true;
	watched_names.clear();
	for (const gdjit::Fact &name : startup.watched_names) {
		watched_names.push_back({ String::utf8(name.name.data(), name.name.size()), name.value });
	}
	watch_debugger();
}

void frame_ended() {
	gdjit::frame_ended();
	if (visits > 0 || visitors > 0) {
		return;
	}
	// Released after the lock, since a script's destructor can run other scripts.
	LocalVector<Ref<GDScript>> unused;
	MutexLock lock(parking_mutex);
	SWAP(unused, parked_scripts);
}

void finish() {
	const rust::String error = gdjit::finish();
	if (!error.empty()) {
		ERR_PRINT(String::utf8(error.data(), error.size()));
	}
	running = false;
	parked_scripts.reset();
	watched_names.reset();
}

GDScriptCodeGenerator *make_generator() {
	if (running) {
		return memnew(GDScriptJitCodeGenerator);
	}
	return memnew(GDScriptByteCodeGenerator);
}

template <typename T>
static void drop_assumptions_about(const T &p_name) {
	for (const Pair<StringName, int64_t> &watched : watched_names) {
		if (watched.first == p_name) {
			gdjit::drop_assumption(watched.second);
		}
	}
}

void name_used(const StringName &p_name) {
	drop_assumptions_about(p_name);
}

void name_used(const String &p_name) {
	drop_assumptions_about(p_name);
}

static void forget_caching(GDScript *p_script) {
	p_script->jit.cached = false;
	gdjit::script_changed(address_of(p_script));
	for (const KeyValue<StringName, Ref<GDScript>> &inner : p_script->subclasses) {
		forget_caching(inner.value.ptr());
	}
}

// Goes from the outside in, since a class that a reload has dropped can outlive the one that its `_owner` points to.
static void share_caching(GDScript *p_script) {
	for (const KeyValue<StringName, Ref<GDScript>> &inner : p_script->subclasses) {
		inner.value->jit.cached = p_script->jit.cached.load();
		share_caching(inner.value.ptr());
	}
}

void script_reloading(GDScript *p_script) {
	// The inner classes that the new source keeps are marked again when it is compiled.
	forget_caching(p_script);
	if (running) {
		p_script->jit.cached = GDScriptCache::get_cached_script(p_script->path.is_empty() ? p_script->get_path() : p_script->path) == p_script;
	}
}

void script_uncached(GDScript *p_script) {
	if (!p_script || !p_script->jit.cached) {
		return;
	}
	forget_caching(p_script);
	// Native frames that are running have counted on the cache. Other threads cannot tell whether the game's has any.
	if (visits > 0 || visitors > 0 || !on_game_thread) {
		MutexLock lock(parking_mutex);
		parked_scripts.push_back(Ref<GDScript>(p_script));
	}
}

void script_changed(GDScript *p_script) {
	share_caching(p_script);
	gdjit::script_changed(address_of(p_script));
}

void function_deleted(GDScriptFunction *p_function) {
	if (p_function->jit.known) {
		gdjit::function_deleted(address_of(p_function));
	}
	if (Shortcuts *shortcuts = p_function->jit.shortcuts) {
		memdelete(shortcuts);
	}
	if (p_function->jit.notes) {
		memdelete(p_function->jit.notes);
	}
}

void instance_deleted(GDScriptInstance *p_instance) {
	GDScript *script = p_instance->script.ptr();
	if (!script || !p_instance->owner) {
		return;
	}
	// A dying object has dropped its class by now.
	if (p_instance->owner->_gdtype_ptr && !script->jit.swapped.exchange(true)) {
		gdjit::script_changed(address_of(script));
	}
}

static _FORCE_INLINE_ bool allows_native_frames(int p_depth) {
	return p_depth < depth_limit && int(GDScriptLanguage::_call_stack_size) - p_depth < MAX_EXTRA_LEVELS && !debugger_follows_lines();
}

static _FORCE_INLINE_ void count_entry(GDScriptFunction *p_function) {
	std::atomic<uint64_t> &count = p_function->jit.entry_count;
	count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

// Native frames hold no reference to their scripts, so one that the cache does not hold gets them here.
// The outermost class of the function stands for the other classes of its file, which the code may call.
struct ScriptHold {
	Ref<GDScript> scripts[3];

	_FORCE_INLINE_ ScriptHold(const GDScriptFunction *p_function, const GDScriptInstance *p_instance) {
		if (unlikely(!p_function->_script->jit.cached.load(std::memory_order_relaxed))) {
			scripts[0] = Ref<GDScript>(p_function->_script);
			if (p_function->_script->_owner) {
				scripts[2] = Ref<GDScript>(ObjectDB::get_instance<GDScript>(p_function->jit.notes->root_script));
			}
		}
		if (unlikely(p_instance && !p_instance->script->jit.cached.load(std::memory_order_relaxed))) {
			scripts[1] = p_instance->script;
		}
	}
};

void offer(GdjitFrame &p_frame) {
	GDScriptFunction *function = static_cast<GDScriptFunction *>(p_frame.function);
	if (!function->jit.notes) {
		function->jit.budget = INT32_MAX;
		return;
	}
	const ScriptHold hold(function, nullptr);
	const Visit visit;
	const int depth = call_depth;
	using FrameEntry = int64_t (*)(GdjitFrame * p_frame, int64_t p_depth);
	const FrameEntry entry = reinterpret_cast<FrameEntry>(find_shortcut(function, frame_key(p_frame.ip, p_frame.instance)));
	bool ran = false;
	if (entry && allows_native_frames(depth)) {
		count_entry(function);
		ran = entry(&p_frame, depth);
	}
	if (p_frame.ip != GDJIT_FINISHED) {
		call_depth = depth;
		gdjit::offer(address_of(&p_frame), ran);
	}
	call_depth = depth;
}

Entry entry_with_defaults(const GDScriptFunction *p_function, int p_missing) {
	return reinterpret_cast<Entry>(find_shortcut(p_function, call_key(p_missing)));
}

bool call_natively(Entry p_entry, GDScriptFunction *p_function, GDScriptInstance *p_instance, const Variant **p_args, Variant &r_result) {
	const int depth = call_depth;
	const Visit visit;
	if (unlikely(!allows_native_frames(depth + 1)) || visit.follows_sweep()) {
		return false;
	}
	const ScriptHold hold(p_function, p_instance);
	count_entry(p_function);
	const bool ran = p_entry(p_instance, p_args, &r_result, depth + 1);
	call_depth = depth;
	return ran;
}

// The linker meets the Rust library after this module, and takes no further object from the module then.
[[gnu::used]] static const void *const called_from_rust[] = {
	reinterpret_cast<const void *>(&gdjit::layout_facts),
	reinterpret_cast<const void *>(&gdjit::helper_addresses),
	reinterpret_cast<const void *>(&gdjit::snapshot),
	reinterpret_cast<const void *>(&gdjit::find_builtin),
	reinterpret_cast<const void *>(&gdjit::resolve),
};

} // namespace GDScriptJit

namespace gdjit {

using GDScriptJit::at;

void set_budget(size_t p_function, int32_t p_budget) {
	at<GDScriptFunction>(p_function)->jit.budget.store(p_budget, std::memory_order_relaxed);
}

void set_call_entry(size_t p_function, int32_t p_missing, size_t p_code) {
	if (p_missing == 0) {
		at<GDScriptFunction>(p_function)->jit.entry = reinterpret_cast<GDScriptJit::Entry>(p_code);
	} else {
		GDScriptJit::set_shortcut(at<GDScriptFunction>(p_function), GDScriptJit::call_key(p_missing), p_code);
	}
}

void set_frame_entry(size_t p_function, int32_t p_ip, bool p_has_instance, size_t p_code) {
	GDScriptJit::set_shortcut(at<GDScriptFunction>(p_function), GDScriptJit::frame_key(p_ip, p_has_instance), p_code);
}

uint64_t entry_count(size_t p_function) {
	return at<GDScriptFunction>(p_function)->jit.entry_count;
}

int32_t call_depth() {
	return GDScriptJit::call_depth;
}

void set_call_depth(int32_t p_depth) {
	GDScriptJit::call_depth = p_depth;
}

bool code_is_idle() {
	if (GDScriptJit::visits > 0 || GDScriptJit::visitors > 0) {
		return false;
	}
	// A thread that comes now is either counted below, or sees the sweep.
	GDScriptJit::sweeps++;
	return GDScriptJit::visitors == 0;
}

bool allows_native_frames() {
	return GDScriptJit::allows_native_frames(GDScriptJit::call_depth);
}

} // namespace gdjit
