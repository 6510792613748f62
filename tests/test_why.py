"""--why on real sockets, and on recordings of every scenario."""

import csv
import io
import json
import os
import re
import shlex
import signal
import socket

import pytest

from support import CASES, wait_until
from support.program import NOBODY

RECORDINGS = CASES / "verdicts"


def why(sockq, *args):
    return json.loads(sockq("--why", "-j", *args).stdout)


def verdicts(findings):
    return [finding["verdict"] for finding in findings]


def until_found(sockq, *args):
    """On a loaded machine a run may see too little, but it may not see anything else."""
    return wait_until(lambda: why(sockq, *args), "a finding")


def fill(sock):
    sock.setblocking(False)
    with pytest.raises(BlockingIOError):
        while True:
            sock.send(bytes(65536))


def drain(sock):
    sock.setblocking(False)
    with pytest.raises(BlockingIOError):
        while True:
            sock.recv(1 << 20)


@pytest.fixture
def stalled(sockets):
    """A sender and a reader that does not read."""
    reader, sender = sockets.connect(sockets.listen(8080))
    fill(sender)
    return sender, reader


def replay(name):
    return "--replay", RECORDINGS / f"{name}.cubic.sockq"


@pytest.mark.parametrize("line", (RECORDINGS / "index.tsv").read_text().splitlines())
def test_recorded_scenario_gets_its_verdict(sockq, line):
    name, expected = line.split("\t")
    findings = why(sockq, "--replay", RECORDINGS / name)
    assert verdicts(findings) == ([] if expected == "ok" else [expected])
    for finding in findings:
        assert finding["summary"] and finding["next"] and finding["sockets"]
        assert len(finding["evidence"]) >= 2 and finding["count"] >= 1
        assert finding["certain"] == (expected not in ("mtu-blackhole", "dns-unanswered"))
    trouble = any(finding["severity"] != "info" for finding in findings)
    assert sockq("--why", "-q", "--replay", RECORDINGS / name, status=3 * trouble).stdout == ""


def test_unix_datagram_backlog_is_found_though_recv_q_shows_one_message(sockq):
    [finding] = why(sockq, *replay("unix-dgram"))
    [reader] = [sock for sock in finding["sockets"] if sock["at_fault"]]
    assert (reader["process"], reader["recv_q"], finding["count"]) == ("server", 100, 3)


@pytest.mark.parametrize("name, answer", [
    ("healthy-idle", r"idle for [\d.]+ s"),
    ("healthy-bulk", r"sending [\d.]+Mbps, "),
    ("healthy-rpc", r"[\d.]+ exchanges/s"),
    ("healthy-sse", r"sending [\d.]+kbps, limited by the application"),
    ("slow-server", r"request delivered [\d.]+ s ago, nothing back yet"),
])
def test_healthy_socket_gets_a_plain_answer(sockq, name, answer):
    text = sockq("--why", *replay(name), ":8080").stdout
    assert re.search(answer, text) and text.splitlines()[-1].startswith("Nothing is stuck or slow")
    assert len(sockq("--why", *replay(name)).lines) == 1


@pytest.mark.parametrize("form, delimiter", [("csv", ","), ("tsv", "\t")])
def test_tables_agree_with_json(sockq, form, delimiter):
    [finding] = why(sockq, *replay("small-sndbuf"))
    text = sockq("--why", *replay("small-sndbuf"), "--format", form).stdout
    [row] = csv.DictReader(io.StringIO(text), delimiter=delimiter)
    assert [row[key] for key in ("verdict", "summary", "next")] == \
        [finding[key] for key in ("verdict", "summary", "next")]
    assert "sndbuf 32768" in row["evidence"]


def test_metrics_have_a_series_for_each_verdict(sockq):
    lines = sockq("--why", *replay("accept-stalled"), "--format", "prometheus").lines
    assert 'sockq_finding_connections{verdict="accept-stalled",severity="stuck"} 3' in lines
    assert 'sockq_findings{verdict="loss",severity="slow"} 0' in lines


