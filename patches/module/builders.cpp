// Makes the values that machine code keeps in parts: where it needs them whole, and when it leaves.
// `unbuilt/mod.rs` lists each kind's parts. A builder gets raw memory, and only borrows the parts.

#include "glue.h"

#include "../gdscript_lambda_callable.h"

#include <charconv>

namespace GDScriptJit {

static int64_t int_in(const Variant *p_part) {
	return *VariantInternal::get_int(p_part);
}

// No `_init` runs.
static void build_object(Variant *r_value, const Variant **p_parts, int64_t p_count) {
	new_object(r_value, at<GDScript>(int_in(p_parts[p_count - 1])), call_depth);
	Vector<Variant> &members = instance_of(*VariantInternal::get_object(r_value))->members;
	for (int64_t i = 0; i < MIN(p_count - 1, members.size()); i++) {
		members.write[i] = *p_parts[i];
	}
}

static void build_array(Variant *r_value, const Variant **p_parts, int64_t p_count) {
	const Variant no_script;
	const int64_t type = int_in(p_parts[p_count - 1]);
	Variant *elements = new_array(r_value, p_count - 1, type, nullptr, type == Variant::NIL ? nullptr : &no_script);
	for (int64_t i = 0; i < p_count - 1; i++) {
		elements[i] = *p_parts[i];
	}
}

static void build_range(Variant *r_value, const Variant **p_parts, int64_t p_count) {
	const int64_t first = int_in(p_parts[0]);
	const int64_t step = int_in(p_parts[1]);
	const int64_t size = int_in(p_parts[2]);
	Variant *elements = new_array(r_value, size, Variant::NIL, nullptr, nullptr);
	for (int64_t i = 0; i < size; i++) {
		elements[i].type = Variant::INT;
		elements[i]._data._int = first + i * step;
	}
}

static void build_dictionary(Variant *r_value, const Variant **p_parts, int64_t p_count) {
	VariantInternal::initialize(memnew_placement(r_value, Variant), Variant::DICTIONARY);
	Dictionary &dictionary = *VariantInternal::get_dictionary(r_value);
	claim_container(r_value);
	dictionary.reserve(p_count / 2);
	for (int64_t i = 0; i < p_count - 1; i += 2) {
		*dictionary_insert(reinterpret_cast<DictionaryShape *>(dictionary._p), p_parts[i]) = *p_parts[i + 1];
	}
}

void build_lambda(Variant *r_value, const Variant **p_parts, int64_t p_count) {
	GDScriptFunction *function = at<GDScriptFunction>(int_in(p_parts[p_count - 1]));
	const Variant *owner = p_parts[p_count - 2];
	Vector<Variant> captures;
	captures.resize(p_count - 2);
	std::transform(p_parts, p_parts + p_count - 2, captures.ptrw(), [](const Variant *p_part) { return *p_part; });

	// Giving the lambda its captures afterwards saves a count.
	const auto finish = [&](auto *p_lambda) {
		p_lambda->captures = std::move(captures);
		memnew_placement(r_value, Variant)->type = Variant::CALLABLE;
		memnew_placement(r_value->_data._mem, Callable(p_lambda));
	};
	if (owner->get_type() == Variant::INT) {
		finish(memnew(GDScriptLambdaCallable(Ref<GDScript>(at<GDScript>(int_in(owner))), function, {})));
	} else if (owner->is_ref_counted()) {
		finish(memnew(GDScriptLambdaSelfCallable(Ref<RefCounted>(static_cast<RefCounted *>(owner->_get_obj().obj)), function, {})));
	} else {
		finish(memnew(GDScriptLambdaSelfCallable(owner->_get_obj().obj, function, {})));
	}
}

// Gives each piece of a text to `p_take`, as a span of characters or of digits.
template <typename F>
static _FORCE_INLINE_ void read_pieces(const Variant **p_parts, int64_t p_count, F p_take) {
	for (int64_t i = 0; i < p_count - 1; i++) {
		if (p_parts[i]->is_string()) {
			p_take(text_of(*p_parts[i]));
		} else if (p_parts[i]->get_type() == Variant::VECTOR3I) {
			const Vector3i &span = *VariantInternal::get_vector3i(p_parts[i]);
			p_take(Span<char32_t>(at<char32_t>(uint32_t(span.x) | uint64_t(span.y) << 32), span.z));
		} else {
			char digits[20];
			p_take(Span<char>(digits, std::to_chars(digits, std::end(digits), int_in(p_parts[i])).ptr - digits));
		}
	}
}

// Calls `p_reserve` with the text's length, unless that is 0, and writes the text where it says, if anywhere.
template <typename F>
static _FORCE_INLINE_ void write_text(const Variant **p_parts, int64_t p_count, F p_reserve) {
	int64_t length = 0;
	read_pieces(p_parts, p_count, [&](auto p_piece) { length += p_piece.size(); });
	if (char32_t *end = length ? p_reserve(length) : nullptr) {
		read_pieces(p_parts, p_count, [&](auto p_piece) { end = std::copy(p_piece.begin(), p_piece.end(), end); });
		*end = 0;
	}
}

// No piece may borrow the string's buffer.
static void append_text(Variant *p_string, const Variant **p_parts, int64_t p_count) {
	String &string = *VariantInternal::get_string(p_string);
	write_text(p_parts, p_count, [&](int64_t p_length) {
		const int64_t start = string.length();
		CRASH_COND(string.resize_uninitialized(start + p_length + 1));
		return string.ptrw() + start;
	});
}

static void build_text(Variant *r_value, const Variant **p_parts, int64_t p_count) {
	VariantInternal::init_string(memnew_placement(r_value, Variant));
	append_text(r_value, p_parts, p_count);
}

// Lays a text out in scratch space, as a buffer that may be read but not kept. Returns -1 if it does not fit.
static int64_t show_text(uint8_t *r_space, const Variant **p_parts, int64_t p_count, int64_t p_bytes) {
	using Buffer = CowData<char32_t>;
	int64_t shown = 0;
	write_text(p_parts, p_count, [&](int64_t p_length) -> char32_t * {
		if (Buffer::DATA_OFFSET + (p_length + 1) * sizeof(char32_t) > uint64_t(p_bytes)) {
			shown = -1;
			return nullptr;
		}
		*reinterpret_cast<Buffer::USize *>(r_space + Buffer::SIZE_OFFSET) = p_length + 1;
		shown = address_of(r_space + Buffer::DATA_OFFSET);
		return at<char32_t>(shown);
	});
	return shown;
}

void add_builders(rust::Vec<gdjit::Fact> &r_facts) {
	GDJIT_ADD_HELPER(r_facts, build_object);
	GDJIT_ADD_HELPER(r_facts, build_array);
	GDJIT_ADD_HELPER(r_facts, build_range);
	GDJIT_ADD_HELPER(r_facts, build_dictionary);
	GDJIT_ADD_HELPER(r_facts, build_lambda);
	GDJIT_ADD_HELPER(r_facts, build_text);
	GDJIT_ADD_HELPER(r_facts, append_text);
	GDJIT_ADD_HELPER(r_facts, show_text);
}

} // namespace GDScriptJit

namespace gdjit {

using namespace GDScriptJit;

std::array<uint64_t, 4> build_value(size_t p_builder, size_t p_parts, size_t p_variant) {
	Variant *value = at<Variant>(p_variant);
	LocalVector<const Variant *> parts;
	for (const Variant *part = at<Variant>(p_parts); part != value; part++) {
		parts.push_back(part);
	}
	at<decltype(build_lambda)>(p_builder)(value, parts.ptr(), parts.size());

	std::array<uint64_t, 4> words = {};
	memcpy(words.data(), value->_data._mem, 2 * sizeof(uint64_t));
	if (value->get_type() == Variant::OBJECT) {
		const GDScriptInstance *instance = instance_of(value->_get_obj().obj);
		words[2] = address_of(instance);
		words[3] = address_of(instance->members.ptr());
	}
	return words;
}

} // namespace gdjit
