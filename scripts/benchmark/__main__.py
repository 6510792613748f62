"""Measures sockq against the system's ss and against its targets; prints Markdown.

The exit status is 1 if a target is missed or the two programs list different sockets.
"""

import argparse
import contextlib
import os
import pathlib
import subprocess
import sys

from . import churn, listing, measure, sampling
from .load import SHAPES, Load
from .report import Report

DEFAULT = [listing.table, listing.query, listing.netns, sampling.live, sampling.record,
           sampling.closes, sampling.trace, listing.million]
SUITES = {suite.__name__: suite for suite in
          [*DEFAULT, listing.shapes, listing.modes, listing.growth, sampling.refresh,
           sampling.seek, sampling.soak, churn.churn]}


def parse_arguments() -> argparse.Namespace:
    suites = "\n".join(f"  {name:8}{'*' if suite in DEFAULT else ' '} {suite.__doc__}"
                       for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description=__doc__, epilog=f"suites (* by default):\n{suites}",
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="a suite below, or all")
    parser.add_argument("--sockets", type=int, default=100_000, metavar="N",
                        help="the size of the load; targets are set for the default, 100000")
    custom = parser.add_argument_group("a comparison of your own, in place of the suites")
    custom.add_argument("--sockq", action="append", metavar="ARGS",
                        help="as in --sockq=-tan; may be repeated")
    custom.add_argument("--ss", metavar="ARGS", help="default: the same as sockq's")
    custom.add_argument("--shape", choices=SHAPES, default="tcp")
    custom.add_argument("--one-core", action="store_true")
    args = parser.parse_args()
    if unknown := set(args.suites) - {*SUITES, "all"}:
        parser.error(f"no suite {unknown.pop()}; --help lists them")
    if args.sockets < 2:
        parser.error("--sockets must be at least 2")
    if args.suites if args.sockq else args.ss or args.one_core or args.shape != "tcp":
        parser.error("--ss, --shape and --one-core go with --sockq, and suites do not")
    return args


def describe_machine() -> str:
    cpuinfo = pathlib.Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(": ")[1] for line in cpuinfo if line.startswith("model name")),
                 os.uname().machine)
    versions = [subprocess.check_output(program("-V"), text=True).splitlines()[0]
                for program in (measure.sockq, measure.ss)]
    return (f"{'; '.join(versions)}; Linux {os.uname().release}; "
            f"{len(os.sched_getaffinity(0))} cores of {model}")


def main() -> int:
    args = parse_arguments()
    report = Report()
    print(describe_machine())
    if args.sockq:
        cores = measure.one_core() if args.one_core else contextlib.nullcontext()
        with Load(args.shape, args.sockets) as load, cores:
            for arguments in args.sockq:
                listing.compare(report, load, arguments, args.ss, target=None)
        return 0
    names = list(SUITES) if "all" in args.suites else args.suites
    for suite in [SUITES[name] for name in names] or DEFAULT:
        report.section(str(suite.__doc__))
        suite(report, args.sockets)
    return 1 if report.missed else 0


sys.exit(main())
