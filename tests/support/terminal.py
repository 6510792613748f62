"""A program on a pseudo-terminal, seen as its user sees it."""

import copy
import fcntl
import os
import select
import struct
import subprocess
import termios
import time

import pyte
import pytest

from . import TIMEOUT
from .program import SANITIZER_REPORT

# What xterm sends in keypad mode.
KEYS = {
    "Up": "\x1bOA", "Down": "\x1bOB", "Right": "\x1bOC", "Left": "\x1bOD", "Home": "\x1bOH",
    "End": "\x1bOF", "PgUp": "\x1b[5~", "PgDn": "\x1b[6~", "Delete": "\x1b[3~", "Enter": "\r",
    "Tab": "\t", "BackTab": "\x1b[Z", "Esc": "\x1b", "Space": " ", "Backspace": "\x7f",
    "Ctrl-C": "\x03", "Ctrl-L": "\x0c", "Ctrl-U": "\x15", "Ctrl-W": "\x17", "Ctrl-Z": "\x1a",
}
ALTERNATE_SCREEN = 1049


class _Screen(pyte.Screen):
    """Adds what ncurses uses of xterm and pyte lacks."""

    alternate = False
    _last_drawn = " "

    def draw(self, data):
        self._last_drawn = data[-1]
        super().draw(data)

    def repeat(self, count=1, **_):
        self.draw(self._last_drawn * max(count, 1))

    def _scroll(self, count, edge, step):
        y = self.cursor.y
        self.cursor.y = (self.margins or (0, self.lines - 1))[edge]
        for _ in range(max(count, 1)):
            step()
        self.cursor.y = y

    def scroll_up(self, count=1, **_):
        self._scroll(count, 1, self.index)

    def scroll_down(self, count=1, **_):
        self._scroll(count, 0, self.reverse_index)

    def delete_lines(self, count=None):
        for y in range(self.lines):  # pyte moves only the lines that it has created
            self.buffer[y]
        super().delete_lines(count)

    def set_mode(self, *modes, **kwargs):
        if ALTERNATE_SCREEN in modes and not self.alternate:
            self.alternate = True
            self._saved = dict(self.buffer), copy.copy(self.cursor)
            self.buffer.clear()
        super().set_mode(*modes, **kwargs)

    def reset_mode(self, *modes, **kwargs):
        if ALTERNATE_SCREEN in modes and self.alternate:
            self.alternate = False
            lines, self.cursor = self._saved
            self.buffer.clear()
            self.buffer.update(lines)
        super().reset_mode(*modes, **kwargs)


class _Stream(pyte.ByteStream):
    csi = {**pyte.ByteStream.csi, "b": "repeat", "S": "scroll_up", "T": "scroll_down"}
    events = pyte.ByteStream.events | {"repeat", "scroll_up", "scroll_down"}


class Terminal:
    """`screen` is the pyte screen and `raw` every byte so far; waiting brings them up to date.

    stdin, stdout and stderr are all the terminal unless an option says otherwise.
    """

    def __init__(self, argv, columns, lines, **options):
        self._master, self._slave = os.openpty()
        self._probe = os.open(os.ttyname(self._slave), os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
        self.screen = _Screen(columns, lines)
        self._stream = _Stream(self.screen)
        self.raw = b""
        self.resize(columns, lines)
        self.initial_termios = self.termios
        self.process = subprocess.Popen(
            argv, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(self._slave, termios.TIOCSCTTY, 0),
            **{"stdin": self._slave, "stdout": self._slave, "stderr": self._slave, **options})
        self.pid = self.process.pid

    def _is_writing(self):
        """A terminal takes one write at a time, so even an empty one is refused during another."""
        try:
            return os.write(self._probe, b"")
        except BlockingIOError:
            return True

    def read(self, timeout=0):
        """Take in what the program has written, waiting up to timeout for the first of it.

        A frame is one write but arrives in pieces, so this ends only between two writes.
        """
        deadline = time.monotonic() + timeout + 0.5
        poll = select.poll()
        poll.register(self._master, select.POLLIN)
        while time.monotonic() < deadline and poll.poll(timeout * 1000):
            data = b""
            while (self._is_writing() or poll.poll(0)) and time.monotonic() < deadline + TIMEOUT:
                if poll.poll(1):
                    data += os.read(self._master, 65536)
            self.raw += data
            self._stream.feed(data)
            timeout = 0.005  # a further write

    @property
    def lines(self):
        """The screen's lines, less trailing blanks."""
        return ["".join(self.screen.buffer[y][x].data for x in range(self.screen.columns)).rstrip()
                for y in range(self.screen.lines)]

    @property
    def text(self):
        return "\n".join(self.lines).rstrip()

    @property
    def termios(self):
        return termios.tcgetattr(self._slave)

    @property
    def restored(self):
        """Whether the modes, the main screen and the cursor are as at the start."""
        return (self.termios == self.initial_termios and not self.screen.alternate
                and not self.screen.cursor.hidden)

    def find(self, text):
        """Return (x, y) of the first place that shows text."""
        for y, line in enumerate(self.lines):
            if text in line:
                return line.index(text), y
        pytest.fail(f"no {text!r} on the screen:\n{self.text}")

    def style(self, text):
        """Return the first cell of text, which has fg, bg, bold and reverse."""
        x, y = self.find(text)
        return self.screen.buffer[y][x]

    def type(self, text):
        os.write(self._master, text.encode())

    def press(self, *keys):
        """Press keys, each a character or a name from KEYS.  They arrive together."""
        self.type("".join(key if len(key) == 1 else KEYS[key] for key in keys))

    def click(self, x, y, button=0):
        """Click at a cell, counted from 0.  Buttons 64 and 65 turn the wheel up and down."""
        event = f"\x1b[<{button};{x + 1};{y + 1}"
        self.type(f"{event}M" if button >= 64 else f"{event}M{event}m")

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", lines, columns, 0, 0))

    def wait_for(self, wanted, timeout=TIMEOUT):
        """Wait until the screen shows a string, or until wanted(text) is true."""
        __tracebackhide__ = True
        deadline = time.monotonic() + timeout
        while True:
            status = self.process.poll()
            self.read(0.02)
            if found := wanted(self.text) if callable(wanted) else wanted in self.text:
                return found
            if status is not None or time.monotonic() > deadline:
                pytest.fail(f"never saw {wanted!r} (exit status {status}):\n{self.text}")

    def wait_gone(self, text, timeout=TIMEOUT):
        self.wait_for(lambda shown: text not in shown, timeout)

    def wait(self, status=0, timeout=TIMEOUT):
        """Wait for the end, check the exit status (None accepts any) and return self."""
        __tracebackhide__ = True
        self.wait_for(lambda _: self.process.returncode is not None, timeout)
        self.read()
        assert status in (None, self.process.returncode), \
            f"exit status {self.process.returncode}:\n{self.text}"
        return self

    def close(self):
        self.process.kill()
        self.process.wait()
        self.read()
        os.close(self._master)
        os.close(self._slave)
        os.close(self._probe)
        output = self.raw.decode(errors="replace")
        assert not SANITIZER_REPORT.search(output), output[-6000:]