def test_counters_that_moved_are_given(sockq):
    assert "UDP receive drops" in sockq("--why", *replay("udp-drops")).lines[-1]
    assert why(sockq, *replay("udp-drops"))[0]["counters"]["UdpRcvbufErrors"] > 0


def test_filter_on_the_verdict_or_on_one_end(sockq):
    assert why(sockq, *replay("stopped-reader"), "verdict = loss") == []
    for end in "sport = :8080", "dport = :8080", "process = server", "verdict = reader-stopped":
        [finding] = why(sockq, *replay("stopped-reader"), end)
        assert (finding["process"], len(finding["sockets"])) == ("client", 2)
    [finding] = why(sockq, *replay("accept-queue-full"), "process = client")
    assert (finding["verdict"], finding["process"]) == ("accept-queue-full", "server")


def test_terminal_gets_wrapped_text_and_a_whole_command(sockq):
    screen = sockq.terminal("--why", *replay("stopped-reader"), columns=80, lines=40)
    screen.wait_for("timeout 5 strace -f -tt -T -p")
    text = sockq("--why", *replay("stopped-reader")).stdout
    assert max(map(len, text.splitlines())) > 80
    for word in text.split():
        screen.wait_for(word)


def test_columns_and_sort_are_refused(sockq):
    assert "verdict != ok" in sockq("--why", "--sort", "rtt", status=255).stderr


def test_stopped_reader_is_named_and_its_name_stays_text(sockq, stalled, holder):
    holder("sse", stalled[0])
    reader = holder("$(x)\x1b[2J'", stalled[1])
    [finding] = until_found(sockq)
    assert finding["verdict"] == "reader-stopped" and finding["certain"]
    assert f"$(x)\\x1b[2J' ({reader.pid}) stopped reading" in finding["summary"]
    assert finding["command"] == f"timeout 5 strace -f -tt -T -p {reader.pid}"
    assert sockq("-Ht", "-C", "verdict", "verdict != ok").rows == [["reader-stopped"]] * 2


def test_ancestor_is_not_traced(sockq, stalled):
    [finding] = until_found(sockq)
    assert shlex.split(finding["command"])[::5] == ["ps", str(os.getpid())]


def test_stream_and_recording_tell_the_start_and_the_end(sockq, stalled, tmp_path):
    path = tmp_path / "stall"
    recorder = sockq.start("--record", path, "-I", "0.1")
    stream = sockq.start("--why", "-W", "-I", "0.1", "--format", "jsonl")
    stream.wait_for('"began"')
    wait_until(lambda: sockq("--why", "-q", "--replay", path, status=None).status == 3)
    wait_until(lambda: drain(stalled[1]) or '"ended",' in stream.stdout, "the end")
    wait_until(lambda: why(sockq, "--replay", path)[0]["ended"])
    recorder.stop()
    events = [json.loads(line) for line in stream.stop().lines]
    assert [(e["event"], e["verdict"]) for e in events] == \
        [("began", "reader-stopped"), ("ended", "reader-stopped")]
    assert re.fullmatch(r"recovered after [\d.]+ s", events[1]["message"])
    assert re.search(r"from .* to .*, over after", sockq("--why", "--replay", path).lines[0])
    afterwards = "--why", "--replay", path, "--at=-0s"
    assert re.fullmatch(r"Nothing is stuck or slow: \d+ sockets at that time.",
                        sockq(*afterwards).lines[-1])
    assert why(sockq, *afterwards[1:]) == []
    sockq(*afterwards, "-q", status=0)


