"""Godot's binary encoding of Variants, which `var_to_bytes` and the debugger use."""

import io
import struct

# The ids of objects differ from run to run.
OBJECT = "<object>"

NIL, BOOL, INT, FLOAT, STRING = range(5)
STRING_NAME, OBJECT_ID, DICTIONARY, ARRAY, PACKED_INT32_ARRAY, PACKED_STRING_ARRAY = 21, 24, 27, 28, 30, 34
# The lanes of Vector2, Vector2i, Vector3, Vector3i, Transform3D and Color.
LANES = {5: "2f", 6: "2i", 9: "3f", 10: "3i", 18: "12f", 20: "4f"}
WIDE = 1 << 16


def encode(value: bool | int | str | list | bytes) -> bytes:
    """Bytes stand for a value that is encoded already."""
    match value:
        case bytes():
            return value
        case bool():
            return struct.pack("<II", BOOL, value)
        case int():
            return struct.pack("<Iq", INT | WIDE, value)
        case str():
            text = value.encode()
            return struct.pack("<II", STRING, len(text)) + text + bytes(-len(text) % 4)
    return struct.pack("<II", ARRAY, len(value)) + b"".join(map(encode, value))


class Packet(io.BytesIO):
    """Decodes the types of Variant that the tests meet."""

    def lanes(self, layout: str) -> tuple:
        return struct.unpack(f"<{layout}", self.read(struct.calcsize(f"<{layout}")))

    def number(self, layout: str = "I"):
        return self.lanes(layout)[0]

    def text(self) -> str:
        size = self.number()
        return self.read(size + -size % 4)[:size].decode().rstrip("\0")

    def container_size(self, *element_kinds: int) -> int:
        """A typed container first names each type: a builtin one by its number, a class by its name."""
        for kind in filter(None, element_kinds):
            self.number() if kind == 1 else self.text()
        return self.number() & 0x7FFFFFFF

    def variant(self):
        header = self.number()
        kind, flags = header & 0xFF, header >> 16
        if kind in LANES:
            return self.lanes(LANES[kind])
        readers = {
            NIL: lambda: None,
            BOOL: lambda: bool(self.number()),
            INT: lambda: self.number("q" if flags else "i"),
            FLOAT: lambda: self.number("d" if flags else "f"),
            STRING: self.text,
            STRING_NAME: self.text,
            OBJECT_ID: lambda: OBJECT if self.number("Q") else None,
            DICTIONARY: lambda: {
                self.variant(): self.variant() for _ in range(self.container_size(flags & 3, flags >> 2))
            },
            ARRAY: lambda: [self.variant() for _ in range(self.container_size(flags))],
            PACKED_INT32_ARRAY: lambda: [self.number("i") for _ in range(self.number())],
            PACKED_STRING_ARRAY: lambda: [self.text() for _ in range(self.number())],
        }
        return readers[kind]()
