"""Makes a failing program smaller, by edits to its text. Edits that break the program are simply rejected."""

import re
import time
from collections.abc import Callable, Iterator, Sequence

# New text for some lines, by number; an empty text deletes the line.
Edit = dict[int, str]
# Returns the positions of the programs that still fail.
Test = Callable[[Sequence[str]], set[int]]

# Starting the engine costs as much as running several programs.
EDITS_PER_RUN = 24
BOUND = "# bound"
NAME = re.compile(r"\s*(?:static )?(?:var|func|class|const|signal) ([a-zA-Z]\w*)")


def depth(line: str) -> int:
    return len(line) - len(line.lstrip("\t"))


def opens_block(line: str) -> bool:
    return line.removesuffix(BOUND).rstrip().endswith(":")


def render(lines: Sequence[str], edit: Edit) -> str:
    kept = [text for number, line in enumerate(lines) if (text := edit.get(number, line))]
    result = []
    for line, following in zip(kept, [*kept[1:], ""], strict=True):
        result.append(line)
        if opens_block(line) and depth(following) <= depth(line):
            result.append("\t" * (depth(line) + 1) + "pass")
    return "\n".join(result) + "\n"


def block_edits(lines: Sequence[str], first: int) -> Iterator[Edit]:
    """Deletes each statement with its block, or puts the block in its place."""
    text = "\n".join(lines)
    for start in range(first, len(lines)):
        line = lines[start]
        end = next((n for n in range(start + 1, len(lines)) if depth(lines[n]) <= depth(line)), len(lines))
        if line.strip() == "pass" or (line.endswith(BOUND) and end == start + 1):
            continue
        if declared := NAME.match(line):
            uses = re.compile(rf"\b{declared[1]}\b")
            if len(uses.findall(text)) > len(uses.findall("\n".join(lines[start:end]))):
                # A member's first value goes with it, and an override can go while its name is in use.
                first_value = [n for n, other in enumerate(lines) if other.startswith(f"\t\t{declared[1]} = ")]
                if len(uses.findall(text)) == 2 and first_value:
                    yield {start: "", first_value[0]: ""}
                if text.count(f"func {declared[1]}(") < 2:
                    continue
        yield dict.fromkeys(range(start, end), "")
        if re.match(r"\s*(if|for) ", line) and not line.endswith(BOUND):
            yield {start: ""} | {n: lines[n][1:] for n in range(start + 1, end)}


def groups(line: str) -> list[tuple[int, int]]:
    """The spans of the parenthesised expressions, which argument lists are not."""
    spans, opened = [], []
    for position, character in enumerate(line):
        if character == "(":
            opened.append(position)
        elif character == ")" and opened:
            start = opened.pop()
            if not re.match(r"[\w)\]]", line[start - 1]):
                spans.append((start, position + 1))
    return spans


def expression_edits(lines: Sequence[str], first: int) -> Iterator[Edit]:
    """Replaces an expression with a part of it or a number, and drops items of notes."""
    for number in range(first, len(lines)):
        line = lines[number]
        if line.endswith(BOUND):
            continue
        spans = groups(line)
        for start, end in spans:
            inner = [line[a:b] for a, b in spans if start < a and b < end][-3:]
            names = re.findall(r"(?<![\w.])(?:S\.(?:host\.|spare\.)?)?[vamp]\d+", line[start:end])[:2]
            for part in dict.fromkeys([*inner, *names, "1"]):
                yield {number: line[:start] + part + line[end:]}
        if listed := re.fullmatch(r"(\s*T\.note\(\[)([\w., ]+)\]\)", line):
            items = listed[2].split(", ")
            for kept in (items[: len(items) // 2], items[len(items) // 2 :]) if items[1:] else ():
                yield {number: f"{listed[1]}{', '.join(kept)}])"}


def apply_edits(lines: list[str], edits: list[Edit], test: Test, deadline: float) -> str:
    """Tries the edits, those that save most first, and keeps as many as go together."""
    edits.sort(key=lambda edit: sum(len(text) - len(lines[number]) for number, text in edit.items()))
    accepted: Edit = {}
    while edits and time.monotonic() < deadline:
        trial, edits = edits[:EDITS_PER_RUN], edits[EDITS_PER_RUN:]
        good = [trial[n] for n in sorted(test([render(lines, accepted | edit) for edit in trial]))]
        unions: list[Edit] = []
        for edit in good:
            union = unions[-1] if unions else accepted
            if union.keys().isdisjoint(edit):
                unions.append(union | edit)
        if unions[1:] and test([render(lines, unions[-1])]):
            accepted = unions[-1]
        elif unions:
            accepted = unions[max(test([render(lines, union) for union in unions]), default=0)]
        edits = [edit for edit in edits if accepted.keys().isdisjoint(edit)]
    return render(lines, accepted)


def shrink(program: str, test: Test, seconds: float) -> str:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        lines = program.splitlines()
        # What precedes the first class starts the program.
        first = next(number for number, line in enumerate(lines) if line.startswith("class "))
        for edits in (block_edits, expression_edits):
            smaller = apply_edits(lines, list(edits(lines, first)), test, deadline)
            if len(smaller) < len(program):
                program = smaller
                break
        else:
            break
    return program