def test_ends_in_two_namespaces_make_one_finding(sockq, real_root, netns, new_netns, sockets,
                                                 holder):
    other = new_netns("other")
    netns.run("ip link add near type veth peer name far netns other")
    for where, device, address in (netns, "near", "fd09::1"), (other, "far", "fd09::2"):
        where.run(f"ip address add {address}/64 dev {device} nodad")
        where.run(f"ip link set {device} up")
    listener = sockets.listen(0, "fd09::1")
    with other.entered():
        reader, sender = sockets.connect(listener)
    ours = f"netns = {netns.inode} or netns = other"
    fill(sender)
    holder("curl", reader)
    [finding] = until_found(sockq, "--all-netns", ours)
    assert (finding["verdict"], finding["process"]) == ("reader-stopped", "curl")
    assert verdicts(until_found(sockq)) == ["zero-window"]


def test_command_enters_the_namespace_that_was_asked_about(sockq, new_netns, sockets):
    other = new_netns("other")
    other.run("nft -f -", "table inet t { chain c { type filter hook input priority 0; drop; }; }")
    with other.entered():
        sockets.listen(8080)
        client = sockets.new()
    client.setblocking(False)
    client.connect_ex(("127.0.0.1", 8080))
    [finding] = until_found(sockq, "-N", "other")
    assert finding["command"] == "ip netns exec other nft list ruleset"


def test_own_firewall_is_a_local_drop(sockq, netns, sockets):
    sender = sockets.connect(sockets.listen(8080))[1]
    netns.run("nft -f -", "table inet t { chain c { type filter hook output priority 0; drop; }; }")
    sender.send(bytes(5000))
    assert verdicts(until_found(sockq)) == ["local-drop"]


def test_unix_listener_that_does_not_accept(sockq, sockets):
    sockets.unix("\0stuck").listen(1)
    for _ in range(2):
        sockets.new(socket.AF_UNIX).connect("\0stuck")
    [finding] = until_found(sockq)
    assert (finding["verdict"], finding["count"]) == ("accept-queue-full", 2)
    assert "@stuck" in finding["summary"]


def test_stopped_worker_is_named_and_not_its_master(sockq, sockets, holder, cleanup):
    listener = sockets.listen(8080)
    sockets.new().connect(listener.getsockname())
    holder("master", listener, share=True)
    worker = holder("worker", listener)
    worker.process.send_signal(signal.SIGSTOP)
    cleanup.callback(worker.process.send_signal, signal.SIGCONT)
    [finding] = until_found(sockq)
    assert finding["summary"].startswith(f"worker ({worker.pid}) is not accepting")
    assert finding["evidence"]["owner_doing"] == "stopped"
    assert finding["command"] == f"kill -CONT {worker.pid}"


def test_slow_unix_reader_is_a_guess(sockq, sockets, holder):
    writer, reader = map(sockets.enter_context, socket.socketpair())
    fill(writer)
    holder("slow", reader, setup=f"""
import threading, time
def read():
    while os.read({reader.fileno()}, 20):
        time.sleep(0.02)
threading.Thread(target=read, daemon=True).start()""")
    findings = wait_until(lambda: [f for f in why(sockq) if f["verdict"] == "reader-slow"])
    assert (findings[0]["process"], findings[0]["certain"]) == ("slow", False)


def test_without_root_it_works_on_what_is_visible(sockq_nobody, stalled, holder):
    holder("sse", stalled[0], uid=NOBODY)
    [finding] = until_found(sockq_nobody)
    assert finding["verdict"] == "reader-stopped"
    assert re.match(r"The owner of 127.0.0.1:\d+ stopped reading .* so sse", finding["summary"])
    assert "As root, sockq names the process" in finding["next"]
    assert "without root" in sockq_nobody("--why").stderr


def test_rows_from_proc_give_a_probable_verdict_and_a_warning(sockq, stalled):
    def found():
        result = sockq("--why", "-tj", env={"PROC_NET_TCP": "/proc/net/tcp"})
        assert "without tcp_info" in result.stderr
        return json.loads(result.stdout)

    [finding] = wait_until(found)
    assert (finding["verdict"], finding["certain"]) == ("reader-stopped", False)


