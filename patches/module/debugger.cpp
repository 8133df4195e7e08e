// Keeps machine code out of the debugger's way, and shows it in monitors and crash backtraces.

#include "glue.h"

#include "core/debugger/remote_debugger.h"
#include "main/performance.h"

// In `core/debugger/script_debugger.cpp`.
extern void (*script_debugger_changed)();
#ifdef LINUXBSD_ENABLED
// In `platform/linuxbsd/crash_handler_linuxbsd.cpp`.
extern void (*name_generated_code)(const void *p_address, char *r_name, size_t p_size);
#endif

namespace GDScriptJit {

void debugger_changed() {
	if (!EngineDebugger::is_active()) {
		return;
	}
	rust::Vec<gdjit::Fact> breakpoints;
	for (const KeyValue<int, HashSet<StringName>> &line : EngineDebugger::get_script_debugger()->get_breakpoints()) {
		for (const StringName &source : line.value) {
			breakpoints.push_back(gdjit::Fact{ describe(source.operator String()), line.key });
		}
	}
	gdjit::debugger_changed(std::move(breakpoints));
}

template <uint64_t gdjit::Monitors::*FIELD>
static uint64_t read_monitor() {
	return gdjit::monitors().*FIELD;
}

static void add_monitor(const String &p_name, uint64_t (*p_read)(), Performance::MonitorType p_type) {
	const StringName id = "GDScript JIT/" + p_name;
	if (!Performance::get_singleton()->has_custom_monitor(id)) {
		Performance::get_singleton()->add_custom_monitor(id, callable_mp_static(p_read), {}, p_type);
	}
}

void watch_debugger() {
	// A script can list the monitors, so they are there in every mode.
	if (EngineDebugger::is_active()) {
		add_monitor("Code Memory", &read_monitor<&gdjit::Monitors::code_bytes>, Performance::MONITOR_TYPE_MEMORY);
		add_monitor("Compiled Functions", &read_monitor<&gdjit::Monitors::compiled>, Performance::MONITOR_TYPE_QUANTITY);
		add_monitor("Exits", &read_monitor<&gdjit::Monitors::exits>, Performance::MONITOR_TYPE_QUANTITY);
	}
#ifdef LINUXBSD_ENABLED
	name_generated_code = [](const void *p_address, char *r_name, size_t p_size) {
		if (rust::String name = gdjit::name_of_code(address_of(p_address)); !name.empty()) {
			snprintf(r_name, p_size, "%s", name.c_str());
		}
	};
#endif
	script_debugger_changed = &debugger_changed;
	// The command line can have set breakpoints already.
	debugger_changed();
}

int64_t debugger_is_quiet() {
	RemoteDebugger *remote = dynamic_cast<RemoteDebugger *>(EngineDebugger::get_singleton());
	if (!remote) {
		return true;
	}
	// As a poll would, but without acting on any message.
	remote->flush_output();
	remote->_poll_messages();
	return !remote->_has_messages();
}

} // namespace GDScriptJit

namespace gdjit {

void poll_debugger() {
	EngineDebugger::get_singleton()->poll_events(false);
}

} // namespace gdjit
