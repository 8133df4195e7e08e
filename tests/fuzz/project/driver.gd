## Runs the programs named after `--`, with a marker before and after each.
extends SceneTree

const T = preload("probe.gd")


func _init() -> void:
	for path in OS.get_cmdline_user_args():
		print("@@begin")
		var program: GDScript = load(path)
		if program and program.can_instantiate():
			var before := Performance.get_monitor(Performance.OBJECT_COUNT)
			var bytes_before := OS.get_static_memory_usage()
			program.main()
			T.finish(program.get_script_constant_map().get("S"))
			print("objects left: ", Performance.get_monitor(Performance.OBJECT_COUNT) - before)
			print("@@bytes ", OS.get_static_memory_usage() - bytes_before)
		print("@@end")
	quit()
