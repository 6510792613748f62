"""-s"""

import csv
import json

import pytest

from support import require

SOCKSTAT = """sockets: used 290
TCP: inuse 6 orphan 2 tw 3 alloc 1000000 mem 0
UDP: inuse 5 mem 0
UDPLITE: inuse 99
RAW: inuse 1
FRAG: inuse 4 memory 0
"""
SOCKSTAT6 = "TCP6: inuse 10\nUDP6: inuse 20\nRAW6: inuse 30\nFRAG6: inuse 40 memory 0\n"
SNMP = """Ip: Forwarding CurrEstab
Ip: 1 99
Tcp: RtoAlgorithm MaxConn CurrEstab InSegs
Tcp: 1 -1 7 123
"""
FIGURES = {"sockets": 290, "tcp": 19, "tcp_estab": 7, "tcp_closed": 3, "tcp_orphaned": 2,
           "tcp_timewait": 3, "raw4": 1, "raw6": 30, "udp4": 5, "udp6": 20, "tcp4": 6, "tcp6": 10,
           "frag4": 4, "frag6": 40}


@pytest.fixture
def counters(tmp_path):
    (tmp_path / "net").mkdir()
    for name, text in ("sockstat", SOCKSTAT), ("sockstat6", SOCKSTAT6), ("snmp", SNMP):
        (tmp_path / "net" / name).write_text(text)
    return {"PROC_ROOT": tmp_path}


def test_the_text_is_that_of_ss_but_for_the_tcp_total(sockq, ss, counters):
    expected = [line.rstrip(" ") for line in ss("-s", env=counters).lines]
    expected[1] = "TCP:   19 (estab 7, closed 3, orphaned 2, timewait 3)"
    assert sockq("-s", env=counters).lines == expected


def test_every_format_has_the_same_figures(sockq, counters):
    def run(name):
        return sockq("-s", "--format", name, env=counters)

    assert json.loads(run("json").stdout) == [FIGURES]
    assert [json.loads(line) for line in run("jsonl").lines] == [FIGURES]
    for name, delimiter in ("csv", ","), ("tsv", "\t"):
        row, = csv.DictReader(run(name).lines, delimiter=delimiter)
        assert {key: int(value) for key, value in row.items()} == FIGURES
    samples = [row for row in run("prometheus").rows if row[0] != "#"]
    assert samples == [[f"sockq_total_{key}", str(value)] for key, value in FIGURES.items()]


def test_the_tcp_total_agrees_with_the_listing(sockq, every_socket, sockets, new_netns):
    sockets.new().bind(("127.0.0.1", 7100))
    sockets.new()
    with new_netns().entered():
        sockets.connect(sockets.listen())
    states = [row[0] for row in sockq("-Htan").rows]
    figures, = json.loads(sockq("-sj").stdout)
    assert {"TIME-WAIT", "SYN-RECV"} <= set(states)
    assert figures["tcp"] == len(states)
    assert figures["tcp_closed"] == states.count("TIME-WAIT") + states.count("UNCONN")


@pytest.mark.parametrize("args, listed", [("-s", False), ("-sa", False), ("-stln", True)])
def test_a_listing_follows_only_if_something_is_selected(sockq, sockets, args, listed):
    sockets.listen(7100)
    output = sockq(args).stdout
    assert output.startswith("Total: ") and (":7100" in output) == listed


def test_a_kernel_without_ipv6_counts_none(sockq, counters, tmp_path):
    (tmp_path / "net/sockstat6").unlink()
    assert json.loads(sockq("-sj", env=counters).stdout)[0]["tcp"] == 9


@pytest.mark.parametrize("name", ["sockstat", "snmp"])
def test_missing_or_foreign_counters_are_an_error(sockq, counters, tmp_path, name):
    (tmp_path / "net" / name).write_text("something else\n")
    assert name in sockq("-s", env=counters, status=1).stderr
    (tmp_path / "net" / name).unlink()
    result = sockq("-s", env=counters, status=1)
    assert name in result.stderr and not result.stdout


@pytest.mark.parametrize("allocated, closed", [(2, 1), (1, 0)])
def test_bound_sockets_are_sought_only_if_the_counters_allow_one(
        sockq, sockets, tmp_path, allocated, closed):
    sockets.new().bind(("127.0.0.1", 7100))
    if not sockq("-HtB").rows:
        pytest.skip("the kernel cannot list sockets that are only bound")
    (tmp_path / "snmp").write_text(SNMP)
    (tmp_path / "sockstat").write_text(f"sockets: used 2\nTCP: inuse 1 tw 0 alloc {allocated}\n")
    cover = f'mount --bind {tmp_path} /proc/$$/task/$$/net && exec "$@"'
    result = sockq("-sj", wrapper=[require("unshare"), "-m", "sh", "-c", cover, "sh"], status=None)
    if "mount:" in result.stderr:
        pytest.skip("the kernel allows no mount there")
    assert json.loads(result.stdout)[0]["tcp_closed"] == closed
