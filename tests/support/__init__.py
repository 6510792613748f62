"""Helpers for the whole-program tests.  The fixtures that hand them out are in conftest.py."""

import pathlib
import shutil
import time

import pytest

TESTS = pathlib.Path(__file__).resolve().parent.parent
PROJECT = TESTS.parent
CASES = TESTS / "cases"

# Seconds.  Generous, because only a failing test waits this long.
TIMEOUT = 30


def wait_until(condition, what="the condition", timeout=TIMEOUT):
    """Poll condition() until it is true and return its value; fail the test after timeout."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 2, 0.1)
    return value


def require(program):
    """Return the path of a program, or skip the test."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")
