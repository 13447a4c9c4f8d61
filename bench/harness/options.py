"""The command-line options that the benchmarks beside peers share."""

import argparse
import os
import shutil
from pathlib import Path

from .places import CACHE, PYTHON


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lsc", default=os.environ.get("LSC"), help="the binary (default: $LSC, or lsc on PATH)")
    parser.add_argument("--rounds", type=int, help="how many times each command is timed")
    parser.add_argument("--seed", type=int, default=1, help="of the generated data")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the inputs and adapted programs here")


def parse_shared_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """The arguments, with `lsc` as a full path, or None if none was named and there is none on PATH."""
    args = parser.parse_args()
    found = shutil.which(args.lsc or "lsc")
    if args.lsc and not found:
        parser.error(f"{args.lsc} is not an executable")
    args.lsc = found and os.path.abspath(found)
    if args.rounds is not None and args.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not PYTHON.exists():
        parser.error(f"no peers in {CACHE}: run setup first")
    return args
