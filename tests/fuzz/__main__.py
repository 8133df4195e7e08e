"""Compares the JIT with the VM on random GDScript programs."""

import argparse
import sys
from pathlib import Path

from campaign import Campaign, batches, program_of
from judge import Judge

# A generator that has drifted from the language must not pass by having its programs thrown away.
MAX_DISCARDED_SHARE = 0.25


def binary(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {text}")
    return Path(text).resolve()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 tests/fuzz", description=__doc__)
    parser.add_argument("--godot", type=binary, metavar="BIN", help="the engine to test")
    parser.add_argument("--build", choices=["debug", "release"], required=True, help="what kind of build it is")
    parser.add_argument(
        "--screen", type=binary, metavar="BIN", help="a debug build, to vet what fails on a release one"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the seed of the first program")
    parser.add_argument("--programs", type=int, default=1000, metavar="N")
    parser.add_argument("--out", type=Path, default=Path("target/fuzz"), metavar="DIR", help="for failing programs")
    parser.add_argument("--shrinks", type=int, default=3, metavar="N", help="programs to shrink for each symptom")
    parser.add_argument("--shrink-seconds", type=float, default=120, metavar="S", help="the time for each")
    parser.add_argument("--print", action="store_true", help="print the program of --seed and run nothing")
    args = parser.parse_args()
    debug = args.build == "debug"
    if args.print:
        print(program_of(args.seed, debug), end="")
        return 0
    if args.godot is None or args.programs < 1:
        parser.error("a run needs --godot and at least one program")

    campaign = Campaign(Judge(args.godot, debug, args.screen), args.out, args.shrink_seconds, args.shrinks)
    for seeds in batches(range(args.seed, args.seed + args.programs)):
        try:
            campaign.run_batch(seeds)
        except (OSError, RuntimeError) as error:
            sys.exit(f"error: {error}")
        print(f"{campaign.clean} clean, {campaign.symptoms.total()} failed, {campaign.discarded} discarded", flush=True)
    if campaign.discarded > args.programs * MAX_DISCARDED_SHARE:
        sys.exit("error: too many programs were discarded for the run to show anything")
    return 1 if campaign.symptoms else 0


if __name__ == "__main__":
    sys.exit(main())
