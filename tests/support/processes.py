"""Other processes for sockq to look at."""

import contextlib
import os
import pathlib
import subprocess
import sys

import pytest

from . import TESTS, TIMEOUT

_HOLDER = """
import ctypes, os, sys
ctypes.CDLL(None).prctl(15, os.fsencode(sys.argv[1]))  # PR_SET_NAME
exec(sys.argv[2])
os.write(1, b"ready\\n")
os.read(0, 1)
"""


def subscriptions(run):
    """The rows of /proc/net/netlink for a run's sock_diag sockets that have joined a group.

    A run of --all-netns in another test has such a socket in this namespace too.
    """
    held = set()
    for link in pathlib.Path(f"/proc/{run.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            held.add(os.readlink(link))
    rows = pathlib.Path("/proc/thread-self/net/netlink").read_text().splitlines()[1:]
    return [row for row in map(str.split, rows)
            if row[1] == "4" and int(row[3], 16) and f"socket:[{row[9]}]" in held]


class _Child:
    """A process that prints "ready" and then lives until its stdin closes."""

    def __init__(self, argv, **options):
        self.process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        **options)
        self.pid = self.process.pid
        if self.process.stdout.readline() != b"ready\n":
            self.stop()
            pytest.fail(f"{argv} ended with {self.process.returncode} before it was ready")

    def stop(self):
        self.process.stdin.close()
        self.process.stdout.close()
        try:
            self.process.wait(TIMEOUT)
        finally:
            self.process.kill()


class Holder(_Child):
    """A process called name (str or bytes) that takes over sockets, under the numbers in `fds`.

    The test's own copies are closed unless share is set.  setup is Python code that it runs first,
    and uid the user that it then becomes.
    """

    def __init__(self, name, *sockets, share=False, setup="", uid=None):
        self.fds = [sock.fileno() for sock in sockets]
        if uid is not None:  # a change of user clears PR_SET_DUMPABLE, which hides /proc/PID/fd
            setup += f"\nos.setgid({uid}); os.setuid({uid}); ctypes.CDLL(None).prctl(4, 1)"
        super().__init__([sys.executable, "-IS", "-c", _HOLDER, os.fsencode(name), setup],
                         pass_fds=self.fds)
        if not share:
            for sock in sockets:
                sock.close()


class Scenario(_Child):
    """scenario.py, once its condition holds."""

    def __init__(self, name, *args):
        super().__init__([sys.executable, TESTS / "scenario.py", name, *map(str, args)])

    def pids(self, name):
        """The ids of its processes called name: "server" or "client"."""
        def read(path):
            with open(path) as file:
                return file.read().split()

        children = read(f"/proc/{self.pid}/task/{self.pid}/children")
        return [int(pid) for pid in children if read(f"/proc/{pid}/comm") == [name]]