def test_interrupt_prints_what_was_found_so_far(sockq, stalled):
    run = sockq.start("--why", "--duration", "1h")
    until_found(sockq)
    until_found(sockq)
    assert "reader-stopped" in run.stop(signal.SIGINT).stdout


def test_reader_that_sleeps_between_bursts_is_slow_and_not_stopped(sockq, sockets, holder):
    reader, sender = sockets.connect(sockets.listen(8080))
    loop = """
import threading, time
def loop():
    while True:
        {}
threading.Thread(target=loop, daemon=True).start()"""
    holder("sse", sender, setup=loop.format(f"os.write({sender.fileno()}, bytes(65536))"))
    holder("curl", reader, setup=loop.format(
        f"[os.read({reader.fileno()}, 65536) for _ in range(200)], time.sleep(3.5)"))
    wait_until(lambda: sockq("-tq", "rwnd_limited > 4s", status=None).status == 0, "a second pause")
    [finding] = until_found(sockq)
    assert (finding["verdict"], finding["process"]) == ("reader-slow", "curl")
    assert "in bursts" in finding["summary"]


def test_requests_without_an_answer_are_told_but_are_no_alarm(sockq, sockets, holder):
    listener = sockets.listen(8080)
    pairs = [sockets.connect(listener) for _ in range(8)]
    for client, server in pairs[:7]:
        client.send(b"GET /")
        server.recv(5)
    holder("nginx", *(pair[0] for pair in pairs))
    holder("app", *(pair[1] for pair in pairs))
    wait_until(lambda: "not answered" in sockq("--why").stdout, "the wait to be long")
    lines = sockq("--why", ":8080").lines
    assert re.fullmatch(r" +nginx waits for app at 127.0.0.1:8080 on 7 connections, for up to .*",
                        lines[1])
    assert lines[-2] == "Sockets: 14 with an answer due, 2 quiet, 1 listening."
    assert lines[-1].startswith("Nothing is stuck or slow")


def test_filter_that_matches_nothing_is_no_clean_bill(sockq):
    assert sockq("--why", *replay("healthy-idle"), ":1").lines == \
        ["No socket matches the filter, so there is nothing to judge."]


def test_refused_connections_lead_to_the_trace(sockq, sockets):
    run = sockq.start("--why")
    wait_until(lambda: sockets.new().connect_ex(("127.0.0.1", 9)) and "judge" in run.stdout)
    assert "failed connects" in run.stdout and "--trace=reset" in run.stdout


def test_sockets_with_a_finding_are_not_counted_as_healthy(sockq):
    lines = sockq("--why", *replay("close-wait"), "state close-wait", "sport = :8080").lines
    assert re.fullmatch(r"Sockets: \d+ with a finding, \d+ (moving data|other).*", lines[-1])


def test_server_that_is_out_of_descriptors_is_told_so(sockq, sockets, holder):
    listener = sockets.listen(8080)
    for _ in range(70):
        sockets.new().connect(listener.getsockname())
    server = holder("server", listener, setup=f"""
import contextlib, resource, socket
listener, accepted = socket.socket(fileno={listener.fileno()}), []
resource.setrlimit(resource.RLIMIT_NOFILE, (60, 60))
with contextlib.suppress(OSError):
    while True:
        accepted.append(listener.accept())""")
    [finding] = until_found(sockq, ":8080")
    assert "run out of descriptors: it holds number 59, and its limit is 60" in finding["summary"]
    assert finding["command"] == f"ls /proc/{server.pid}/fd | wc -l"


def test_trouble_that_holds_at_a_moment_is_found(sockq):
    moment = *replay("stopped-reader"), "--at=-0s"
    assert verdicts(why(sockq, *moment)) == ["reader-stopped"]
    sockq("--why", "-q", *moment, status=3)
