"""The habits of one program. Programs that each do a few things often find more than ones that do everything."""

import random
from collections.abc import Sequence

from kinds import ALWAYS, THEMES

# Rounds in a program, and the first at which its code is compiled with feedback: in `eager`, and in `on`.
SHORT, LONG = (60, 28), (460, 410)


class Style:
    def __init__(self, seed: int, errors: bool, long: bool, extras: Sequence[str]) -> None:
        self.rng = rng = random.Random(seed)
        self.kinds = ALWAYS.union(*rng.sample(THEMES, rng.randint(1, 3)))
        self.rounds, self.hot = LONG if long else SHORT
        self.extras = extras
        # Many functions that are small enough to inline, or a few long ones.
        self.functions, self.statements = rng.choice([(9, 2), (7, 3), (5, 5), (3, 9), (2, 12), (1, 30)])
        self.depth = rng.choice([1, 1, 2, 2, 3])
        # The rest are probabilities.
        self.hazards = rng.choice([0.01, 0.03]) if errors and rng.random() < 0.4 else 0.0
        self.typed = rng.choice([0.0, 0.5, 0.9, 1.0])
        self.local = rng.choice([0.5, 0.7, 0.9])
        self.calls = rng.choice([0.15, 0.3, 0.5] if self.functions > 3 else [0.02, 0.1])
        self.control = rng.choice([0.15, 0.35, 0.6])
        self.notes = rng.choice([0.0, 0.05, 0.2])
        self.accessors = rng.choice([0.0, 0.0, 0.3])
        self.awaits = rng.choice([0.0, 0.0, 0.0, 0.4])
        self.meddling = rng.choice([0.0, 1.0])

    def late_condition(self, once: bool) -> str:
        tick = self.rng.randrange(self.hot, self.rounds - 4)
        forms = [f"== {tick}", f"> {tick}", f"> {tick}", f"< {tick}", "% 5 == 3"]
        return f"S.tick {forms[0] if once else self.rng.choice(forms)}"
