// Included at the end of the VM's file, where `execute` is defined.

template Variant GDScriptFunction::execute<true>(GDScriptInstance *, const Variant **, int, Callable::CallError &, CallState *, GdjitFrame *);

static _FORCE_INLINE_ Variant call_compiled(GDScriptJit::Entry p_entry, GDScriptFunction *p_function, GDScriptInstance *p_instance, const Variant **p_args, int p_argcount, Callable::CallError &r_err) {
	Variant result;
	if (GDScriptJit::call_natively(p_entry, p_function, p_instance, p_args, result)) {
		r_err.error = Callable::CallError::CALL_OK;
	} else {
		result = p_function->execute<false>(p_instance, p_args, p_argcount, r_err, nullptr, nullptr);
	}
	return result;
}

Variant GDScriptFunction::call(GDScriptInstance *p_instance, const Variant **p_args, int p_argcount, Callable::CallError &r_err, CallState *p_state) {
	GDScriptJit::Entry entry = nullptr;
	if (likely(!p_state && p_argcount == _argument_count)) {
		entry = jit.entry.load(std::memory_order_acquire);
	} else if (!p_state && p_argcount < _argument_count) {
		entry = GDScriptJit::entry_with_defaults(this, _argument_count - p_argcount);
	}
	if (entry) {
		return call_compiled(entry, this, p_instance, p_args, p_argcount, r_err);
	}
	return execute<false>(p_instance, p_args, p_argcount, r_err, p_state, nullptr);
}
