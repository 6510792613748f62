"""-E"""

import json
import os
import re
import signal
import socket
import subprocess
import time

import pytest

from support import wait_until
from support.processes import subscriptions


@pytest.fixture
def follow(sockq, netns):
    def start(*args, program=sockq, **options):
        run = program.start("-E", *args, **options)
        wait_until(lambda: not run.running or subscriptions(run), "the subscription")
        return run

    return start


def close_udp(port, host="127.0.0.1"):
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET,
                       socket.SOCK_DGRAM) as sock:
        sock.bind((host, port))


def test_each_close_is_a_row_at_once_with_no_junk_queues(follow, sockets):
    run = follow("-tn")
    assert not run.stdout
    listener = sockets.listen(7100)
    client, server = sockets.connect(listener)
    client.send(b"unread")
    for count, sock in enumerate((client, server, listener), 2):
        sockets.abort(sock)
        run.wait_for(lambda out: out.count("\n") == count)
    header, *rows = run.stop().rows
    assert header[:3] == ["State", "Recv-Q", "Send-Q"]
    assert [row[:3] for row in rows] == [["UNCONN", "0", "0"]] * 3
    assert rows[2][3] == "127.0.0.1:7100"


def test_an_event_has_the_final_counters(follow, sockets):
    client, server = sockets.connect(sockets.listen(7100))
    run = follow("-ti", "-c1", "--format", "jsonl", "sport = :7100")
    client.sendall(bytes(1000))
    client.close()
    assert len(server.recv(2000, socket.MSG_WAITALL)) == 1000
    server.close()
    event = json.loads(run.wait().stdout)
    assert (event["event"], event["bytes_received"]) == ("closed", 1001)
    assert "time" in event and "recv_q" not in event


@pytest.mark.parametrize("flags, groups",
                         [("-t4", 1), ("-u4", 2), ("-t", 5), ("-6", 12), ("-n", 15)])
def test_only_the_selected_groups_are_joined(follow, flags, groups):
    run = follow(flags)
    assert [int(row[3], 16) for row in subscriptions(run)] == [groups]


def test_the_filter_applies_and_c_counts_what_is_shown(follow):
    run = follow("-Hn", "-c2", "sport >= :7102")
    for port in range(7100, 7105):
        close_udp(port, "::1")
    rows = run.wait().rows
    assert len(rows) == 2 and all(row[0] == "udp" and row[4] >= "[::1]:7102" for row in rows)


def test_groups_are_printed_at_the_end(follow):
    run = follow("-u", "--group-by", "sport", "-c3", "--format", "jsonl")
    for port in 7100, 7101, 7100:
        close_udp(port)
    assert [(row["sport"], row["count"]) for row in map(json.loads, run.wait().lines)] == [
        (7100, 2), (7101, 1)]


def test_a_quiet_run_ends_with_its_duration(sockq, netns):
    assert not sockq("-E", "--duration", "50ms").stdout
    sockq("-Eq", "--duration", "50ms", status=2)


def test_the_owner_comes_from_an_earlier_dump(follow, holder):
    """Nothing says when a dump has seen the socket, so each try holds its own for longer."""
    run = follow("-Hunp", "-I", "10ms")
    expected = []

    def closed_with_owner():
        # Made by the child itself, or a dump could see this process hold it first.
        child = holder("keeper", setup="import socket; held = socket.socket(type=2); "
                                       "held.bind(('127.0.0.1', 0))")
        time.sleep(0.05 * len(expected))
        child.stop()
        expected.append(f'users:(("keeper",pid={child.pid},fd=')
        return any(users in run.stdout for users in expected)

    wait_until(closed_with_owner, "an event with its owner")


def test_every_close_is_shown_or_counted_as_lost(follow, sockq_nobody):
    """Without privilege the queue is small, and a stopped reader lets it overflow."""
    def overflowing():
        for _ in range(1000):
            close_udp(7100)
        rounds.append(1000)
        return int(subscriptions(run)[0][8])  # drops

    rounds = []
    run = follow("-Hun", program=sockq_nobody)
    os.kill(run.pid, signal.SIGSTOP)
    wait_until(overflowing, "the queue to overflow")
    closes = sum(rounds)
    os.kill(run.pid, signal.SIGCONT)

    def lost():
        return int((["0"] + re.findall(r"lost (\d+) events", run.stderr))[-1])

    wait_until(lambda: lost() + run.stdout.count("\n") == closes, "the sum to be right")
    assert len(run.stop().lines) == closes - lost() and lost() > 0


def test_a_recording_gives_its_closes_again(sockq, sockets, tmp_path):
    recording, sock = tmp_path / "closes.sockq", sockets.udp(7100)
    run = sockq.start("-u", "--record", recording, "-I", "10ms")

    def replayed(*args):
        return sockq("--replay", recording, "-Hunap", *args, status=None).stdout

    wait_until(lambda: subscriptions(run) and ":7100" in replayed(), "a recorded sample")
    sock.close()
    event = wait_until(lambda: replayed("-E"), "the recorded close")
    assert "127.0.0.1:7100" in event and f"pid={os.getpid()}," in event
    run.stop()


def test_it_ends_when_its_reader_leaves(follow):
    run = follow("-t", stdout=subprocess.PIPE)
    run.process.stdout.close()
    assert not run.wait().stderr


def test_other_tables_have_no_events(sockq):
    assert "TCP and UDP" in sockq("-Ex", status=255).stderr


@pytest.mark.parametrize("test", ["fwmark 1", "uid = 0", "not dev lo and rmem > 0", "cc = bbr"])
def test_a_filter_that_no_event_can_answer_is_an_error(sockq, netns, test):
    assert "close event" in sockq("-Et", "--duration", "1s", test, status=1).stderr
