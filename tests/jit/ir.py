"""Reads the IR that `GDSCRIPT_JIT_DUMP` prints."""

import re
from collections.abc import Iterable

DUMP = re.compile(r"(?m)^function .* \((.*)\)\n((?s:.*?))^end\n")


class Code(list[str]):
    """Some instructions, without the names of their results and the state that their exits carry."""

    def matching(self, pattern: str) -> list[str]:
        """For each instruction that starts with the pattern: its group, or the instruction if it has none."""
        matches = filter(None, (re.match(pattern, instruction) for instruction in self))
        return [match[1] if match.groups() else match.string for match in matches]

    def operations(self) -> list[str]:
        return sorted(instruction.split()[0] for instruction in self)


class Procedure:
    def __init__(self, text: str):
        self.text = text
        self.blocks: dict[str, list[str]] = {}
        self.cold: set[str] = set()
        for line in text.splitlines():
            if label := re.match(r"b\d+", line):
                block = self.blocks[label[0]] = []
                self.cold |= {label[0]} if line.endswith("cold") else set()
            else:
                block.append(re.sub(r"^\s*(v\d+ = )?|(?<=exit) \d+ \[.*", "", line))

    def code(self, labels: Iterable[str]) -> Code:
        return Code(instruction for label in labels if label not in self.cold for instruction in self.blocks[label])

    def reachable_from(self, label: str) -> set[str]:
        found, pending = set(), [label]
        while pending:
            successors = set(re.findall(r"\bb\d+", self.blocks[pending.pop()][-1])) - found
            found |= successors
            pending += successors
        return found

    @property
    def hot(self) -> Code:
        """All but the cold blocks."""
        return self.code(self.blocks)

    @property
    def loop(self) -> Code:
        """The hot blocks that can run again and again, which peeled iterations cannot."""
        code = self.code(label for label in self.blocks if label in self.reachable_from(label))
        assert code, f"there is no loop in:\n{self.text}"
        return code


def versions(output: str, entry: str = ".*") -> list[Procedure]:
    """The procedures in order of compilation, for the kinds of entry that match a pattern."""
    return [Procedure(text) for kind, text in DUMP.findall(output) if re.fullmatch(entry, kind)]
