"""Streams of samples, rates, --changes and waits."""

import contextlib
import json
import os
import pathlib
import re
import signal
import socket
import statistics
import subprocess
import threading
import time

import pytest

from support import PROJECT, diag, require, wait_until
from support.processes import subscriptions
from support.sockets import port_of


def records(text):
    return [json.loads(line) for line in text.split("\n")[:-1]]


@pytest.fixture
def transfer(sockets):
    """Sends 2 MB a second to port 5201, where it is read at once."""
    client, server = sockets.connect(sockets.listen(5201))
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    stop = threading.Event()

    def pump():
        start, sent = time.monotonic(), 0
        while not stop.wait(0.002):
            size = min(int((time.monotonic() - start) * 2e6) - sent, 30000)
            client.sendall(bytes(size))
            sent += len(server.recv(size, socket.MSG_WAITALL)) if size else 0

    thread = threading.Thread(target=pump)
    thread.start()
    yield
    stop.set()
    thread.join()


def test_rates_of_a_known_transfer(sockq, transfer):
    rows = records(sockq("-tc6", "-C", "sport,tx_rate,read_rate", "--format=jsonl").stdout)
    assert len(rows) == 12 and rows[0]["tx_rate"] is None
    for field, at_server in ("tx_rate", False), ("read_rate", True):
        rates = [row[field] for row in rows[2:] if (row["sport"] == 5201) == at_server]
        assert statistics.median(rates) == pytest.approx(2e6, rel=0.05)


@pytest.mark.parametrize("once", [[], ["-c1"]])
def test_a_single_listing_with_a_rate_takes_two_samples(sockq, transfer, once):
    [[rate]] = [row[-1:] for row in sockq("-Htn", "-C", "tx_rate", *once, "dport = :5201").rows]
    assert int(rate) > 0


def test_the_cwnd_log_plots_as_the_manual_says(sockq, transfer, tmp_path):
    gnuplot = require("gnuplot")
    log = sockq.start("-t", "dport = :5201 and bytes_acked > 1MB", "-I", "10ms", "--changes", "-C",
                      "time,cwnd,ssthresh,rtt,total_retrans", "--format", "tsv")
    log.wait_for(lambda text: text.count("\n") > 5)
    (tmp_path / "cwnd.tsv").write_text(log.stop().stdout)
    script = re.search(r"```gnuplot\n(.*?)```", (PROJECT / "docs/output.md").read_text(), re.S)[1]
    subprocess.run([gnuplot], input=script, text=True, cwd=tmp_path, check=True)
    plot = (tmp_path / "cwnd.svg").read_text()
    assert re.search(r"<title>cwnd</title>.*?( L[\d.,]+\s*){4}", plot, re.S)


def test_ticks_do_not_drift(sockq, sockets):
    """After a sample that came half an interval late, the next are back on the first's grid."""
    sockets.listen(80)
    run = sockq.start("-HtlW", "-I200ms", "-Ctime", "--format=csv")
    run.wait_for("\n")
    first = float(run.stdout.split()[0])
    run.process.send_signal(signal.SIGSTOP)
    time.sleep(0.3 + (first - time.time()) % 0.2)
    resumed = time.time()
    run.process.send_signal(signal.SIGCONT)
    run.wait_for(lambda text: sum(float(line) > resumed for line in text.split()) > 6)
    later = [float(line) for line in run.stop().lines if float(line) > resumed]
    assert min((moment - first + 0.001) % 0.2 for moment in later) < 0.04


def test_a_sample_that_overruns_is_followed_by_a_rest(sockq, netns, tmp_path):
    def open_if_read():
        with contextlib.suppress(OSError):
            return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)

    os.mkfifo(pipe := tmp_path / "pipe")
    run = sockq.start("-Ht", "-c2", "-I500ms", "-Ctime", "--format=csv",
                      env={"TCPDIAG_FILE": str(pipe)})
    for samples, delay in (1, 0.55), (2, 0):
        with open(wait_until(open_if_read, "a sample to begin"), "wb") as dump:
            time.sleep(delay)
            dump.write(diag.dump(diag.inet()))
        run.wait_for(lambda text: text.count("\n") == samples)
    first, second = map(float, run.wait().lines)
    assert second - first > 0.9


