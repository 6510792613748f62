"""As root, sampling fetches only the connections that changed.  No result may show that."""

import contextlib
import errno
import os
import re
import signal
import socket
import statistics
import struct
from socket import IPPROTO_IP, IPPROTO_IPV6, IPPROTO_TCP, SOL_SOCKET

import pytest

from support import diag, namespace, require, wait_until
from support.sockets import allow_descriptors, md5_key, port_of

CROWD = 1200  # connections, which makes sockets enough for a survey
SO_MAX_PACING_RATE, TCP_MD5SIG = 47, 14
LISTENERS = 1 << diag.LISTEN
EVERYTHING = ["-Htanemoi", "--oneline", "--tos", "--inet-sockopt"]
CLOCKS = re.compile(r" last(snd|rcv|ack):\d+|(?<=timer:)(\(\w+),[^,]*")


def option(level, name, value):
    return lambda ours, theirs: ours.setsockopt(level, name, value)


def read_a_little(ours, theirs):
    ours.recv(10)


def close_both(ours, theirs):
    ours.recv(100)
    ours.close()
    theirs.close()


def close_one(ours, theirs):
    ours.recv(100)
    ours.close()


def write_corked(ours, theirs):
    ours.send(b"x", socket.MSG_MORE)


def fill_the_window(ours):
    ours.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        while True:
            ours.send(bytes(65536))


