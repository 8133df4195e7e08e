"""Edge and random values of the unboxed types, and the engine's binary encoding of them."""

import math
import os
import random
import struct
from typing import NamedTuple

from variants import WIDE

# The `struct` code of the engine's `real_t`.
REAL = {"single": "f", "double": "d"}[os.environ.get("GODOT_PRECISION", "single")]
INT_MIN = -(2**63)
INT32_MIN = -(2**31)

# For each type: its tag in the binary encoding, the `struct` code of a lane, and the number of lanes.
SHAPES = {
    "Nil": (0, "i", 0),
    "Bool": (1, "I", 1),
    "Int": (2, "q", 1),
    "Float": (3, "d", 1),
    "Vector2": (5, REAL, 2),
    "Vector2i": (6, "i", 2),
    "Rect2": (7, REAL, 4),
    "Rect2i": (8, "i", 4),
    "Vector3": (9, REAL, 3),
    "Vector3i": (10, "i", 3),
    "Transform2D": (11, REAL, 6),
    "Vector4": (12, REAL, 4),
    "Vector4i": (13, "i", 4),
    "Plane": (14, REAL, 4),
    "Quaternion": (15, REAL, 4),
    "Aabb": (16, REAL, 6),
    "Basis": (17, REAL, 9),
    "Transform3D": (18, REAL, 12),
    "Projection": (19, REAL, 16),
    "Color": (20, "f", 4),
}
TYPES_BY_TAG = {tag: name for name, (tag, _, _) in SHAPES.items()}

# The lanes that are one in a type's default value.
DEFAULT_ONES = {
    "Color": [3],
    "Quaternion": [3],
    "Transform2D": [0, 3],
    "Basis": [0, 4, 8],
    "Transform3D": [0, 4, 8],
    "Projection": [0, 5, 10, 15],
}

INT32_EDGES = [0, 1, -1, 2, -7, 31, 32, 63, 64, 255, 256, 46341, 65536, 2**24 + 1, 2**31 - 1, INT32_MIN]
# The last rounds differently when it goes to single precision by way of double.
INT_EDGES = [*INT32_EDGES, 2**31, 2**32, 2**32 + 3, 2**53, 2**53 + 1, 2**63 - 1, INT_MIN, 2**60 + 2**36 + 1]
MAGNITUDES = [0.0, 0.5, 1.0, 1.5, 2.5, 0.49999997, 1e-5, 9e-6, 1e-23, 1e-45, 2.0**23 + 1, 2.0**31, 3e9, 3e38, math.inf]
WIDE_MAGNITUDES = [0.49999999999999994, 2.0**52 + 1, 2.0**53, 2.0**63, 5e-324, 1.7e308, 0.1]
FLOAT32_EDGES = [math.nan, *MAGNITUDES, *(-x for x in MAGNITUDES)]
FLOAT_EDGES = [*FLOAT32_EDGES, *WIDE_MAGNITUDES, *(-x for x in WIDE_MAGNITUDES)]
EDGES = {"I": [0, 1], "i": INT32_EDGES, "q": INT_EDGES, "f": FLOAT32_EDGES, "d": FLOAT_EDGES}


class Value(NamedTuple):
    type: str
    lanes: tuple
    encoded: bytes

    def __repr__(self):
        return f"{self.type}{list(self.lanes)}"


def make(type_name: str, lanes) -> Value:
    tag, code, count = SHAPES[type_name]
    payload = struct.pack(f"<{count}{code}", *lanes)
    header = struct.pack("<I", tag | (WIDE if code in "qd" else 0))
    return Value(type_name, struct.unpack(f"<{count}{code}", payload), header + payload)


def decode_array(data: bytes) -> list[str]:
    """Spells each element so that equal text means equal bits, NaN's sign and payload aside."""
    elements, offset = [], 8
    while offset < len(data):
        (header,) = struct.unpack_from("<I", data, offset)
        type_name = TYPES_BY_TAG[header & 0xFF]
        _, code, count = SHAPES[type_name]
        if not header & WIDE:
            code = {"q": "i", "d": "f"}.get(code, code)
        layout = f"<{count}{code}"
        elements.append(f"{type_name}{list(struct.unpack_from(layout, data, offset + 4))}")
        offset += 4 + struct.calcsize(layout)
    return elements


def pool(type_name: str, rng: random.Random) -> list[Value]:
    """Edges, small numbers that often tie, ordinary numbers, and unit vectors."""
    _, code, count = SHAPES[type_name]
    edges = EDGES[code]
    if code == "I":
        return [make(type_name, [edge]) for edge in edges]

    def edge():
        return rng.choice(edges)

    def small():
        return rng.randint(-2, 4) if code in "iq" else rng.choice([-2.0, -1.0, -0.0, 0.0, 1.0, 2.0, 3.0])

    def ordinary():
        return rng.randint(-100, 1000) if code in "iq" else rng.uniform(-1, 2) * 10 ** rng.randint(-1, 2)

    def mixed():
        return rng.choice([edge, small, small, ordinary])()

    lanes = [[value] * count for value in edges]
    lanes += [[int(i in DEFAULT_ONES.get(type_name, [])) for i in range(count)]] * 4
    lanes += [[lane() for _ in range(count)] for lane in (small, ordinary, mixed) for _ in range(len(edges))]
    if code in "fd" and count in (2, 3, 4):
        for scale in [1.0] * 24 + [1.0004, 0.9996, 1.0006, 0.9994]:
            direction = [rng.gauss(0, 1) for _ in range(count)]
            lanes.append([lane * scale / math.hypot(*direction) for lane in direction])
    return [make(type_name, value) for value in lanes]


def neighbour(value: Value, rng: random.Random) -> Value:
    """The same value, or one that differs in one lane: a little, or by being an edge."""
    code = SHAPES[value.type][1]
    lanes = list(value.lanes)
    if lanes and rng.random() < 0.75:
        i = rng.randrange(len(lanes))
        nudge = code in "fd" and rng.random() < 0.5
        lanes[i] = lanes[i] * (1 - rng.choice([1e-7, 9e-6, 2e-5])) if nudge else rng.choice(EDGES[code])
    return make(value.type, lanes)
