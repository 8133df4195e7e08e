"""One timed operation, and the scripts that loop over it."""

import re
from dataclasses import dataclass

# A value of each type. The driver defines `size`, and `items`, an array of that many integers.
VALUES = {
    "Variant": "3",
    "bool": "true",
    "int": "1",
    "float": "0.75",
    "String": '"ab, c 1.".repeat(size / 4)',
    "StringName": 'StringName("ab, c 1.".repeat(size / 4))',
    "NodePath": '^"a/b/c:x:y:z"',
    "Vector2": "Vector2(0.6, 0.8)",
    "Vector2i": "Vector2i(3, 4)",
    "Vector3": "Vector3(0.6, 0.48, 0.64)",
    "Vector3i": "Vector3i(3, 4, 5)",
    "Vector4": "Vector4(0.1, 0.7, 0.1, 0.7)",
    "Vector4i": "Vector4i(3, 4, 5, 6)",
    "Rect2": "Rect2(0, 0, 3, 4)",
    "Rect2i": "Rect2i(1, 2, 3, 4)",
    "Transform2D": "Transform2D(0.5, Vector2.ONE)",
    "Plane": "Plane(Vector3.UP, 0.5)",
    "Quaternion": "Quaternion(Vector3.UP, 0.5)",
    "AABB": "AABB(Vector3.ZERO, Vector3.ONE)",
    "Basis": "Basis(Vector3.UP, 0.5)",
    "Transform3D": "Transform3D(Basis(Vector3.UP, 0.5), Vector3.ONE)",
    "Projection": "Projection.create_perspective(60, 1.5, 0.1, 100)",
    "Color": "Color(0.2, 0.4, 0.6)",
    "RID": "RID()",
    "Object": "self",
    "Callable": "func(x = 1, y = 2): return x < y",
    "Signal": "changed",
    "Dictionary": "table(items)",
    "Array": "items.duplicate()",
    "PackedByteArray": "PackedByteArray(items + items + items + items)",
    "PackedInt32Array": "PackedInt32Array(items)",
    "PackedInt64Array": "PackedInt64Array(items)",
    "PackedFloat32Array": "PackedFloat32Array(items)",
    "PackedFloat64Array": "PackedFloat64Array(items)",
    "PackedStringArray": "PackedStringArray(items)",
    "PackedVector2Array": "PackedVector2Array(items.map(func(x): return Vector2.ONE * x))",
    "PackedVector3Array": "PackedVector3Array(items.map(func(x): return Vector3.ONE * x))",
    "PackedVector4Array": "PackedVector4Array(items.map(func(x): return Vector4.ONE * x))",
    "PackedColorArray": "PackedColorArray(items.map(func(x): return Color.RED * x))",
}

ANNOTATION = re.compile(r"(?:(?<=\w): | -> )(?:bool|int|float|void|[A-Z]\w+(?:\[[\w, ]+\])?)(?=[,):\n]| =| in)")

SCRIPT = """extends "../base.gd"
var result: {result}
{declarations}
func operands(size: int, items: Array) -> Array: return [{values}]
func run(pool: Array{parameters}):
\tfor a: {first} in pool:
\t\t{statement}
"""


@dataclass(frozen=True)
class Case:
    """`statement` reads the operands `a`, `b` and so on. A loop feeds it `a`, so that no compiler can hoist it."""

    name: str
    statement: str
    operands: tuple[str, ...] = ("int",)
    result: str = "Variant"
    declarations: str = ""
    changes_first: bool = False

    @property
    def has_size(self) -> bool:
        return any("size" in VALUES[operand] or "items" in VALUES[operand] for operand in self.operands)

    def script(self, typed: bool) -> str:
        source = SCRIPT.format(
            result=self.result,
            declarations=self.declarations,
            values=", ".join(f"({VALUES[operand]})" for operand in self.operands),
            parameters="".join(f", {chr(ord('b') + n)}: {operand}" for n, operand in enumerate(self.operands[1:])),
            first=self.operands[0],
            statement=self.statement.replace("\n", "\n\t\t"),
        )
        return source if typed else ANNOTATION.sub("", source).replace(":=", "=")