def test_each_sample_is_flushed_and_a_signal_ends_the_stream(sockq, sockets):
    sockets.listen(80)
    for form in "text", "json", "csv":
        run = sockq.start("-W", "-I1h", "-n", "--format", form)
        run.wait_for("LISTEN")
        assert run.stop(signal.SIGTERM).stdout.endswith("\n")


def test_shapes_of_a_stream(sockq, sockets):
    def stream(*args):
        return sockq("-tlc3", "-I10ms", *args)

    assert stream("-j").lines == ["[]"] * 3
    assert [row[1] for row in stream("--count").rows] == ["count", "0", "0", "0"]
    sockq("-tlqc2", "-I10ms", status=2)
    sockets.listen(80), sockets.listen(81)
    assert [row[1] for row in stream("-Csport", "--sort=-sport", "--top=1").rows] == \
        ["sport", "81", "81", "81"]
    assert len(stream("-H", "--top=1").lines) == 3
    samples = records(stream("-j").stdout)
    assert [len({row["time"] for row in sample}) for sample in samples] == [1, 1, 1]
    assert sockq("-Wq").stdout == ""


def wait_for_a_sample(run):
    """Until sockq, which sleeps once a sample, has taken a whole one."""
    def sleeps():
        status = pathlib.Path(f"/proc/{run.pid}/status").read_text()
        return int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", status, re.M)[1])

    before = sleeps()
    wait_until(lambda: sleeps() > before + 8)


class Changes:
    """sockq --changes, whose rows are expected one after the other."""

    def __init__(self, sockq, columns, *args):
        self.run = sockq.start("--changes", "-I10ms", "--format=csv", "-C", columns, *args)
        self.run.wait_for(",event\n")
        self.expected = []

    def expect(self, *rows):
        self.expected += rows
        self.run.wait_for(lambda text: text.count("\n") > len(self.expected))
        lines = self.run.stdout.splitlines()[1:]
        assert [line.partition(",")[2] for line in lines] == self.expected


def test_changes(sockq, sockets):
    listener = sockets.listen(80)
    sockets.connect(listener)
    changes = Changes(sockq, "recv_q", "-t", "sport = :80")
    client, server = sockets.connect(listener)
    changes.expect("0,opened")
    client.send(b"hello")
    changes.expect("5,changed")
    sockets.abort(server)
    changes.expect("5,closed")


@pytest.mark.parametrize("columns", [[], ["-C+sport"]])
def test_the_header_of_changes_lines_up_with_their_rows(sockq, sockets, columns):
    run = sleeping(sockq.start("-tln", "--changes", "-I10ms", *columns))
    sockets.listen(80)
    run.wait_for("opened")
    header, row = run.stop().lines
    assert header.lower().index("event") == row.index("opened")


def test_a_silent_stream_ends_when_its_reader_does(sockq, netns):
    run = sockq.start("-t", "--changes", "-I10ms", "--format=csv", stdout=subprocess.PIPE)
    assert run.process.stdout.readline().startswith(b"time,")
    run.process.stdout.close()
    assert run.wait().stderr == ""


def test_clocks_and_idle_rates_are_no_change(sockq, sockets):
    sockets.connect(sockets.listen(80))
    assert sockq("-Ht", "--changes", "-c8", "-I10ms", "-C", "last_data_sent,tx_rate").stdout == ""


def test_coming_to_match_and_ceasing_to_are_changes(sockq, sockets):
    client, server = sockets.connect(sockets.listen(80))
    changes = Changes(sockq, "recv_q", "-t", "recv_q > 0")
    for size in 3, 4:
        client.send(bytes(size))
        changes.expect(f"{size},changed")
        server.recv(size)
        changes.expect("0,changed")


@pytest.mark.parametrize("events", [["opened"], ["changed"], ["closed"], ["opened", "closed"]])
def test_a_filter_chooses_among_the_changes(sockq, sockets, events):
    listener = sockets.listen(80)
    wanted = " or ".join(f"event = {event}" for event in events)
    changes = Changes(sockq, "recv_q", "-t", f"sport = :80 and ( {wanted} )")

    def step(row):
        if row.partition(",")[2] in events:
            changes.expect(row)
        else:
            wait_for_a_sample(changes.run)

    for _ in range(2):
        client, server = sockets.connect(listener)
        step("0,opened")
        client.send(b"hello")
        step("5,changed")
        sockets.abort(server)
        step("5,closed")


