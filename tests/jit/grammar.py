"""Expands the small grammars from which tests make seeded programs."""

import random


def expand(text: str, grammar: dict[str, str], generator: random.Random) -> str:
    """Replaces each `{symbol}` with one of its choices, which ` | ` separates. The first choice has to end."""
    while "{" in text:
        before, _, rest = text.partition("{")
        symbol, _, after = rest.partition("}")
        choices = grammar[symbol].split(" | ")
        text = before + (generator.choice(choices) if len(before) < 60 else choices[0]) + after
    return text
