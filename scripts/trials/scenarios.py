"""The conditions of tests/scenario.py, each started afresh and given one plain sockq --why."""

import contextlib
import os
import pathlib
import socket
import subprocess
import sys
import time
from collections.abc import Iterator

from .verdicts import Outcome, ask, mark

SCENARIO = pathlib.Path(__file__).resolve().parents[2] / "tests/scenario.py"
RECORDINGS = SCENARIO.parent / "cases/verdicts"
EXPECTED = {
    "stopped-reader": "reader-stopped", "unix-stream": "reader-stopped",
    "unix-dgram": "reader-stopped", "accept-stalled": "accept-stalled",
    "accept-queue-full": "accept-queue-full", "syn-dropped": "connect-unanswered",
    "blackhole": "peer-silent", "mtu-blackhole": "mtu-blackhole",
    "port-exhaustion": "ports-exhausted", "slow-reader": "reader-slow",
    "small-rcvbuf": "rcvbuf-small", "small-sndbuf": "sndbuf-small", "loss": "loss",
    "nagle": "nagle-delay", "udp-drops": "udp-drops", "close-wait": "close-wait-leak",
    "path-queue": "path-queue", "tbf-queue": "local-queue", "churn": "churn",
    "tiny-writes": "tiny-writes", "dns-silent": "dns-unanswered", "slow-server": "",
    "healthy-idle": "", "healthy-bulk": "", "healthy-rpc": "", "healthy-sse": "",
}
NAMES = [f"{name}/{cc}" for name in EXPECTED for cc in ("cubic", "bbr")]
# Without TCP there is no latency to add, and with it the others stop being what their names say.
DELAYABLE = ("stopped-reader", "slow-reader", "small-", "accept-", "blackhole", "loss", "nagle",
             "mtu-", "healthy-")
VARIANTS = [f"{name}/cubic/ipv6" for name in EXPECTED if not name.startswith("unix-")] + [
    f"{name}/{variant}" for name in EXPECTED if name.startswith(DELAYABLE)
    for variant in ("cubic/rtt=5", "bbr/rtt=45/ipv6")]
# The congestion control shows only in a bulk transfer.
BULK = ("slow-reader", "small-", "loss", "path-queue", "tbf-queue", "healthy-bulk")
RECORDED = [name for name in NAMES if name.endswith("/cubic") or name.startswith(BULK)]
LEAK_AGE = 10  # seconds


@contextlib.contextmanager
def condition(trial: str) -> Iterator[str]:
    """Yields the id of a process in the namespace where it holds."""
    name, cc, *options = trial.split("/")
    port = "53" if name == "dns-silent" else "8080"
    # The scenario refuses the network namespace of process 1, which is this process.
    with subprocess.Popen(["unshare", "--net", sys.executable, SCENARIO, name, "--cc", cc, "--port",
                           port, *(f"--{option}" for option in options)],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as scenario:
        assert scenario.stdout and scenario.stdout.readline() == b"ready\n"
        if name == "close-wait":
            time.sleep(LEAK_AGE)
        yield str(scenario.pid)


def run(trial: str) -> list[Outcome]:
    with condition(trial) as pid:
        return [mark("both", ask("-N", pid), EXPECTED[trial.split("/")[0]])]


def file_name(trial: str) -> str:
    return trial.replace("/", ".") + ".sockq"


def record(trial: str) -> list[Outcome]:
    """Replace the recording that the tests replay."""
    RECORDINGS.mkdir(exist_ok=True)
    path = RECORDINGS / file_name(trial)
    socket.sethostname("example")
    with condition(trial) as pid:
        subprocess.run([os.environ["SOCKQ"], "-N", pid, "--record", path, "--force", "-I", "0.2",
                        "--duration", "2s"], check=True)
    path.chmod(0o644)
    (RECORDINGS / "index.tsv").write_text("".join(
        f"{file_name(name)}\t{EXPECTED[name.split('/')[0]] or 'ok'}\n" for name in RECORDED))
    return [mark("the recording", ask("--replay", str(path)), EXPECTED[trial.split("/")[0]])]
