"""--diff ranks what changed, and ignores what always does."""

import csv
import json
import os
import socket
from datetime import datetime

import pytest

from support import CASES, wait_until
from test_recording import short_connections  # noqa: F401


@pytest.fixture
def record(sockq, tmp_path):
    def make(name, *args):
        sockq("--record", tmp_path / name, "-c3", "-I50ms", *args)
        return tmp_path / name

    return make


def changes(sockq, normal, *args):
    report = json.loads(sockq("--diff", normal, "--json", *args).stdout)
    return [(change.get("process"), change["role"], change.get("service"), change["measure"],
             change["change"]) for change in report["changes"]]


def now(sockq, normal, *args):
    return changes(sockq, normal, "-c3", "-I50ms", *args)


def test_listeners_that_went_and_came_rank_first(sockq, sockets, holder, record):
    web = sockets.listen(8080)
    metrics = holder("metrics", sockets.listen(9100))
    normal = record("normal")
    metrics.stop()
    holder("intruder", sockets.listen(4444, "0.0.0.0"), sockets.udp(53))
    holder("client", *(sockets.connect(web)[0] for _ in range(20)))
    found = now(sockq, normal)
    assert found[0] == ("metrics", "listener", "127.0.0.1:9100", "listeners", "went")
    assert sorted(found[1:3]) == [("intruder", "listener", "0.0.0.0:4444", "listeners", "came"),
                                  ("intruder", "listener", "127.0.0.1:53", "listeners", "came")]
    assert sorted(change[1:] for change in found[3:]) == [
        ("inbound", ":8080", "connections", "rose"),
        ("outbound", "127.0.0.1:8080", "connections", "rose")]


def test_another_host_with_other_pids_and_ports_is_no_change(sockq, sockets, holder, new_netns,
                                                             record):
    def host(name, address, first_port):
        with new_netns().entered() as netns:
            netns.run(f"ip address add {address}/32 dev lo")
            web, random = sockets.listen(8080), sockets.listen(first_port)
            ends = [sockets.connect(listener, first_port + 1 + n)
                    for n, listener in enumerate([web, random] * 5)]
            holder("server", web, random, sockets.listen(22, address), *(end[1] for end in ends),
                   sockets.unix(f"\0agent.{first_port}"), sockets.udp(first_port))
            holder("client", *(end[0] for end in ends))
            return record(name)

    normal, other = host("a", "10.0.0.1", 40000), host("b", "10.0.0.2", 50000)
    assert changes(sockq, normal, "--replay", other) == []
    assert "Nothing has changed" in sockq("--diff", normal, "--replay", other).stdout
    assert not sockq("--diff", normal, "--replay", other, "-q", status=2).stdout


@pytest.mark.parametrize("trouble, expected", [
    ("stopped-reader", {("client", "outbound", "recv_q"), ("server", "inbound", "send_q")}),
    ("close-wait", {("server", "inbound", "close_wait")}),
    ("churn", {("server", "inbound", "open_rate")}),
    ("loss", {("server", "inbound", "retrans_rate"), ("client", "outbound", "rx_rate")}),
    ("accept-stalled", {("server", "listener", "accept_q")})])
def test_trouble_shows_against_a_healthy_run(sockq, scenario, record, trouble, expected):
    healthy = scenario("healthy-idle")
    normal = record("normal")
    healthy.stop()
    scenario(trouble)

    def risen():
        return {(change[0], change[1], change[3])
                for change in changes(sockq, normal, "-c3", "-I200ms") if change[4] == "rose"}

    wait_until(lambda: expected <= risen(), lambda: f"{expected} among {risen()}")


@pytest.mark.parametrize("trouble, cause", [
    ("slow-reader", ("client", "recv_q")), ("stopped-reader", ("client", "recv_q")),
    ("loss", ("server", "retrans_rate")), ("path-queue", ("server", "rtt"))])
