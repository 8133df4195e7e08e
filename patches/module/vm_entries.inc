// Included at the end of the VM's file, where `execute` is defined.

template Variant GDScriptFunction::execute<false>(GDScriptInstance *, const Variant **, int, Callable::CallError &, CallState *, GdjitFrame *);
template Variant GDScriptFunction::execute<true>(GDScriptInstance *, const Variant **, int, Callable::CallError &, CallState *, GdjitFrame *);

Variant GDScriptFunction::enter(GDScriptInstance *p_instance, const Variant **p_args, int p_argcount, Callable::CallError &r_err) {
	const int missing = _argument_count - p_argcount;
	const GDScriptJit::Entry entry = likely(missing == 0) ? jit.entry.load(std::memory_order_acquire) : GDScriptJit::entry_with_defaults(this, missing);
	Variant result;
	if (likely(entry && GDScriptJit::call_natively(entry, this, p_instance, p_args, result))) {
		r_err.error = Callable::CallError::CALL_OK;
	} else {
		result = execute<false>(p_instance, p_args, p_argcount, r_err, nullptr, nullptr);
	}
	return result;
}
