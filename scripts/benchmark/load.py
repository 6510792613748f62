"""Loads of sockets, each in a new network namespace."""

import contextlib
import ctypes
import dataclasses
import functools
import os
import pathlib
import random
import resource
import select
import socket
import struct
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator

CLONE_NEWNET = 0x40000000
IP_BIND_ADDRESS_NO_PORT = 24
FIRST_PORT, BUSY_PORT = 10000, 443
SPARE_DESCRIPTORS = 64
BURSTS_PER_SECOND = 100
PAIRS_PER_ADDRESS = 5000  # well within the ephemeral ports, whose search slows as they run out

Maker = Callable[[int, int], list[int]]


def new_namespace() -> None:
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), "cannot make a network namespace")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def descriptor_limit() -> int:
    """Raise the limit on descriptors as far as it goes, and return it."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    return hard


def _tcp(family: int = socket.AF_INET, abort: bool = True) -> socket.socket:
    """With abort, closing leaves nothing behind to slow the next measurement."""
    sock = socket.socket(family)
    if abort:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    return sock


def _listen(host: str, port: int, abort: bool = True) -> socket.socket:
    sock = _tcp(socket.AF_INET6 if ":" in host else socket.AF_INET, abort)
    sock.bind((host, port))
    sock.listen(1024)
    return sock


def _address(worker: int, number: int) -> str:
    """A loopback address that changes with the worker, and before its ports can run out."""
    return f"127.{worker // 250 + 1}.{worker % 250}.{number // PAIRS_PER_ADDRESS + 1}"


def _connect(listener: socket.socket, worker: int, count: int) -> list[int]:
    family, address = listener.family, listener.getsockname()
    fds: list[int] = []
    for pair in range(count // 2):
        client = _tcp(family)
        if family == socket.AF_INET:
            client.setsockopt(socket.IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1)
            client.bind((_address(worker, pair), 0))
        client.connect(address)
        fds += client.detach(), listener.accept()[0].detach()
    return fds


def _established(worker: int, count: int, host: str = "127.0.0.1") -> list[int]:
    listener = _listen(host, FIRST_PORT + worker)
    return [*_connect(listener, worker, count), listener.detach()]


def _time_wait(worker: int, count: int) -> list[int]:
    listener = _listen("0.0.0.0", FIRST_PORT + worker, abort=False)
    for number in range(count):
        client = _tcp(abort=False)
        client.connect((_address(worker, number), FIRST_PORT + worker))
        client.close()
        listener.accept()[0].close()
    return [listener.detach()]


def _unix(_worker: int, count: int) -> list[int]:
    return [end.detach() for _ in range(count // 2) for end in socket.socketpair()]


def _udp(worker: int, count: int) -> list[int]:
    fds = []
    for number in range(count):
        sock = socket.socket(type=socket.SOCK_DGRAM)
        sock.bind((_address(worker, number), 1024 + (worker * count + number) % 60000))
        fds.append(sock.detach())
    return fds


def _hold(fds: list[int]) -> None:
    """Become a small process that keeps the descriptors until its stdin closes."""
    for fd in fds:
        os.set_inheritable(fd, True)
    os.execvp("cat", ["cat"])


def _chatter(fds: list[int]) -> None:
    """Send a message of random size through every socket, about twenty times a second."""
    ends = fds[:-1]  # less the listener
    while not select.select([0], [], [], 0.05)[0]:
        for fd in ends:
            os.write(fd, bytes(random.randint(1, 1400)))
        for fd in ends:
            os.read(fd, 2048)


def _murmur(fds: list[int]) -> None:
    """Each second, use a twentieth of the connections and replace a two-hundredth."""
    listener = socket.socket(fileno=fds.pop())
    pairs = list(zip(fds[::2], fds[1::2]))
    while not select.select([0], [], [], 0.1)[0]:
        for client, server in random.sample(pairs, len(pairs) // 200):
            os.write(client, bytes(random.randint(1, 1400)))
            os.read(server, 2048)
        for index in random.sample(range(len(pairs)), len(pairs) // 2000):
            for fd in pairs[index]:
                os.close(fd)
            client, server = _connect(listener, 0, 2)
            pairs[index] = client, server


def _churn(fds: list[int], per_second: int) -> None:
    """Open and close that many sockets a second, counting both ends."""
    listener, due = socket.socket(fileno=fds[-1]), time.monotonic()
    while not select.select([0], [], [], max(0, due - time.monotonic()))[0]:
        for _ in range(per_second // BURSTS_PER_SECOND // 2):
            with _tcp() as client:
                client.connect(listener.getsockname())
                listener.accept()[0].close()
        due = max(due + 1 / BURSTS_PER_SECOND, time.monotonic() - 0.1)


@dataclasses.dataclass(frozen=True)
class Shape:
    description: str
    make: Maker = _established
    per_process: Callable[[int], int] = lambda _total: 10_000
    then: Callable[[list[int]], None] = _hold
    table: str = "t"  # the flag that lists it


SHAPES = {
    "tcp": Shape("TCP"),
    "ipv6": Shape("TCP over IPv6", functools.partial(_established, host="::1")),
    "one-port": Shape("TCP to one port"),
    "small-processes": Shape("TCP in small processes", per_process=lambda _total: 20),
    "huge-process": Shape("TCP in one process", per_process=lambda total: total),
    "time-wait": Shape("TIME-WAIT", _time_wait),
    "unix": Shape("unix", _unix, table="x"),
    "udp": Shape("UDP", _udp, table="u"),
    "busy": Shape("busy TCP", then=_chatter),
    "mixed": Shape("TCP, mostly idle", then=_murmur),
    "churn": Shape("TCP, and 2,000 closes/s", then=functools.partial(_churn, per_second=2000)),
    "heavy-churn": Shape("TCP, and 20,000 closes/s",
                         then=functools.partial(_churn, per_second=20_000)),
}


class Load(contextlib.ExitStack):
    """Sockets in a new namespace, which this process enters.  They close when the Load does."""

    def __init__(self, shape: str, count: int) -> None:
        super().__init__()
        self.shape = SHAPES[shape]
        most = descriptor_limit() - SPARE_DESCRIPTORS
        self.count = min(count, most) if shape == "huge-process" else count
        self.name = f"{self.count:,} {self.shape.description}"
        self._share = min(self.shape.per_process(self.count), most)
        self._make = self.shape.make

        new_namespace()
        pathlib.Path("/proc/sys/net/ipv4/tcp_max_tw_buckets").write_text(str(2 * count))
        if shape == "one-port":
            listener = self.enter_context(_listen("127.0.0.1", BUSY_PORT))
            self._make = functools.partial(_connect, listener)
        self._start_workers()

    def _start_workers(self) -> None:
        stdin, keep_alive = os.pipe()
        reports, ready = os.pipe()
        self._pids: list[int] = []
        self.callback(self._reap)
        self.callback(os.close, keep_alive)
        sys.stdout.flush()
        for worker, first in enumerate(range(0, self.count, self._share)):
            if pid := os.fork():
                self._pids.append(pid)
                continue
            try:
                os.close(keep_alive)
                os.dup2(stdin, 0)
                fds = self._make(worker, min(self._share, self.count - first))
                os.write(ready, b"!")
                os.close(ready)
                self.shape.then(fds)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(0)
        os.close(stdin)
        os.close(ready)
        with open(reports, "rb") as file:
            if len(file.read()) != len(self._pids):
                self.close()
                sys.exit(f"bench: could not make {self.name} sockets")

    def _reap(self) -> None:
        for pid in self._pids:
            os.waitpid(pid, 0)


@contextlib.contextmanager
def named_namespaces(count: int, sockets: int) -> Iterator[list[str]]:
    """Namespaces that `ss -N` can enter, each with that many sockets.  Yields their names."""
    names = [f"bench{number}" for number in range(count)]
    with contextlib.ExitStack() as stack:
        subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/run"], check=True)
        stack.callback(lambda: subprocess.run(["umount", "--lazy", "/run"]))
        for name in names:
            stack.enter_context(Load("tcp", sockets))
            subprocess.run(["ip", "netns", "attach", name, str(os.getpid())], check=True)
        yield names