def test_the_cause_ranks_above_its_effects(sockq, trouble, cause):
    normal, bad = (CASES / "verdicts" / f"{name}.cubic.sockq" for name in ("healthy-bulk", trouble))
    first = changes(sockq, normal, "--replay", bad)[0]
    assert (first[0], first[3]) == cause


def test_short_connections_count_once_with_their_bytes_and_their_owner(
        sockq, sockets, holder, new_netns, record, short_connections):  # noqa: F811
    with new_netns().entered():
        holder("client", sockets.connect(sockets.listen(8080))[0])
        normal = record("normal", "-t")
    report = json.loads(sockq("--diff", normal, "--replay", short_connections, "--json").stdout)
    began, ended = (datetime.fromisoformat(report["now"][end]) for end in ("from", "to"))
    seconds = (ended - began).total_seconds()
    amounts = {(change["role"], change["measure"]): change["now"] * seconds
               for change in report["changes"]}
    for role in "inbound", "outbound":
        assert amounts[role, "open_rate"] == pytest.approx(64, rel=0.02)
    assert amounts["outbound", "rx_rate"] == pytest.approx(64 * 16384, rel=0.02)
    assert {change.get("process") for change in report["changes"]
            if change["role"] == "outbound"} == {"client"}


def test_one_client_among_several_is_named(sockq, sockets, record):
    listener = sockets.listen(8080)

    def connect_from(address):
        client = sockets.new()
        client.bind((address, 0))
        client.connect(listener.getsockname())
        sockets.callback(sockets.abort, listener.accept()[0])

    connect_from("127.0.0.2")
    normal = record("normal")
    for address in ["127.0.0.3"] + ["127.0.0.9"] * 30:
        connect_from(address)
    found = json.loads(sockq("--diff", normal, "--json", "-c1").stdout)["changes"]
    assert [(change.get("client"), change["normal"], change["now"]) for change in found
            if change["role"] == "inbound"] == [(None, 1, 32), ("127.0.0.9", 0, 30)]


def test_only_what_was_recorded_is_compared(sockq, sockets, record):
    sockets.udp(53)
    sockets.listen(22)
    assert now(sockq, record("tcp", "-t")) == []
    assert "none of the tables" in sockq("--diff", record("udp", "-u"), "-t", status=1).stderr
    assert "filter" in sockq("--diff", record("some", ":53"), "-c1").stderr


def test_formats_agree_and_names_stay_text(sockq, sockets, holder, record):
    normal = record("normal")
    holder(b"=a,\"\x1b[2J\n", sockets.listen(80),
           sockets.unix(b"\0x\x1b\ny", socket.SOCK_SEQPACKET))
    args = "--diff", normal, "--replay", record("now")
    whole = json.loads(sockq(*args, "--json").stdout)
    assert whole["normal"]["host"] == os.uname().nodename and whole["now"]["samples"] == 3
    assert [json.loads(line) for line in sockq(*args, "--format=jsonl").lines] == whole["changes"]
    rows = list(csv.DictReader(sockq(*args, "--format=csv").lines))
    assert [row["change"] for row in rows] == ["came", "came"]
    text = sockq(*args)
    assert len(text.lines) == 6 and "\x1b" not in text.stdout
    assert len(sockq(*args, "-H", "--top=1").lines) == 1


def test_at_compares_that_moment_and_not_all_that_follows(sockq, sockets, record, tmp_path):
    normal, incident = record("normal"), tmp_path / "incident"
    listener = sockets.listen(4444)
    run = sockq.start("--record", incident, "-I50ms")

    def recorded(*args):
        return sockq("--replay", incident, "-tlH", *args, status=None).stdout

    wait_until(lambda: recorded("--at", "+3s"), "three seconds of it")
    listener.close()
    wait_until(lambda: not recorded(), "its end")
    run.stop()
    assert [change[2:] for change in changes(sockq, normal, "--replay", incident, "--at", "+0s")] \
        == [("127.0.0.1:4444", "listeners", "came")]
    span = json.loads(sockq("--diff", normal, "-j", "--replay", incident, "--at", "+0s").stdout)
    assert 2 <= span["now"]["samples"] <= 42
