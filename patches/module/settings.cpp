// Collects the switches that only the engine knows, and starts the compiler with them.

#include "glue.h"

#include "core/config/project_settings.h"
#include "core/os/os.h"

namespace GDScriptJit {

// Read before `main`, since the engine moves into the project's folder.
static const rust::String launch_folder = gdjit::current_folder();

// Stock Godot keeps settings that it does not know, and ignores them.
static void define(const PropertyInfo &p_setting, const Variant &p_default, rust::Vec<gdjit::Setting> &r_settings) {
	const Variant value = GLOBAL_DEF_RST(p_setting, p_default);
	for (const Variant &element : value.is_array() ? Array(value) : Array{ value }) {
		r_settings.push_back(gdjit::Setting{ describe(p_setting.name), describe(element.operator String()) });
	}
}

gdjit::Startup start_compiler() {
	rust::Vec<gdjit::Setting> settings;
	define(PropertyInfo(Variant::STRING, "gdscript/jit/mode", PROPERTY_HINT_ENUM, "auto,on,off"), "auto", settings);
	define(PropertyInfo(Variant::PACKED_STRING_ARRAY, "gdscript/jit/exclude"), PackedStringArray(), settings);
	define(PropertyInfo(Variant::INT, "gdscript/jit/code_mib", PROPERTY_HINT_RANGE, "1,1024,1,or_greater,suffix:MiB"), 64, settings);

	rust::Vec<rust::String> arguments;
	for (const String &argument : OS::get_singleton()->get_cmdline_args()) {
		arguments.push_back(describe(argument));
	}
	return gdjit::start(launch_folder, std::move(arguments), std::move(settings));
}

} // namespace GDScriptJit
