"""Every mode on a host in trouble.  It gives the right answer or says why not."""

import pathlib
import shutil
import subprocess
import sys

import pytest

from support import require
from support.program import NOBODY, Program

PORT, OWNER = 18766, "steadfast"  # a port that no other test looks for with --all-netns
SOON = "-I 20ms --duration 60ms"
# Each mode's arguments, and what its output holds if it succeeds.
MODES = {
    "listing": ("-a", [PORT]),
    "details": ("-tanpeomi", [PORT, OWNER]),
    "json": ("-tanp -j", [PORT, OWNER]),
    "csv": ("-ta -C all --format csv --sort -rtt", [PORT, OWNER]),
    "prometheus": ("-ta --format prometheus", [PORT]),
    "groups": ("-tan --group-by process,sport", [PORT, OWNER]),
    "filter": (f"-tan process = {OWNER}", [PORT]),
    "stream": (f"-tanp {SOON}", [PORT, OWNER]),
    "changes": (f"-tan --changes {SOON}", []),
    "events": ("-tE --duration 50ms", []),
    "why": (f"--why -n {SOON} :{PORT}", [PORT]),
    "record": (f"--record out --force {SOON}", [PORT, OWNER]),
    "replay": ("--replay normal -tanp", [PORT, OWNER]),
    "report": (f"--report out --force {SOON}", ["</html>"]),
    "diff": (f"--diff normal {SOON}", []),
    "all-netns": (f"--all-netns -tanp :{PORT}", [PORT, OWNER]),
    "trace": ("--trace --duration 50ms", []),
    "view": (f"-W -tan :{PORT}", [PORT, OWNER]),
}
SILENT = "record", "report", "changes", "events", "trace"  # while nothing happens
every_mode = pytest.mark.parametrize("mode", MODES)

# Connections, processes and namespaces that come and go until stdin closes.
CHURN = """
import ctypes, os, select, socket, struct, time
listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
turn = 0
while not select.select([0], [], [], 0.001)[0]:
    turn += 1
    if not os.fork():
        held = [(socket.create_connection(listener.getsockname()), listener.accept(),
                 socket.socketpair()) for _ in range(20)]
        if turn % 4 == 0:
            ctypes.CDLL(None).unshare(0x40000000)
            held.append(socket.create_server(("", 80)))
        time.sleep(0.001)
        for _, (server, _), _ in held[:20]:
            server.close()
        os._exit(0)
    os.wait()
"""


class Trial:
    """Runs one mode beside a known connection, in a directory that every user can write to."""

    def __init__(self, program, mode, directory):
        self.program, self.mode, self.directory = program, mode, directory
        self.args = MODES[mode][0].split()
        binary = pathlib.Path(program.path).read_bytes()
        self.sanitized = b"__asan_init" in binary or b"__tsan_init" in binary

    def _on_terminal(self, expected, **options):
        terminal = self.program.terminal(*self.args, columns=200, **options)
        terminal.wait_for(lambda text: terminal.process.returncode is not None
                          or all(word in text for word in expected) or "cannot" in text)
        shown = terminal.text
        terminal.press("q")
        terminal.wait(status=None)
        assert terminal.restored
        complaint = terminal.text or ("cannot" in shown and shown)
        return terminal.process.returncode, shown, complaint

    def _on_pipe(self, **options):
        result = self.program(*self.args, status=None, **options)
        output = result.stdout
        if result.status == 0 and self.mode == "record":
            output = self.program("--replay", self.directory / "out", "-tanp").stdout
        elif result.status == 0 and self.mode == "report":
            output = (self.directory / "out").read_text()
        return result.status, output, result.stderr

    def run(self, wrapper=(), owners=True):
        """Return whether it gave the whole answer.  Otherwise it must have complained."""
        expected = [str(word) for word in MODES[self.mode][1] if owners or word != OWNER]
        # The leak checker needs /proc, descriptors and the right to trace.
        env = {"ASAN_OPTIONS": "detect_leaks=0"} if wrapper else {}
        options = {"wrapper": wrapper, "env": env, "cwd": self.directory}
        status, output, complaint = \
            self._on_terminal(expected, **options) if self.mode == "view" else \
            self._on_pipe(**options)
        whole = status == 0 and all(word in output for word in expected)
        assert whole or (status in (0, 1) and complaint), \
            f"{wrapper} {self.args} ended with {status}:\n{complaint}\n{output[:1500]}"
        return whole

    def starts(self, wrapper):
        """Whether the loader gets as far as main."""
        return self.program("-V", wrapper=wrapper, status=None).status == 0


