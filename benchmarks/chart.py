#!/usr/bin/env python3
"""Draws the speed-ups that `compare.py --twins --json` prints, as an SVG bar chart."""

import json
import sys

LABELS = {
    "kernel": "Typed numeric kernels",
    "untyped": "The same without types",
    "game": "Game systems",
    "logic": "Object-heavy logic",
    "runtime": "Containers, signals, await",
    "apps": "Whole applications",
    "engine": "Engine calls",
}
# Only these groups have a twin for every program.
TWINNED = ("kernel", "untyped")
SERIES = {"jit": ("gdjit", "#3a7fc1"), "lua": ("LuaJIT", "#9aa3ad"), "cpp": ("C++", "#9aa3ad")}
WIDTH, LEFT, RIGHT, TOP, ROW, GAP = 720, 190, 100, 40, 18, 10


def main() -> None:
    groups = json.load(sys.stdin)["groups"]
    bars = {group: {key: groups[group][key] for key in SERIES if key == "jit" or group in TWINNED} for group in LABELS}
    scale = (WIDTH - LEFT - RIGHT) / max(ratio for ratios in bars.values() for ratio in ratios.values())
    shapes, y = ['<text x="12" y="24" font-weight="bold">Times faster than stock Godot</text>'], TOP
    for group, ratios in bars.items():
        shapes.append(f'<text x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{LABELS[group]}</text>')
        for key, ratio in ratios.items():
            name, colour = SERIES[key]
            shapes.append(f'<rect x="{LEFT}" y="{y}" width="{ratio * scale:.0f}" height="{ROW - 2}" fill="{colour}"/>')
            shapes.append(f'<text x="{LEFT + ratio * scale + 6:.0f}" y="{y + 13}">{ratio:.1f} {name}</text>')
            y += ROW
        y += GAP
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" font-family="sans-serif"', end="")
    print(' font-size="13" fill="#24292f">\n<rect width="100%" height="100%" fill="#fff"/>')
    print(*shapes, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
