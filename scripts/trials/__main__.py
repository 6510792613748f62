"""Counts the hits, misses and false alarms of sockq --why.  Needs root.

scenarios: each one of tests/scenario.py under cubic and BBR.  The rules were tuned on these.
variants:  the same over IPv6 and with other round trips.
programs:  iperf3, curl, nginx and redis in two namespaces, seen from both and from each alone.
record:    replaces the recordings of the scenarios in tests/cases/verdicts.
"""

import argparse
import collections
import concurrent.futures
import json
import subprocess
import sys

from . import programs, scenarios
from .verdicts import Outcome

# The process namespace ends whatever a trial started, and hides all other network namespaces.
ISOLATED = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child",
            "--mount-proc"]
SUITES = {
    "scenarios": (scenarios.NAMES, scenarios.run),
    "variants": (scenarios.VARIANTS, scenarios.run),
    "programs": (programs.NAMES, programs.run),
    "record": (scenarios.RECORDED, scenarios.record),
}


def run_isolated(suite: str, name: str) -> list[Outcome]:
    inside = [sys.executable, "-B", "-m", "trials", "--inside", suite, name]
    done = subprocess.run([*ISOLATED, *inside], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{name} could not be run: {done.stderr}")
    return [Outcome(*outcome) for outcome in json.loads(done.stdout)]


def main() -> int:
    parser = argparse.ArgumentParser("scripts/verdicts", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only trials that start with it")
    parser.add_argument("--runs", type=int, default=10, help="of each trial; default: 10")
    parser.add_argument("--jobs", type=int, default=4, help="trials at a time; default: 4")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    names, run = SUITES[args.suite]
    if args.inside:
        print(json.dumps(run(args.names[0])))
        return 0

    names = [name for name in names if name.startswith(tuple(args.names or [""]))]
    if not names:
        parser.error("no trial has such a name")
    repeats = 1 if args.suite == "record" else args.runs
    totals: collections.Counter[str] = collections.Counter()
    with concurrent.futures.ThreadPoolExecutor(args.jobs) as pool:
        runs = [[pool.submit(run_isolated, args.suite, name) for _ in range(repeats)]
                for name in names]
        for name, futures in zip(names, runs):
            outcomes = [outcome for future in futures for outcome in future.result()]
            results = collections.Counter(outcome.result for outcome in outcomes)
            totals += results
            print(f"{name:32}", ", ".join(f"{n} {result}" for result, n in results.items()))
            for outcome in outcomes:
                if outcome.result not in ("hit", "quiet"):
                    print(f"    {outcome.result} from {outcome.view}: {outcome.said}")
            sys.stdout.flush()
    print("total:", ", ".join(f"{n} {result}" for result, n in totals.items()))
    return 0 if set(totals) <= {"hit", "quiet"} else 1


sys.exit(main())
