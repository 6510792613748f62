"""Made-up dumps, printed as ss 7.1 prints them, and dumps that are broken."""

import errno
import re
import socket

import pytest

from support import CASES, diag

DUMPS = CASES / "dumps"
INDEX = [line.split("\t") for line in (DUMPS / "index.tsv").read_text().splitlines()]


@pytest.fixture
def replay(sockq, tmp_path):
    def run(data, *args, **options):
        (tmp_path / "dump").write_bytes(data)
        return sockq(*args, env={"TCPDIAG_FILE": tmp_path / "dump"}, **options)

    return run


@pytest.mark.parametrize("dump, expected, args", INDEX, ids=[case[1] for case in INDEX])
def test_byte_for_byte(sockq, netns, dump, expected, args):
    result = sockq(*args.split(), env={"TCPDIAG_FILE": DUMPS / dump, "LC_ALL": "C"})
    assert result.stdout == (DUMPS / expected).read_text()
    assert result.stderr == ""


def test_a_dump_keeps_its_order(replay):
    data = diag.dump(diag.inet("::1", 3, "::1"), diag.inet(sport=1),
                     diag.inet(sport=2, dst="0.0.0.0", dport=0, state=diag.LISTEN))
    assert [row[3] for row in replay(data, "-Htan").rows] == \
        ["[::1]:3", "127.0.0.1:1", "127.0.0.1:2"]


def test_a_socket_sent_twice_is_listed_once(replay):
    twice = diag.inet(sport=1)
    data = diag.dump(twice, diag.inet(sport=2), twice, diag.inet(sport=3))
    assert [row[3] for row in replay(data, "-Htan").rows] == \
        ["127.0.0.1:1", "127.0.0.1:2", "127.0.0.1:3"]


@pytest.mark.parametrize("bytes_per_second, shown", [
    (124, "992bps"), (125, "1kbps"), (124_900, "999kbps"), (124_990, "1Mbps"),
    (124_990_000, "1Gbps"), (124_990_000_000, "1Tbps"),
])
def test_no_rate_has_an_exponent(replay, bytes_per_second, shown):
    data = diag.dump(diag.inet(attrs=[diag.tcp_info(delivery_rate=bytes_per_second)]))
    assert re.search(r"delivery_rate (\S+)", replay(data, "-ti").stdout)[1] == shown


def test_no_queue_is_negative(replay):
    data = diag.dump(diag.inet(recv_q=2**31, send_q=2**32 - 1))
    assert replay(data, "-Htn").rows[0][1:3] == ["2147483648", "4294967295"]


def test_an_expired_timer_reads_0ms(replay):
    data = diag.dump(diag.inet(timer=1, expires=0, retrans=2))
    assert replay(data, "-Htno").rows[0][-1] == "timer:(on,0ms,2)"


def test_widths_hold_over_a_long_listing(replay):
    rows = [diag.inet(sport=1 + n, dport=60000 - n) for n in range(20_000)]
    lines = replay(diag.dump(*rows), "-Htn").lines
    assert len(lines) == 20_000
    assert {line.rindex(":") for line in lines} == {lines[0].rindex(":")}


def test_a_record_larger_than_a_batch_is_read(replay):
    data = diag.dump(diag.inet(sport=1, attrs=[diag.attribute(200, bytes(40_000))]))
    assert replay(data, "-Htn").rows[0][3] == "127.0.0.1:1"


ROW = diag.inet()
BROKEN = {
    "refused": diag.error(errno.EPERM),
    "refused midway": ROW + diag.error(errno.ENOBUFS),
    "error in the last message": ROW + diag.done(errno.EMSGSIZE),
    "empty": b"",
    "no end": ROW,
    "cut in a header": ROW + ROW[:7],
    "cut in a message": ROW + ROW[:40],
    "message too short for a socket": diag.dump(diag.message(bytes([socket.AF_INET, 1, 0, 0]))),
    "zero length": bytes(64),
    "text": b"State Recv-Q Send-Q Local Address:Port\n" * 10,
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_dump_is_an_error(replay, name):
    assert replay(BROKEN[name], "-tan", status=1).stderr.strip()


def test_a_refusal_names_its_cause(replay):
    assert "Operation not permitted" in replay(BROKEN["refused"], "-tan", status=1).stderr


def test_a_missing_dump_is_an_error(sockq, tmp_path):
    result = sockq("-tan", env={"TCPDIAG_FILE": tmp_path / "absent"}, status=1)
    assert "absent" in result.stderr and "No such file" in result.stderr
