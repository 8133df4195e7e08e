// The pieces of `GDScriptFunction::execute` that belong to the JIT. They use that function's locals.
//
// `execute<false>` is the ordinary VM. `execute<true>` runs the same opcode bodies on a frame that
// someone else owns, for one instruction or until the function's budget is spent.

#pragma once

#define GDJIT_ADOPT_FRAME                                                                                             \
	stack = static_cast<Variant *>(p_frame->stack);                                                                   \
	ip = p_frame->ip;                                                                                                 \
	defarg = p_frame->defarg;                                                                                         \
	alloca_size = sizeof(Variant *) * (FIXED_ADDRESSES_MAX + _instruction_args_size) + sizeof(Variant) * _stack_size; \
	instruction_args = static_cast<Variant **>(alloca(sizeof(Variant *) * _instruction_args_size))

#define GDJIT_END_STEP                     \
	if (ADOPTED && p_frame->single_step) { \
		p_frame->ip = ip;                  \
		return Variant();                  \
	}

#define GDJIT_BACK_EDGE                                              \
	if (ADOPTED && !p_frame->single_step && unlikely(jit.spend())) { \
		p_frame->ip = ip;                                            \
		return Variant();                                            \
	}                                                                \
	if (!ADOPTED && unlikely(jit.spend())) {                         \
		goto gdjit_offer;                                            \
	}

// The back edges share this code. A copy among the opcodes would cost them registers.
#define GDJIT_OFFER_FRAME                                    \
	if (!ADOPTED && unlikely(jit.spend())) {                 \
	gdjit_offer:                                             \
		GdjitFrame frame;                                    \
		frame.function = this;                               \
		frame.instance = p_instance;                         \
		frame.script = script;                               \
		frame.stack = stack;                                 \
		frame.members = variant_addresses[ADDR_TYPE_MEMBER]; \
		frame.result = &retvalue;                            \
		frame.state = p_state;                               \
		frame.member_count = GDJIT_MEMBER_COUNT;             \
		frame.defarg = defarg;                               \
		frame.ip = ip;                                       \
		frame.line = line;                                   \
		frame.locked_id = 0;                                 \
		frame.awaited = false;                               \
		call_level.line = &frame.line;                       \
		GDScriptJit::offer(frame);                           \
		call_level.line = &line;                             \
		line = frame.line;                                   \
		awaited = frame.awaited;                             \
		if (frame.ip == GDJIT_FINISHED) {                    \
			goto gdjit_finished;                             \
		}                                                    \
		ip = frame.ip;                                       \
	}

#ifdef DEBUG_ENABLED
#define GDJIT_MEMBER_COUNT variant_address_limits[ADDR_TYPE_MEMBER]
#else
#define GDJIT_MEMBER_COUNT 0
#endif

// The owner of an adopted frame tears it down.
#define GDJIT_END_ADOPTION                                               \
	gdjit_finished:                                                      \
	if (ADOPTED) {                                                       \
		memnew_placement(p_frame->result, Variant(std::move(retvalue))); \
		p_frame->awaited = awaited;                                      \
		p_frame->ip = GDJIT_FINISHED;                                    \
		return Variant();                                                \
	}