# Each is done to one end of an idle connection that has 100 bytes to read.
CHANGES = [
    read_a_little, close_both, close_one, write_corked,
    lambda ours, theirs: ours.send(b"x"),
    lambda ours, theirs: ours.shutdown(socket.SHUT_RD),
    lambda ours, theirs: ours.shutdown(socket.SHUT_WR),
    lambda ours, theirs: os.fchown(ours.fileno(), 1234, -1),
    option(SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo"),
    option(SOL_SOCKET, SO_MAX_PACING_RATE, struct.pack("Q", 1 << 50)),
    option(IPPROTO_TCP, socket.TCP_CONGESTION, b"reno"),
    option(IPPROTO_TCP, TCP_MD5SIG, md5_key("10.1.2.3", b"key")),
]


@pytest.fixture
def alone(netns, real_root, cleanup):
    """A namespace with a TCP table of its own, so small that it has chains."""
    release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    if release < (6, 6) or not os.path.exists("/sys/kernel/btf/vmlinux"):
        pytest.skip("needs Linux 6.6 with BTF")
    allow_descriptors(cleanup, 2 * CROWD + 1000)
    netns.sysctl("net.ipv4.tcp_child_ehash_entries", 1024)
    inner = cleanup.enter_context(contextlib.closing(namespace.Netns()))
    cleanup.enter_context(inner.entered())
    return inner


@pytest.fixture
def crowd(alone, sockets):
    listener = sockets.listen(80)
    return [sockets.connect(listener) for _ in range(CROWD)]


class Sampling:
    """A recording in progress, under strace."""

    def __init__(self, sockq, directory, *tampering):
        self.sockq, self.log, self.path = sockq, directory / "log", directory / "r.sockq"
        # The leak checker cannot work under ptrace.
        self.run = sockq.start("-t", "--record", self.path, "-I", "50ms",
                               env={"ASAN_OPTIONS": "detect_leaks=0"},
                               wrapper=[require("strace"), "-DDo", self.log, "-etrace=sendto",
                                        "-ewrite=all", *tampering])

    def requests(self):
        """A letter for each dump: F for the full table, L for listeners alone."""
        log = self.log.read_text() if self.log.exists() else ""
        return "".join("L" if request["states"] == LISTENERS else "F"
                       for request in diag.inet_requests(log) if request["states"] & LISTENERS)

    def await_surveys(self):
        begun = len(self.requests())
        wait_until(lambda: self.requests()[begun:].endswith("LLLL"), self.requests)

    def await_agreement(self):
        """Until the last sample is what a plain listing shows, clocks aside."""
        def rows(*source):
            return {" ".join(CLOCKS.sub(r"\2", line).split())
                    for line in self.sockq(*source, *EVERYTHING).lines}

        def difference():
            return "\n".join(sorted(rows("--replay", self.path) ^ rows()))

        wait_until(lambda: not difference(), difference)


@pytest.fixture
def sample(sockq, tmp_path):
    if "built without" in sockq("--trace", "--duration=10ms", status=None).stderr:
        pytest.skip("built without BPF")

    def start(*tampering):
        sampling = Sampling(sockq, tmp_path, *tampering)
        sampling.await_surveys()
        return sampling

    return start


def test_every_change_to_an_idle_connection_shows(crowd, sockets, sample):
    listener4, listener6 = sockets.listen(81), sockets.listen(82, "::")
    changes = [(change, sockets.connect(listener4)) for change in CHANGES]
    changes.append((read_a_little, sockets.connect(listener6)))
    mapped = sockets.new()
    mapped.connect(("127.0.0.1", 82))
    changes.append((read_a_little, (sockets.enter_context(listener6.accept()[0]), mapped)))
    for _, (_, theirs) in changes:
        theirs.send(bytes(100))
    sockets.new().connect(("127.0.0.1", 81))
    sampling = sample()
    sampling.await_agreement()

    for change, ends in changes:
        change(*ends)
    sockets.enter_context(listener4.accept()[0])
    sockets.connect(listener6)
    sockets.abort(crowd[0][0])
    sockets.new().bind(("127.0.0.1", 83))
    sampling.await_surveys()
    sampling.await_agreement()
    assert sampling.requests().count("F") == 2


@pytest.mark.parametrize("level", [SOL_SOCKET, IPPROTO_TCP, IPPROTO_IP, IPPROTO_IPV6])
def test_every_option_set_on_an_idle_connection_shows(crowd, sockets, sample, level):
    listener = sockets.listen(81, "::1" if level == IPPROTO_IPV6 else "127.0.0.1")
    settings = [(sockets.connect(listener)[0], name, value)
                for name in range(100) for value in (1, 4, 20000)]
    sampling = sample()
    for sock, name, value in settings:
        with contextlib.suppress(OSError):
            sock.setsockopt(level, name, value)
    sampling.await_surveys()
    sampling.await_agreement()
    assert sampling.requests().count("F") == 2


def test_clocks_run_on(sockq, crowd, sample):
    calm, probing, stuck = (ours for ours, _ in crowd[:3])
    probing.setsockopt(IPPROTO_TCP, socket.TCP_KEEPIDLE, 1)
    probing.setsockopt(IPPROTO_TCP, socket.TCP_KEEPINTVL, 1)
    for sock in calm, probing:
        sock.setsockopt(SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    fill_the_window(stuck)
    sampling = sample()
    wait_until(lambda: len(sampling.requests()) > 70, sampling.requests)
    sampling.run.stop()
    assert sampling.requests().count("F") == 2

    def course(sock, field):
        """Each sample's time and value, in seconds."""
        return [(float(row[0]), int(row[1]) / 1e6) for row in sockq(
            "--replay", sampling.path, "-tWH", "--format=tsv", "-C", f"time,{field}",
            f"sport = {port_of(sock)}").rows]

    # A sample that is held up is later than its time says, so the quickest ones are compared.
    for field, direction in ("last_data_recv", 1), ("timer_expires", -1):
        leads = [direction * value - time for time, value in course(calm, field)]
        assert min(leads[:20]) == pytest.approx(min(leads[-20:]), abs=0.03, rel=0)
    busy = [value for _, value in course(stuck, "busy_time")]
    assert len(set(busy)) > 0.8 * len(busy)
    left = [value for _, value in course(probing, "timer_expires")]
    assert len(set(left)) > 10 and max(left) <= 1.1


def test_a_hold_up_leaves_no_clock_wrong(sockq, crowd, sample):
    """Each lookup takes 20 ms here, so the last of a run comes long after the run."""
    sampling = sample("-einject=sendto:delay_enter=20000")
    stirred = crowd[:120]
    sampling.run.process.send_signal(signal.SIGSTOP)
    for ours, _ in stirred:
        ours.shutdown(socket.SHUT_RD)
    sampling.run.process.send_signal(signal.SIGCONT)
    sampling.await_surveys()
    sampling.await_agreement()
    sampling.run.stop()

    def silences(*source):
        return {port: int(silence) / 1e6 for port, silence in sockq(
            *source, "-tH", "--format=tsv", "-C", "sport,last_data_recv", "dport = 80").rows}

    recorded, live = silences("--replay", sampling.path), silences()
    lags = {port: live[port] - recorded[port] for port in live}
    usual = statistics.median(lags.values())
    assert statistics.mean(lags[str(port_of(ours))] for ours, _ in stirred) > usual - 0.05


@pytest.mark.parametrize("unbound", [1, 2])
def test_twins_that_differ_at_most_in_their_device_both_show(alone, crowd, sockets, sample,
                                                             unbound):
    """An exact lookup for either finds the one that is bound to no device, or the newer."""
    alone.run("ip link add near type veth peer far")
    for device in "near", "far":
        alone.run(f"ip link set {device} up")
        alone.run(f"ip address add 10.9.0.1/24 dev {device}")
        alone.run(f"ip neighbour add 10.9.0.2 lladdr 02:00:00:00:00:01 dev {device}")
    sampling = sample()
    sampling.run.process.send_signal(signal.SIGSTOP)
    twins = {b"far": sockets.new(), b"near": sockets.new()}
    for device, twin in twins.items():
        twin.setsockopt(SOL_SOCKET, socket.SO_REUSEADDR, 1)
        twin.setsockopt(SOL_SOCKET, socket.SO_BINDTODEVICE, device)
        twin.bind(("10.9.0.1", 5000))
        twin.setblocking(False)
        assert twin.connect_ex(("10.9.0.2", 80)) == errno.EINPROGRESS
    for twin in list(twins.values())[-unbound:]:
        twin.setsockopt(SOL_SOCKET, socket.SO_BINDTODEVICE, b"")
    sampling.run.process.send_signal(signal.SIGCONT)
    begun = len(sampling.requests())
    wait_until(lambda: len(sampling.requests()) > begun + 10, sampling.requests)
    assert len(sampling.sockq("--replay", sampling.path, "-Htn", "sport = 5000").lines) == 2


def test_a_busy_crowd_is_dumped_and_an_idle_one_surveyed_again(crowd, sample):
    sampling = sample()

    def stir():
        for ours, theirs in crowd:
            ours.send(b"x")
            theirs.recv(1)
        return "FFFFF" in sampling.requests()

    wait_until(stir, sampling.requests)
    sampling.await_surveys()
    sampling.await_agreement()


def test_without_privilege_each_sample_is_a_dump(sockq_nobody, crowd, public_dir):
    sampling = Sampling(sockq_nobody, public_dir)
    wait_until(lambda: len(sampling.requests()) > 5, sampling.requests)
    assert set(sampling.requests()) == {"F"}
    assert sampling.run.stop().status == 0
