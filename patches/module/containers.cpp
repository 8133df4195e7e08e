// Helpers of generated code for arrays, dictionaries and strings.

#include "glue.h"

namespace GDScriptJit {

template <typename T>
static void make_room_in(Vector<T> &r_elements, int64_t p_extra) {
	CRASH_COND(r_elements.reserve(r_elements.size() + p_extra));
	r_elements.ptrw();
}

// Gives an array a buffer of its own, with space for more elements.
static void make_room(Variant *p_array, int64_t p_extra) {
	switch (p_array->get_type()) {
#define PACKED(m_tag, m_element) \
	case Variant::m_tag:         \
		return make_room_in(VariantInternalAccessor<Vector<m_element>>::get(p_array), p_extra)
		PACKED(PACKED_BYTE_ARRAY, uint8_t);
		PACKED(PACKED_INT32_ARRAY, int32_t);
		PACKED(PACKED_INT64_ARRAY, int64_t);
		PACKED(PACKED_FLOAT32_ARRAY, float);
		PACKED(PACKED_FLOAT64_ARRAY, double);
		PACKED(PACKED_STRING_ARRAY, String);
		PACKED(PACKED_VECTOR2_ARRAY, Vector2);
		PACKED(PACKED_VECTOR3_ARRAY, Vector3);
		PACKED(PACKED_COLOR_ARRAY, Color);
		PACKED(PACKED_VECTOR4_ARRAY, Vector4);
#undef PACKED
		default:
			return make_room_in(shape_of(p_array).array, p_extra);
	}
}

// Makes an array in raw memory, and returns its elements for the caller to fill.
Variant *new_array(Variant *r_array, int64_t p_size, int64_t p_type, StringName::_Data *p_class_name, const Variant *p_script) {
	memnew_placement(r_array, Variant);
	VariantInternal::initialize(r_array, Variant::ARRAY);
	if (p_script) {
		VariantInternal::get_array(r_array)->set_typed(p_type, *reinterpret_cast<const StringName *>(&p_class_name), *p_script);
	}
	claim_container(r_array);
	Vector<Variant> &elements = shape_of(r_array).array;
	elements.resize(p_size);
	return elements.ptrw();
}

static bool holds_too_deeply(const Variant &p_container, int p_depth);

// Whether hashing the value prints an error, as it does for a container that holds itself.
static _FORCE_INLINE_ bool nests_too_deeply(const Variant &p_value, int p_depth) {
	const bool is_container = p_value.get_type() == Variant::ARRAY || p_value.get_type() == Variant::DICTIONARY;
	return is_container && (p_depth > MAX_RECURSION || holds_too_deeply(p_value, p_depth + 1));
}

static bool holds_too_deeply(const Variant &p_container, int p_depth) {
	if (p_container.get_type() == Variant::ARRAY) {
		const Span<Variant> elements = shape_of(&p_container).array.span();
		return std::any_of(elements.begin(), elements.end(), [&](const Variant &p_element) { return nests_too_deeply(p_element, p_depth); });
	}
	for (const KeyValue<Variant, Variant> &entry : *VariantInternal::get_dictionary(&p_container)) {
		if (nests_too_deeply(entry.key, p_depth) || nests_too_deeply(entry.value, p_depth)) {
			return true;
		}
	}
	return false;
}

// Returns the address of the key's value, 0 if it has none, or -1 for a key whose errors the VM has to print.
static int64_t dictionary_find(const DictionaryShape *p_dictionary, const Variant *p_key) {
	return nests_too_deeply(*p_key, 0) ? -1 : int64_t(address_of(p_dictionary->variant_map.getptr(*p_key)));
}

// A Variant that is copied without a count.
struct Bits {
	alignas(Variant) uint8_t bytes[sizeof(Variant)] = {};
};

// The engine's own insertion copies the key twice. Here it copies bits, and the key is counted once.
static Variant *insert_new(DictionaryShape *p_dictionary, const Variant *p_key, uint32_t p_hash) {
	using Map = HashMap<Bits, Bits>;
	const uint32_t hash = p_hash == Map::EMPTY_HASH ? p_hash + 1 : p_hash;
	auto &entry = reinterpret_cast<Map &>(p_dictionary->variant_map)._insert(*reinterpret_cast<const Bits *>(p_key), {}, hash)->data;
	retain(reinterpret_cast<Variant *>(const_cast<Bits *>(&entry.key)));
	return reinterpret_cast<Variant *>(&entry.value);
}

// Hashes the key once, as the engine does, since that can print an error.
Variant *dictionary_insert(DictionaryShape *p_dictionary, const Variant *p_key) {
	auto &map = p_dictionary->variant_map;
	const uint32_t hash = map._hash(*p_key);
	uint32_t index = 0;
	const bool is_present = !map.is_empty() && map._lookup_idx_unchecked(*p_key, hash, index);
	return is_present ? &map._elements[index]->data.value : insert_new(p_dictionary, p_key, hash);
}

// A key of a known type that borrows its value, and knows its hash.
template <typename T>
struct HashedKey {
	alignas(Variant) uint8_t bits[sizeof(Variant)];
	uint32_t known_hash;

