"""Timing commands, and checking that two of them list the same sockets."""

import contextlib
import dataclasses
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator

Command = list[str]

ENVIRONMENT = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "TERM": "xterm-256color"}
MIN_RUNS, MAX_RUNS = 5, 300
ENOUGH_SECONDS, TOO_MANY_SECONDS = 2, 15
# Where a row's details begin: they differ between two runs, or between versions of ss.
_DETAILS = re.compile(rb" (?:(?:timer|uid|ino|skmem|tos|cgroup):|[<-]-[->])")


def sockq(arguments: str) -> Command:
    return [os.environ["SOCKQ"], *shlex.split(arguments)]


def ss(arguments: str) -> Command:
    return [shutil.which("ss") or sys.exit("bench: ss is not installed"), *shlex.split(arguments)]


@dataclasses.dataclass(frozen=True)
class Cost:
    wall: float  # seconds
    cpu: float
    peak: int  # bytes


def run_once(command: Command) -> Cost:
    done = subprocess.run([os.environ["STOPWATCH"], *command], env=ENVIRONMENT, text=True,
                          capture_output=True)
    if done.returncode:
        sys.exit(f"bench: {shlex.join(command)} failed: {done.stderr}")
    wall, cpu, peak = done.stdout.split()
    return Cost(float(wall), float(cpu), int(peak) * 1024)


def race(*commands: Command) -> list[Cost]:
    """Run the commands in turn, repeatedly.  Return each one's least times and largest peak."""
    rounds: list[list[Cost]] = []
    spent = 0.0
    while len(rounds) < MAX_RUNS:
        rounds.append([run_once(command) for command in commands])
        spent += sum(cost.wall for cost in rounds[-1])
        if spent > (ENOUGH_SECONDS if len(rounds) >= MIN_RUNS else TOO_MANY_SECONDS):
            break
    return [Cost(min(cost.wall for cost in costs), min(cost.cpu for cost in costs),
                 max(cost.peak for cost in costs)) for costs in zip(*rounds)]


@contextlib.contextmanager
def running(command: Command, complaints: list[str]) -> Iterator[None]:
    """Keep a command running, with its output discarded and its stderr added to complaints."""
    with subprocess.Popen(command, env=ENVIRONMENT, text=True, stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE) as process:
        try:
            time.sleep(0.5)  # until it has subscribed or attached
            yield
        finally:
            early = process.poll() is not None
            process.send_signal(signal.SIGINT)
        complaints += process.communicate()[1].splitlines()
    if early:
        sys.exit(f"bench: {shlex.join(command)} ended early: {complaints}")


def output_lines(command: Command) -> Iterator[bytes]:
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE) as process:
        yield from process.stdout or ()


def _digest(command: Command) -> tuple[int, int]:
    """The number of sockets listed, and a hash of their rows that ignores order and padding."""
    count = total = 0
    for line in output_lines([*command, "-H"]):
        if not line.startswith(b"\t"):
            count += 1
            total += hash(tuple(_DETAILS.split(line, 1)[0].split()))
    return count, total


def check_same_sockets(ours: Command, theirs: Command) -> None:
    (our_count, our_hash), (their_count, their_hash) = _digest(ours), _digest(theirs)
    if (our_count, our_hash) != (their_count, their_hash):
        sys.exit(f"bench: {shlex.join(ours)} lists {our_count} sockets and ss {their_count}, "
                 "and the rows differ")


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
