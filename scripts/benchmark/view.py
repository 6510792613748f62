"""The live view on a pseudo-terminal, measured from outside."""

import contextlib
import fcntl
import os
import pathlib
import select
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Sequence

from .measure import ENVIRONMENT, sockq

COLUMNS, LINES = 160, 50
FRAME_GAP = 0.005  # seconds of silence that end a frame
PATIENCE = 30


class View(contextlib.ExitStack):
    """Starts sockq and waits until it shows sockets."""

    def __init__(self, arguments: str, wrapper: Sequence[str] = ()) -> None:
        super().__init__()
        self._master, slave = os.openpty()
        self.callback(os.close, self._master)
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", LINES, COLUMNS, 0, 0))
        self._process = self.enter_context(subprocess.Popen(
            [*wrapper, *sockq(arguments)], env=ENVIRONMENT, stdin=slave, stdout=slave, stderr=slave,
            start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)))
        self.callback(self._process.kill)
        os.close(slave)
        shown = b""
        while b"127." not in shown:
            shown += self._read(PATIENCE) or sys.exit("bench: the live view shows no sockets")

    def _read(self, timeout: float) -> bytes:
        ready = select.select([self._master], [], [], timeout)[0]
        return os.read(self._master, 65536) if ready else b""

    def watch(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._read(left)

    def press(self, key: str) -> float:
        """Return the seconds from a key press to the last byte of the next frame."""
        start = time.monotonic()
        os.write(self._master, key.encode())
        if not self._read(PATIENCE):
            sys.exit(f"bench: the live view does not answer {key!r}")
        end = time.monotonic()
        while self._read(FRAME_GAP):
            end = time.monotonic()
        return end - start

    def cpu(self) -> float:
        """Seconds used so far by all threads, from the clock that clock_getcpuclockid gives."""
        return time.clock_gettime(~self._process.pid << 3 | 2)

    def _memory(self, kind: str) -> int:
        status = pathlib.Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.split(kind)[1].split()[0]) * 1024

    def peak(self) -> int:
        return self._memory("VmHWM:")

    def resident(self) -> int:
        return self._memory("VmRSS:")
