// Changes of reference counts. Where the fast paths are in, the main thread claims the counts that it uses.

#pragma once

#include "core/templates/safe_refcount.h"

#if __has_include("core/templates/local_count.h")
#include "core/templates/local_count.h"
#define GDJIT_LOCAL_COUNTS
#endif

namespace GDScriptJit {

#ifdef GDJIT_LOCAL_COUNTS
_FORCE_INLINE_ void count_up(SafeRefCount &r_count, bool p_claim) {
	LocalCount::add(r_count, 1, p_claim);
}

_FORCE_INLINE_ bool count_down_unless_last(SafeRefCount &r_count) {
	return LocalCount::add(r_count, -1, false, 2);
}

_FORCE_INLINE_ void claim(SafeRefCount &r_count) {
	if (LocalCount::is_owner && r_count.get() <= LocalCount::COUNT) {
		LocalCount::add(r_count, 0, true);
	}
}

using LocalCount::claim_new;
#else
_FORCE_INLINE_ void count_up(SafeRefCount &r_count, bool) {
	r_count.count.increment();
}

_FORCE_INLINE_ bool count_down_unless_last(SafeRefCount &r_count) {
	uint32_t seen = r_count.get();
	return seen > 1 && r_count.count.value.compare_exchange_strong(seen, seen - 1, std::memory_order_acq_rel);
}

_FORCE_INLINE_ void claim(SafeRefCount &) {}
_FORCE_INLINE_ void claim_new(SafeRefCount &) {}
#endif

} // namespace GDScriptJit
