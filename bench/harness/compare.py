"""Times lsc and its peers on the same work. README.md describes the method."""

import argparse
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from . import generate
from .options import add_shared_options, parse_shared_options
from .peers import PEERS, find_versions
from .places import BENCH
from .plan import FULL, QUICK, VERIFY
from .processes import CASES, time_case
from .report import Report, all_rows, print_report, print_verdicts
from .workloads import summarise, time_workload


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="?", type=Path, default=BENCH / "workloads", help="a folder of workloads")
    add_shared_options(parser)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", dest="plan", action="store_const", const=QUICK, default=FULL, help="a shorter run")
    mode.add_argument("--verify", dest="plan", action="store_const", const=VERIFY, help="tiny sizes: checksums only")
    parser.add_argument(
        "--only",
        type=lambda text: text.split(","),
        metavar="NAME,...",
        help="workloads by name, `workloads` for all, or start-up, json, check, pause",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    args = parse_shared_options(parser)

    args.paths = sorted(args.workloads.glob("*.py"))
    args.cases = CASES
    if not args.paths:
        parser.error(f"no workloads in {args.workloads}")
    if args.only:
        unknown = set(args.only) - {"workloads", *args.cases, *(path.stem for path in args.paths)}
        if unknown:
            parser.error(f"nothing is called {', '.join(sorted(unknown))}")
        args.paths = [path for path in args.paths if path.stem in args.only or "workloads" in args.only]
        args.cases = {name: case for name, case in args.cases.items() if name in args.only}
    return args


def main() -> int:
    args = read_arguments()
    plan = replace(args.plan, rounds=args.rounds or args.plan.rounds)
    versions = find_versions(args.lsc)
    peers = [
        peer for peer in PEERS if peer.name.split("-")[0] in versions and (peer.in_quick or args.plan is not QUICK)
    ]
    report: Report = {
        "versions": versions,
        "seed": args.seed,
        "rounds": plan.rounds,
        "peers": [peer.name for peer in peers],
        "workloads": [],
        "processes": [],
    }

    with tempfile.TemporaryDirectory(prefix="lsc-bench-") as temporary:
        work = (args.keep or Path(temporary)).resolve()
        data = generate.tables(args.seed, plan.rows)
        for path in args.paths:
            print(path.stem, end=" ", file=sys.stderr, flush=True)
            report["workloads"].append(time_workload(path, data, peers, args.lsc, plan, work / path.stem))
        for name, case in args.cases.items():
            print(name, end=" ", file=sys.stderr, flush=True)
            folder = work / name
            folder.mkdir(parents=True, exist_ok=True)
            titles, jobs = case(folder, args.lsc, versions, plan, args.seed)
            report["processes"] += time_case(titles, jobs, plan.rounds * (6 if name == "start-up" else 1), folder)
        print(file=sys.stderr)

    if report["workloads"]:
        report["summary"] = summarise(report["workloads"], peers)
    if args.json:
        print(json.dumps(report, indent=1, default=str))
    elif args.plan is VERIFY:
        print_verdicts(report)
    else:
        print_report(report)
    return int(any("failed" in row["cells"].get("lsc", {}) for row in all_rows(report)))
