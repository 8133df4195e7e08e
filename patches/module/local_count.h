// Reference counts that the main thread can change without an atomic operation.
//
// The main thread may claim a count, which sets LOCAL in it. No other thread changes a count with that bit.
// One that needs to takes the count back for good: it pauses local changes, has the kernel order the main
// thread's accesses, and waits for a change that is under way. That pairs with the main thread's plain store
// of `busy` before it reads `paused`, so one of the two always sees the other.

#pragma once

#include "core/templates/safe_refcount.h"

#if defined(LINUXBSD_ENABLED) && defined(__linux__) && !defined(TSAN_ENABLED)
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <mutex>
#include <thread>
#define GDJIT_HAS_BARRIER
#endif

namespace LocalCount {

constexpr uint32_t LOCAL = 1u << 31;
constexpr uint32_t TAKEN_BACK = 1u << 30;
constexpr uint32_t COUNT = TAKEN_BACK - 1;

inline thread_local bool is_owner = false;
inline std::atomic<bool> busy{ false };
inline std::atomic<bool> paused{ false };
// Taking a count back costs microseconds. After this many, local changes stay paused and LOCAL means nothing.
inline std::atomic<int> takings_left{ 1000 };

// Lets the calling thread claim counts. The fast path that makes the engine heed the flags calls this.
inline bool start() {
#ifdef GDJIT_HAS_BARRIER
	is_owner = syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
#endif
	return is_owner;
}

_FORCE_INLINE_ std::atomic<uint32_t> &word_of(SafeRefCount &r_count) {
	static_assert(std::is_standard_layout_v<SafeRefCount> && sizeof(SafeRefCount) == sizeof(std::atomic<uint32_t>));
	return reinterpret_cast<std::atomic<uint32_t> &>(r_count);
}

_FORCE_INLINE_ uint32_t get(const SafeRefCount &p_count) {
	return p_count.get() & COUNT;
}

_NO_INLINE_ inline void take_back(std::atomic<uint32_t> &r_word) {
#ifdef GDJIT_HAS_BARRIER
	static std::mutex mutex;
	const std::lock_guard<std::mutex> lock(mutex);
	if (takings_left == 0) {
		return;
	}
	paused = true;
	CRASH_COND(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0);
	while (busy) {
		std::this_thread::yield();
	}
	for (uint32_t seen = r_word; (seen & LOCAL) && !r_word.compare_exchange_weak(seen, seen ^ LOCAL ^ TAKEN_BACK);) {
	}
	paused = --takings_left == 0;
#endif
}

// Adds `p_step` to a count from `p_least` to `p_most`, and returns the old count. Returns 0 for any other count.
_FORCE_INLINE_ uint32_t add(SafeRefCount &r_count, int p_step, bool p_claim = false, uint32_t p_least = 1, uint32_t p_most = COUNT) {
	std::atomic<uint32_t> &word = word_of(r_count);
	const auto is_allowed = [&](uint32_t p_word) { return (p_word & COUNT) >= p_least && (p_word & COUNT) <= p_most; };
	// A count that ends has no flags.
	const auto next = [&](uint32_t p_word) { return p_step < 0 && (p_word & COUNT) == 1 ? 0 : p_word + p_step; };
	uint32_t seen = word.load(std::memory_order_acquire);
	if ((seen & LOCAL) && is_owner) {
		busy.store(true, std::memory_order_relaxed);
		std::atomic_signal_fence(std::memory_order_seq_cst);
		const bool may_change = !paused.load(std::memory_order_acquire);
		seen = word.load(std::memory_order_relaxed);
		const bool changes = may_change && (seen & LOCAL) && is_allowed(seen);
		if (likely(changes)) {
			word.store(next(seen), std::memory_order_relaxed);
		}
		busy.store(false, std::memory_order_release);
		if (likely(changes)) {
			return seen & COUNT;
		}
	}
	while (is_allowed(seen)) {
		if (unlikely((seen & LOCAL) && !is_owner && takings_left > 0)) {
			take_back(word);
			seen = word.load(std::memory_order_acquire);
		} else if (word.compare_exchange_weak(seen, next(seen) | (p_claim && is_owner && !(seen & TAKEN_BACK) ? LOCAL : 0), std::memory_order_acq_rel)) {
			return seen & COUNT;
		}
	}
	return 0;
}

_FORCE_INLINE_ void claim(SafeRefCount &r_count) {
	if (is_owner && r_count.get() <= COUNT) {
		add(r_count, 0, true);
	}
}

// Claims a count that no other thread can reach yet.
_FORCE_INLINE_ void claim_new(SafeRefCount &r_count) {
	word_of(r_count).store(r_count.get() | (is_owner ? LOCAL : 0), std::memory_order_relaxed);
}

} // namespace LocalCount
