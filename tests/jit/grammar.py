"""Seeded programs, made from small grammars. `UNBUILT_SEEDS` is how many each test tries."""

import os
import random

SEEDS = range(int(os.environ.get("UNBUILT_SEEDS", "2")))
# The functions of each program.
FUNCTIONS = [f"f{index}" for index in range(25)]


def expand(text: str, grammar: dict[str, str], generator: random.Random) -> str:
    """Replaces each `{symbol}` with one of its choices, which ` | ` separates. The first choice has to end."""
    while "{" in text:
        before, _, rest = text.partition("{")
        symbol, _, after = rest.partition("}")
        choices = grammar[symbol].split(" | ")
        text = before + (generator.choice(choices) if len(before) < 60 else choices[0]) + after
    return text


def main_calling(driver: str) -> str:
    """A `main` that hands each function to the driver."""
    return "func main():\n" + "".join(f"    {driver}({name})\n" for name in FUNCTIONS)