@pytest.fixture
def trial(sockq, mode, sockets, holder, public_dir, cleanup):
    listener = sockets.listen(PORT)
    holder(OWNER, listener, *sockets.connect(listener))
    made = Trial(Program(shutil.copy(sockq.path, public_dir), cleanup), mode, public_dir)
    if "normal" in made.args:
        sockq("--record", public_dir / "normal", *SOON.split())
        (public_dir / "normal").chmod(0o644)
    if mode == "trace" and not made.run():
        pytest.skip("tracing does not work here")
    return made


def after(command):
    """A wrapper that first runs a shell command, in a mount namespace of its own."""
    return [require("unshare"), "--mount", "sh", "-c", f'{command} && exec "$@"', "-"]


def as_nobody():
    return [require("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


@every_mode
def test_churn(trial, cleanup):
    churn = cleanup.enter_context(subprocess.Popen([sys.executable, "-IS", "-c", CHURN],
                                                   stdin=subprocess.PIPE))
    assert all(trial.run() for _ in range(5))
    assert churn.poll() is None


@every_mode
@pytest.mark.parametrize("hidepid", [False, True])
def test_as_nobody(trial, real_root, mode, hidepid):
    hide = after("mount -t proc -o hidepid=invisible proc /proc") if hidepid else []
    if mode == "filter":  # on an owner that it may not see
        trial.args[-3:] = ["sport", "=", str(PORT)]
    assert trial.run([*hide, *as_nobody()], owners=False) == (mode != "trace")


@every_mode
def test_without_proc(trial, mode):
    if trial.sanitized:
        pytest.skip("sanitizers need /proc")
    whole = trial.run(after("mount -t tmpfs none /proc"), owners=mode == "replay")
    assert whole or mode in ("filter", "all-netns", "trace")


@every_mode
def test_few_descriptors(trial):
    wrappers = [[require("prlimit"), f"--nofile={limit}"] for limit in (*range(4, 14), 16, 64)]
    results = [trial.run(wrapper) for wrapper in wrappers if trial.starts(wrapper)]
    assert results[-1]


@every_mode
def test_little_memory(trial):
    if trial.sanitized:
        pytest.skip("sanitizers reserve terabytes of addresses")
    limits = *(int(2.5e6 * 1.3 ** step) for step in range(12)), 1 << 30
    wrappers = [[require("prlimit"), f"--as={limit}"] for limit in limits]
    results = [trial.run(wrapper) for wrapper in wrappers if trial.starts(wrapper)]
    assert results[-1]


@every_mode
def test_no_more_threads(trial, real_root, mode):
    if trial.sanitized or mode in ("trace", "filter"):
        pytest.skip("needs a thread for the sanitizer, or root, whom the limit does not bind")
    trial.run([*as_nobody(), require("prlimit"), "--nproc=1"], owners=False)


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "view"])
@pytest.mark.parametrize("redirection", ["<&-", "2>&-", "<&- 2>&-"])
def test_closed_stdin_and_stderr(trial, redirection):
    assert trial.run(["sh", "-c", f'exec "$@" {redirection}', "-"])


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode not in SILENT])
@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_output_that_cannot_be_written(trial, redirection):
    result = trial.program(*trial.args, wrapper=["sh", "-c", f'exec "$@" {redirection}', "-"],
                           cwd=trial.directory, status=1)
    assert "write" in result.stderr


@pytest.mark.parametrize("mode", ["record", "report"])
def test_a_file_on_a_full_disk(trial, mounts):
    disk = trial.directory / "disk"
    disk.mkdir()
    mounts.tmpfs(disk, "size=4k")
    (disk / "filler").write_bytes(bytes(4096))
    assert "No space left" in trial.program(*trial.args, cwd=disk, status=1).stderr
