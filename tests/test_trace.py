"""--trace, on the real tracepoints."""

import contextlib
import itertools
import json
import os
import pathlib
import re
import signal
import socket
import subprocess
import sys
import time

import pytest

from support import wait_until
from support.sockets import port_of

CLOSED_PORT = 9
# The kernel's count is of the whole machine, so other traffic can bring this line about.
SKIPPED = re.compile(r"sockq: up to (\d+) events are missing: .*\n")


@pytest.fixture
def trace(sockq, netns, real_root):
    """trace(*args) starts one and returns, once it is attached, a function that ends it."""
    tried = sockq("--trace", "--duration", "10ms", status=None)
    if "built without" in tried.stderr or "BTF" in tried.stderr or "needs root" in tried.stderr:
        pytest.skip(tried.stderr)
    tried.check(0)

    def attached(run):
        assert run.running, run.stderr
        links = []
        for fd in os.listdir(f"/proc/{run.pid}/fd"):
            with contextlib.suppress(FileNotFoundError):
                links.append(os.readlink(f"/proc/{run.pid}/fd/{fd}"))
        return "anon_inode:[timerfd]" in links

    def start(*args):
        run = sockq.start("--format", "jsonl", *args)
        wait_until(lambda: attached(run), "the trace to attach")

        def finish():
            result = run.stop()
            assert not SKIPPED.sub("", result.stderr)
            return [json.loads(line) for line in result.lines]

        finish.run = run
        return finish

    return start


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_life_of_a_connection(trace, sockets, host):
    finish = trace("--trace=state", "-C", "+age,src,cookie")
    listener = sockets.listen(8080, host)
    client, server = sockets.connect(listener)
    cookie = int.from_bytes(client.getsockopt(socket.SOL_SOCKET, 57, 8), "little")
    client.sendall(bytes(1000))
    server.recv(1000, socket.MSG_WAITALL)
    server.close()
    client.recv(1)
    client.close()
    events = [event for event in finish() if event["cookie"] == cookie]
    assert [event["state"] for event in events] == [
        "SYN-SENT", "ESTAB", "CLOSE-WAIT", "LAST-ACK", "UNCONN"]
    last = events[-1]
    assert (last["src"], last["dport"], last["pid"]) == (host, 8080, os.getpid())
    assert last["bytes_acked"] == 1002  # with the SYN and the FIN
    assert last["age"] == sum(event["state_time"] for event in events[1:])


def test_later_events_keep_to_the_header(trace, sockets):
    run = trace("--trace=state,ack", "--format", "text", "-C", "state,seq,rtt,length,event").run
    listener = sockets.listen(8080)
    wait_until(lambda: "LISTEN" in run.stdout, "the first event")
    client, server = sockets.connect(listener)
    client.sendall(bytes(20000))
    server.recv(20000, socket.MSG_WAITALL)
    server.close()
    wait_until(lambda: "CLOSE-WAIT" in run.stdout, "the close")
    assert len({line.rindex(" ") for line in run.stop().lines}) == 1


def test_every_short_connection_appears(trace, sockets):
    finish = trace("--trace=state", "-C", "state,cookie,sport", "sport = :8080 and state = estab")
    listener = sockets.listen(8080)
    for _ in range(10_000):
        client = socket.create_connection(("127.0.0.1", 8080))
        sockets.abort(listener.accept()[0])
        client.close()
    assert len({event["cookie"] for event in finish()}) == 10_000


def test_resets_in_both_directions(trace, sockets):
    finish = trace("--trace=reset")
    client, server = sockets.connect(sockets.listen(8080))
    port = port_of(client)
    sockets.abort(server)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", CLOSED_PORT))
    seen = [(event["reset_by"], event["sport"], event["dport"]) for event in finish()]
    assert sorted(seen[:2]) == [("local", 8080, port), ("peer", port, 8080)]
    assert seen[-1][::2] == ("peer", CLOSED_PORT)


def test_retransmits_agree_with_the_socket(trace, sockq, scenario):
    def retransmitted():
        return int(sockq("-Htn", "-C", "total_retrans", "sport = :8080").stdout)

    finish = trace("--trace=retransmit", "sport = :8080")
    scenario("loss")
    before = retransmitted()
    finish.run.wait_for(lambda text: any(json.loads(line)["total_retrans"] >= before
                                         for line in text.split("\n")[:-1]))
    events = finish()
    assert before <= sum(event["segments"] for event in events) <= retransmitted()
    assert sum(event["segments"] for event in events) == events[-1]["total_retrans"]


@pytest.mark.parametrize("ending", ["delivered", "aborted"])
def test_retransmits_that_the_kernel_leaves_out_are_made_up_for(trace, sockq, netns, sockets,
                                                                ending):
    def retransmitted():
        return int(sockq("-Htn", "-C", "total_retrans", "dport = :8080").stdout)

    finish = trace("--trace=retransmit", "dport = :8080")
    client, server = sockets.connect(sockets.listen(8080))

    def drop_at(hook):
        netns.run("nft -f -", "flush ruleset; table inet t { chain c { "
                  f"type filter hook {hook} priority 0; tcp dport 8080 drop; }}; }}")

    drop_at("input")  # so that the first try leaves, and is never acknowledged
    client.send(b"x")
    drop_at("output")  # the socket counts what fails here, though nothing is sent
    reported = retransmitted()
    wait_until(lambda: retransmitted() > reported, "a retransmission that fails")
    if ending == "delivered":
        netns.run("nft flush ruleset")
        server.recv(1)
    counted = retransmitted()
    sockets.abort(client)
    events = finish()
    totals = itertools.accumulate(event["segments"] for event in events)
    assert [event["total_retrans"] for event in events] == list(totals)
    assert events[-1]["total_retrans"] >= counted
    assert any("seq" not in event for event in events)
    assert ("seq" in events[-1]) == (ending == "delivered")


