// Keeps machine code out of the debugger's way.

#include "glue.h"

#include "core/debugger/remote_debugger.h"

// In `core/debugger/script_debugger.cpp`.
extern void (*script_debugger_changed)();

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

void watch_debugger() {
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
