"""Running sockq, or ss, the way a script does."""

import os
import re
import signal
import subprocess
import tempfile

import pytest

from . import TIMEOUT, wait_until

NOBODY = 65534
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ")
_KEPT = re.compile(r"PATH|HOME|TMPDIR|\w+SAN_OPTIONS|GCOV_\w+|LLVM_PROFILE_FILE")


def environment(extra=None):
    """A predictable environment plus extra, where a value of None removes a variable."""
    env = {name: value for name, value in os.environ.items() if _KEPT.fullmatch(name)}
    env = {**env, "LC_ALL": "C.UTF-8", "TZ": "UTC", **(extra or {})}
    return {name: str(value) for name, value in env.items() if value is not None}


def _text(data):
    return (data or b"").decode(errors="surrogateescape")


class Result:
    """A finished run: status, stdout and stderr as text, raw (stdout as bytes), lines, rows."""

    def __init__(self, argv, status, stdout, stderr):
        self.argv, self.status, self.raw = argv, status, stdout
        self.stdout, self.stderr = _text(stdout), _text(stderr)

    @property
    def lines(self):
        return self.stdout.removesuffix("\n").split("\n") if self.stdout else []

    @property
    def rows(self):
        """Each line split at blanks."""
        return [line.split() for line in self.lines]

    def check(self, status):
        __tracebackhide__ = True
        if SANITIZER_REPORT.search(self.stderr) or status not in (None, self.status):
            pytest.fail(f"expected status {status} and no sanitizer report: {self!r}")
        return self

    def __repr__(self):
        return (f"{self.argv} ended with {self.status}\n"
                f"stdout: {self.stdout[:2000]}\nstderr: {self.stderr[:6000]}")


class Background:
    """A run in progress.  Its output goes to files, so it never blocks on a full pipe."""

    def __init__(self, argv, **options):
        self._argv = argv
        self._out, self._err = tempfile.TemporaryFile(), tempfile.TemporaryFile()
        self.process = subprocess.Popen(argv, **{
            "stdin": subprocess.DEVNULL, "stdout": self._out, "stderr": self._err, **options})
        self.pid = self.process.pid

    @staticmethod
    def _read(file):
        return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0)

    @property
    def stdout(self):
        """What it has printed so far."""
        return _text(self._read(self._out))

    @property
    def stderr(self):
        return _text(self._read(self._err))

    @property
    def running(self):
        return self.process.poll() is None

    def wait_for(self, wanted, timeout=TIMEOUT):
        """Wait until stdout holds a string, or until wanted(stdout) is true."""
        def describe():
            return f"{wanted!r}\nstdout: {self.stdout[-2000:]}\nstderr: {self.stderr}"

        def seen():
            running = self.running
            found = wanted(self.stdout) if callable(wanted) else wanted in self.stdout
            assert found or running, f"ended with {self.process.returncode} before {describe()}"
            return found

        return wait_until(seen, describe, timeout)

    def wait(self, status=0, timeout=TIMEOUT):
        """Wait for the end and return the Result.  status=None accepts any."""
        __tracebackhide__ = True
        code = self.process.wait(timeout)
        return Result(self._argv, code, self._read(self._out), self._read(self._err)).check(status)

    def stop(self, sig=signal.SIGINT, status=0):
        """Send a signal, then wait()."""
        self.process.send_signal(sig)
        return self.wait(status)

    def close(self):
        self.process.kill()
        self.process.wait()
        with self._out, self._err:
            assert not SANITIZER_REPORT.search(self.stderr), self.stderr


class Program:
    """A command to run.  Further keyword arguments (stdout, cwd, ...) go to subprocess."""

    def __init__(self, path, cleanup, **defaults):
        self.path, self._cleanup, self._defaults = str(path), cleanup, defaults

    def _prepare(self, args, env, wrapper, options):
        argv = [arg if isinstance(arg, bytes) else str(arg) for arg in (*wrapper, self.path, *args)]
        return argv, {**self._defaults, "env": environment(env), **options}

    def __call__(self, *args, status=0, env=None, input=b"", wrapper=(), timeout=TIMEOUT,
                 **options):
        """Run to the end and return the Result.

        The test fails on another exit status (None accepts any), a sanitizer report or a timeout.
        env adds variables; wrapper is a command to run it under, such as ["prlimit", "-n16"].
        """
        __tracebackhide__ = True
        argv, options = self._prepare(args, env, wrapper, options)
        if "stdin" not in options:
            options["input"] = input.encode() if isinstance(input, str) else input
        done = subprocess.run(argv, timeout=timeout, **{
            "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options})
        return Result(argv, done.returncode, done.stdout, done.stderr).check(status)

    def start(self, *args, env=None, wrapper=(), **options):
        """Start a Background run, which ends with the test at the latest."""
        argv, options = self._prepare(args, env, wrapper, options)
        run = Background(argv, **options)
        self._cleanup.callback(run.close)
        return run

    def terminal(self, *args, env=None, wrapper=(), columns=120, lines=30, **options):
        """Start it on a pseudo-terminal; see terminal.Terminal."""
        pytest.importorskip("pyte")
        from .terminal import Terminal

        env = {"TERM": "xterm-256color", **(env or {})}
        argv, options = self._prepare(args, env, wrapper, options)
        session = Terminal(argv, columns, lines, **options)
        self._cleanup.callback(session.close)
        return session