def test_earlier_retransmits_are_not_made_up_for(trace, sockq, scenario):
    scenario("loss")
    before = int(sockq("-Htn", "-C", "total_retrans", "sport = :8080").stdout)
    finish = trace("--trace=retransmit", "sport = :8080")
    finish.run.wait_for(lambda text: text.count("\n") > 3)
    first = finish()[0]
    assert first["total_retrans"] - first["segments"] >= before


def test_zero_window_closes_and_opens(trace, scenario):
    finish = trace("--trace=cwnd", "sport = :8080")
    scenario("reader-resumes")

    def reopened(text):
        closed = [json.loads(line)["snd_wnd"] == 0 for line in text.split("\n")[:-1]]
        return True in closed and not closed[-1]

    finish.run.wait_for(reopened)
    finish()


def test_ack_shows_each_segment(trace, sockets):
    client, server = sockets.connect(sockets.listen(8080))
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    finish = trace("--trace=ack", "sport = :8080")
    for size in 10, 20, 30:
        client.sendall(bytes(size))
        server.recv(size)
    events = finish()
    assert [event["length"] for event in events] == [10, 20, 30]
    assert (events[2]["seq"] - events[0]["seq"]) % 2**32 == 30


@pytest.mark.parametrize("words, ports", [
    ("sport = :8001 or sport = :8003", [8001, 8003]),
    ("sport > :8001 and sport <= :8003", [8002, 8003]),
    ("not sport = :8002", [8001, 8003, 8004]),
    ("not ( sport >= :8002 and sport <= :8003 )", [8001, 8004]),
    ("src 127.0.0.1:8004 or src 10.0.0.1", [8004]),
    (":8002", [8002]),
    (" or ".join(f"sport = :{port}" for port in range(7904, 8003, 2)), [8002]),
])
def test_port_filters(trace, sockets, words, ports):
    finish = trace("--trace=state", words)
    for port in range(8001, 8005):
        sockets.listen(port)
    assert [event["sport"] for event in finish()] == ports


def test_scope_is_the_namespace(trace, new_netns, sockets):
    here = trace("--trace=state", "sport = :18765")
    everywhere = trace("--trace=state", "--all-netns", "sport = :18765")
    with new_netns("elsewhere").entered():
        sockets.listen(18765)
    assert here() == []
    assert [event["netns"] for event in everywhere()] == ["elsewhere"]


def test_lost_events_are_counted(trace, sockets):
    client, server = sockets.connect(sockets.listen(8080))
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    run = trace("--trace=ack", "-C", "length", "sport = :8080").run
    run.process.send_signal(signal.SIGSTOP)
    sent = 100_000
    for _ in range(sent):
        client.send(b"x")
        server.recv(1)
    run.process.send_signal(signal.SIGCONT)
    result = run.stop(status=None)
    lost = re.findall(r"lost (\d+) events", result.stderr)
    assert lost and len(result.lines) + int(lost[-1]) == sent


CHURN = """
import socket, struct
listener = socket.create_server(("127.0.0.1", 0))
while True:
    with socket.create_connection(listener.getsockname()) as client, listener.accept()[0]:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
"""


def make_the_kernel_skip(netns, pid):
    """Return its own count of the runs that it has skipped, of that process's programs."""
    def skipped():
        infos = ""
        for path in pathlib.Path(f"/proc/{pid}/fdinfo").iterdir():
            with contextlib.suppress(FileNotFoundError):
                infos += path.read_text()
        return sum(map(int, re.findall(r"recursion_misses:\s*(\d+)", infos)))

    # Packet steering makes one CPU interrupt the other with segments.
    netns.run("unshare --mount sh", "mount -t sysfs sysfs /sys && "
              "echo 3 >/sys/class/net/lo/queues/rx-0/rps_cpus || true")
    deadline = time.monotonic() + 10
    with contextlib.ExitStack() as load:
        for _ in range(4):
            load.callback(load.enter_context(subprocess.Popen([sys.executable, "-c", CHURN])).kill)
        while not skipped() and time.monotonic() < deadline:
            time.sleep(0.05)
    return skipped() or pytest.skip("the kernel skipped no event")


def test_skipped_events_are_counted(trace, sockq, netns, sockets, tmp_path):
    run = sockq.terminal("--trace=state", "--record", tmp_path / "t")
    run.wait_for(lambda text: sockets.listen() and "recorded" in text)
    skipped = make_the_kernel_skip(netns, run.pid)
    run.press("\x03")
    notice, progress = run.wait().text.split("\n")[-2:]
    told = SKIPPED.fullmatch(notice + "\n")
    assert told and int(told[1]) >= skipped and progress.startswith("recorded")
    assert told[0] in sockq("--replay", tmp_path / "t", "--trace", "sport = :1").stderr
    sockq("--replay", tmp_path / "t", "--report", tmp_path / "r")
    assert "skipped by the kernel, at most" in (tmp_path / "r").read_text()


def test_skips_of_other_kinds_are_not_counted(trace, netns):
    run = trace("--trace=retransmit").run
    make_the_kernel_skip(netns, run.pid)
    assert not run.stop().stderr


def test_without_privilege_it_names_the_alternative(sockq_nobody):
    result = sockq_nobody("--trace", status=1)
    assert "cannot trace" in result.stderr and "--changes" in result.stderr