	static _FORCE_INLINE_ uint32_t hash(const Variant &p_key) {
		return reinterpret_cast<const HashedKey &>(p_key).known_hash;
	}

	static _FORCE_INLINE_ bool compare(const Variant &p_stored, const Variant &p_key) {
		if (likely(p_stored.get_type() == GetTypeInfo<T>::VARIANT_TYPE)) {
			const T &stored = VariantInternalAccessor<T>::get(&p_stored);
			const T &key = VariantInternalAccessor<T>::get(&p_key);
			return memcmp(&stored, &key, sizeof(T)) == 0 || stored == key;
		}
		// A record is often made with one kind of string and read with the other.
		if constexpr (std::is_same_v<T, String> || std::is_same_v<T, StringName>) {
			if (p_stored.get_type() == (std::is_same_v<T, String> ? Variant::STRING_NAME : Variant::STRING)) {
				return text_of(p_stored) == text_of(p_key);
			}
		}
		return StringLikeVariantComparator::compare(p_stored, p_key);
	}
};

enum class KeyUse {
	FIND,
	INSERT_MISSING,
	ERASE,
};

// The engine's own code, compiled for one type of key. The second word of a string is its hash, or 0.
template <typename T, KeyUse USE>
static size_t use_key(DictionaryShape *p_dictionary, uint64_t p_low, uint64_t p_high) {
	HashedKey<T> key;
	Variant &variant = *memnew_placement(key.bits, Variant);
	variant.type = GetTypeInfo<T>::VARIANT_TYPE;
	const uint64_t words[] = { p_low, p_high };
	memcpy(variant._data._mem, words, sizeof(words));
	const T &value = VariantInternalAccessor<T>::get(&variant);
	if constexpr (std::is_same_v<T, int64_t>) {
		key.known_hash = hash_one_uint64(value);
	} else {
		key.known_hash = std::is_same_v<T, String> && p_high ? p_high : HashMapHasherDefault::hash(value);
	}
	auto &map = reinterpret_cast<HashMap<Variant, Variant, HashedKey<T>, HashedKey<T>> &>(p_dictionary->variant_map);
	if constexpr (USE == KeyUse::INSERT_MISSING) {
		return address_of(insert_new(p_dictionary, &variant, key.known_hash));
	}
	return USE == KeyUse::ERASE ? map.erase(variant) : address_of(map.getptr(variant));
}

template <typename T>
static int64_t find_among(const Vector<Variant> &p_elements, const Variant &p_value) {
	const auto is_equal = [&](const Variant &p_element) {
		const bool is_comparable = p_element.get_type() == p_value.get_type() || (p_element.is_string() && p_value.is_string());
		if constexpr (std::is_same_v<T, Variant>) {
			return is_comparable && StringLikeVariantComparator::compare(p_element, p_value);
		} else if constexpr (std::is_same_v<T, Object>) {
			return is_comparable && p_element._get_obj().id == p_value._get_obj().id;
		} else {
			return is_comparable && HashedKey<T>::compare(p_element, p_value);
		}
	};
	const Variant *found = std::find_if(p_elements.ptr(), p_elements.ptr() + p_elements.size(), is_equal);
	return found == p_elements.ptr() + p_elements.size() ? -1 : found - p_elements.ptr();
}

// `Array::find`, for a value that suits the array's type.
static int64_t array_find(const ArrayShape *p_array, const Variant *p_value) {
	switch (p_value->get_type()) {
		case Variant::INT:
			return find_among<int64_t>(p_array->array, *p_value);
		case Variant::VECTOR2I:
			return find_among<Vector2i>(p_array->array, *p_value);
		case Variant::STRING:
			return find_among<String>(p_array->array, *p_value);
		case Variant::STRING_NAME:
			return find_among<StringName>(p_array->array, *p_value);
		default:
			// Freed objects are equal to each other and to a null one.
			const bool is_alive = p_value->is_ref_counted() || p_value->get_validated_object();
			return is_alive ? find_among<Object>(p_array->array, *p_value) : find_among<Variant>(p_array->array, *p_value);
	}
}

static const String &as_string(const char32_t *const &p_buffer) {
	return reinterpret_cast<const String &>(p_buffer);
}

static void append_string(Variant *p_string, const char32_t *p_suffix) {
	String &string = *VariantInternal::get_string(p_string);
	// Growing may move the buffer, which the suffix can share.
	if (unlikely(string.ptr() == p_suffix)) {
		string = string + string;
	} else {
		string += as_string(p_suffix);
	}
}

static void set_character(Variant *p_string, int64_t p_index, const Variant *p_character) {
	bool is_out_of_bounds;
	Variant::get_member_validated_indexed_setter(Variant::STRING)(p_string, p_index, p_character, &is_out_of_bounds);
}

static int64_t strings_equal(const char32_t *p_left, const char32_t *p_right) {
	return as_string(p_left) == as_string(p_right);
}

static int64_t string_less(const char32_t *p_left, const char32_t *p_right) {
	return as_string(p_left) < as_string(p_right);
}

// Strings of one character, laid out as buffers whose count never runs out.
struct Character {
	alignas(Memory::MAX_ALIGN) uint8_t header[CowData<char32_t>::DATA_OFFSET];
	char32_t text[2];
};

static Character characters[0x500];

void add_container_helpers(rust::Vec<gdjit::Fact> &r_facts) {
	for (char32_t code = 0; code < std_size(characters); code++) {
		characters[code].text[0] = code;
		const char32_t *const text = characters[code].text;
		const CowData<char32_t> &buffer = as_string(text)._cowdata;
		buffer._get_refcount()->set(uint64_t(1) << 62);
		*buffer._get_size() = *buffer._get_capacity() = 2;
	}
	const auto add = [&](const char *p_name, size_t p_value) { r_facts.push_back(gdjit::Fact{ p_name, int64_t(p_value) }); };
	add("name_text", offsetof(StringName::_Data, name));
	add("characters", address_of(characters[0].text));
	add("character_bytes", sizeof(Character));
	add("character_count", std_size(characters));

#define KEY(m_name, m_type)                                                      \
	add("find_" m_name, address_of(&use_key<m_type, KeyUse::FIND>));             \
	add("insert_" m_name, address_of(&use_key<m_type, KeyUse::INSERT_MISSING>)); \
	add("erase_" m_name, address_of(&use_key<m_type, KeyUse::ERASE>))
	KEY("int", int64_t);
	KEY("vector2i", Vector2i);
	KEY("vector3i", Vector3i);
	KEY("string", String);
	KEY("string_name", StringName);
#undef KEY
	GDJIT_ADD_HELPER(r_facts, make_room);
	GDJIT_ADD_HELPER(r_facts, new_array);
	GDJIT_ADD_HELPER(r_facts, array_find);
	GDJIT_ADD_HELPER(r_facts, dictionary_find);
	GDJIT_ADD_HELPER(r_facts, dictionary_insert);
	GDJIT_ADD_HELPER(r_facts, append_string);
	GDJIT_ADD_HELPER(r_facts, set_character);
	GDJIT_ADD_HELPER(r_facts, strings_equal);
	GDJIT_ADD_HELPER(r_facts, string_less);
}

} // namespace GDScriptJit