def test_leaving_the_selected_state_is_no_close(sockq, sockets):
    client, server = sockets.connect(sockets.listen(80))
    changes = Changes(sockq, "state", "-t", "state", "established", "sport = :80")
    client.shutdown(socket.SHUT_WR)
    changes.expect("CLOSE-WAIT,changed")


class Feed:
    """Gives sockq made-up samples, each of which stays until the next replaces it."""

    def __init__(self, path):
        self.path = path

    def put(self, cookie, **info):
        fresh = self.path.with_suffix(".new")
        fresh.write_bytes(diag.dump(diag.inet(cookie=cookie, attrs=[diag.tcp_info(**info)])))
        fresh.replace(self.path)


def rows_around(sockq, tmp_path, columns, before, after):
    feed = Feed(tmp_path / "dump")
    feed.put(**before)
    run = sockq.start("-tW", "-I20ms", "--format=jsonl", "-C", columns,
                      env={"TCPDIAG_FILE": feed.path})
    run.wait_for("\n")
    feed.put(**after)
    seen = run.stdout.count("\n")
    run.wait_for(lambda text: text.count("\n") > seen + 3)
    return records(run.stop().stdout)


def test_a_counter_that_wraps(sockq, tmp_path):
    rows = rows_around(sockq, tmp_path, "retrans_pct",
                       {"cookie": 1, "total_retrans": 2**32 - 4, "data_segs_out": 2**32 - 50},
                       {"cookie": 1, "total_retrans": 6, "data_segs_out": 150})
    assert [row["retrans_pct"] for row in rows if row["retrans_pct"] is not None] == [5]


def test_a_reused_address_pair_starts_afresh(sockq, tmp_path):
    rows = rows_around(sockq, tmp_path, "cookie,tx_rate", {"cookie": 1, "bytes_acked": 10},
                       {"cookie": 2, "bytes_acked": 10**9})
    assert [row["tx_rate"] for row in rows if row["cookie"] == 2][:2] == [None, 0]


def test_a_real_reused_address_pair_closes_and_opens(sockq, sockets):
    listener = sockets.listen(80)
    client, server = sockets.connect(listener)
    port = port_of(client)
    changes = Changes(sockq, "dport", "-t", "sport = :80")
    changes.run.process.send_signal(signal.SIGSTOP)
    sockets.abort(client)
    sockets.abort(server)
    sockets.connect(listener, port)
    changes.run.process.send_signal(signal.SIGCONT)
    changes.run.wait_for(lambda text: f"{port},closed" in text and f"{port},opened" in text)


def test_events_are_added_up_over_the_whole_run(sockq, sockets):
    listener = sockets.listen(80)
    run = sockq.start("-HtnE", "-c3", "--group-by=sport", "-Cevent", "sport = :80")
    wait_until(lambda: subscriptions(run), "the subscription")
    for _ in range(3):
        for end in sockets.connect(listener):
            end.close()
    assert run.wait().rows == [["80", "3", "closed"]]


def sleeping(run):
    def polls():
        with open(f"/proc/{run.pid}/wchan") as file:
            return "poll" in file.read()

    wait_until(polls, "sockq to wait")
    return run


def test_wait(sockq, sockets):
    run = sleeping(sockq.start("-Htln", "--wait", ":80"))
    listener = sockets.listen(80)
    assert [row[3] for row in run.wait().rows] == ["127.0.0.1:80"]
    assert sockq("-tlq", "--wait=0", ":80").stdout == ""
    run = sleeping(sockq.start("-tl", "--wait-gone", ":80"))
    listener.close()
    assert run.wait().stdout == ""


def test_a_wait_times_out_whatever_the_interval(sockq, sockets):
    sockets.listen(80)
    for args in ("--wait=300ms", ":81"), ("--wait-gone=300ms", ":80"):
        start = time.monotonic()
        assert sockq("-tl", "-I1h", *args, status=2).stdout == ""
        assert time.monotonic() - start >= 0.3


def test_an_interrupted_wait_is_no_success(sockq, netns):
    sleeping(sockq.start("-t", "--wait")).stop(signal.SIGTERM, status=-signal.SIGTERM)


def test_a_rate_is_not_gone_before_it_is_known(sockq, transfer):
    sockq("-t", "--wait-gone=100ms", "tx_rate > 0", status=2)
