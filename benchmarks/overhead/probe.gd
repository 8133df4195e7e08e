## What the programs share. Each prints its figures as one line of JSON.


static func actor_paths() -> Array:
	return range(OS.get_cmdline_user_args()[0].to_int()).map(func(number): return "res://actors/%d.gd" % number)


static func resident_kib(field := "RssAnon") -> int:
	var status := FileAccess.open("/proc/self/status", FileAccess.READ)
	var line := ""
	while not line.begins_with(field):
		line = status.get_line()
	return line.to_int()
