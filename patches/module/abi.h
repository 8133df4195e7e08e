// The data that the VM, the compiler and generated code share. Plain C: bindgen reads this file.

#pragma once

#include <stdint.h>

// Values of `GdjitFrame::ip` that name no instruction.
enum GdjitPosition {
	// The function has returned, failed or suspended, and `result` holds its value.
	GDJIT_FINISHED = -1,
};

// All that the VM needs to run an activation that it did not set up itself.
typedef struct GdjitFrame {
	void *function;
	void *instance;
	void *script;
	void *stack;
	void *members;
	// Set each time that the VM adopts the frame.
	void *constants;
	// Uninitialised storage for the returned Variant.
	void *result;
	// The `CallState` of a resumed coroutine.
	void *state;
	// The id of the receiver that a debug build keeps from being freed during the call, or 0.
	uint64_t locked_id;
	int32_t member_count;
	int32_t defarg;
	int32_t ip;
	int32_t line;
	int32_t awaited;
	// Whether the VM comes back after one instruction.
	int32_t single_step;
	// Storage for the engine's `CallLevel`.
	void *level[6];
} GdjitFrame;
