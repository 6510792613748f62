"""Asks sockq, and marks its answer."""

import json
import os
import subprocess
from typing import NamedTuple


class Outcome(NamedTuple):
    view: str
    result: str  # hit, quiet (rightly), miss, wrong verdict or false alarm
    said: str


def ask(*args: str) -> "subprocess.Popen[str]":
    return subprocess.Popen([os.environ["SOCKQ"], "--why", "--json", *args], text=True,
                            stdout=subprocess.PIPE)


def mark(view: str, asked: "subprocess.Popen[str]", expected: str) -> Outcome:
    """expected is a verdict, or "" if nothing is stuck or slow.  Information is never an alarm."""
    findings = json.loads(asked.communicate()[0])
    alarms = {f["verdict"] for f in findings if f["severity"] != "info"} - {expected}
    if alarms:
        result = "wrong verdict" if expected else "false alarm"
    elif not expected:
        result = "quiet"
    else:
        result = "hit" if any(f["verdict"] == expected for f in findings) else "miss"
    return Outcome(view, result, " | ".join(f"{f['verdict']}: {f['summary']}" for f in findings))
