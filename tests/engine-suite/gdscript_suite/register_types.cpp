// Runs the engine's GDScript test scripts in a build without `tests=yes`, which would compile
// every unit test of the engine and still leave the script suite out of export templates.
//
//     godot --headless --path SCRIPTS --main-loop GDScriptSuite
//
// Each script's output replaces the `.out` file beside it.

#include "register_types.h"

#include "core/io/logger.h"
#include "core/object/class_db.h"
#include "core/os/main_loop.h"

#include "modules/gdscript/tests/gdscript_test_runner.cpp"

class GDScriptSuite : public MainLoop {
	GDCLASS(GDScriptSuite, MainLoop);

	// Only the editor can export, so tests get a script's binary tokens here.
	static Vector<uint8_t> tokenize(const String &p_source, bool p_compress) {
		return GDScriptTokenizerBuffer::parse_code_string(p_source, p_compress ? GDScriptTokenizerBuffer::COMPRESS_ZSTD : GDScriptTokenizerBuffer::COMPRESS_NONE);
	}

protected:
	static void _bind_methods() {
		ClassDB::bind_static_method("GDScriptSuite", D_METHOD("tokenize", "source", "compress"), &GDScriptSuite::tokenize);
	}

public:
	bool process(double p_time) override {
		// After a crash, the last name printed tells which script was running.
		Logger::set_flush_stdout_on_print(true);
		GDScriptTests::GDScriptTestRunner runner(ProjectSettings::get_singleton()->get_resource_path(), false, true);
		OS::get_singleton()->set_exit_code(runner.generate_outputs() ? EXIT_SUCCESS : EXIT_FAILURE);
		return true;
	}
};

void initialize_gdscript_suite_module(ModuleInitializationLevel p_level) {
	if (p_level == MODULE_INITIALIZATION_LEVEL_SCENE) {
		GDREGISTER_CLASS(GDScriptSuite);
	}
}

void uninitialize_gdscript_suite_module(ModuleInitializationLevel p_level) {
}
