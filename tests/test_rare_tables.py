"""The tables beyond TCP, UDP and unix, against ss.  `scripts/test --vm` has a kernel for all."""

import json
import os
import re
import socket
import sys

import pytest

from support import compare, rare

IN_VM = "SOCKQ_VM" in os.environ
DETAILS = "-a", "-an", "-l", "", "-anpe", "-aneimo", "-aeimoO"


@pytest.fixture
def make(sockets):
    """make(kind) runs that function of support.rare, or skips where the kernel cannot."""
    def run(kind):
        modules = {"vsock": ("vsock_diag", "vsock_loopback"), "sctp": ("sctp_diag",),
                   "dccp": ("dccp_diag",), "tipc": ("diag",)}.get(kind, ())
        try:
            for module in modules:
                os.stat(f"/sys/module/{module}")
            getattr(rare, kind)(sockets)
        except OSError as error:
            if IN_VM:
                raise
            pytest.skip(f"this kernel lacks {kind} ({error.strerror}): try scripts/test --vm")

    return run


def objects(result):
    return [json.loads(line) for line in result.lines]


@pytest.mark.parametrize("kind, table, seen", [
    ("packet", "-0", "fanout(id:45,type:qm)"),
    ("packet", "-0b", "bpf filter (4): 0x28 0 0 12,"),
    ("netlink", "-tfnetlink", "2:7654322 0:7654321"),
    ("mptcp", "-M", " fallback "),
    ("mptcp", "-t", "tcp-ulp-mptcp flags:M"),
    ("sctp", "-S", " peers:127.0.0.1 tag:"),
    ("sctp", "-Su", "`- ESTAB"),
    ("dccp", "-d", "[::1]:5011"),
    ("vsock", "--vsock", "1:5022"),
    ("ktls", "-t", "tcp-ulp-tls version: 1.2 cipher: aes-gcm-256 rxconf: sw"),
    ("congestion", "-t", "dctcp:(ce_state:0,"),
])
def test_the_same_rows_as_ss(sockq, ss, make, kind, table, seen):
    make(kind)
    records = [record for flags in DETAILS
               for record in compare.assert_same(sockq, ss, table, *flags.split())]
    assert any(seen in record for record in records)


def test_raw_has_the_same_rows_as_ss_and_keeps_to_its_states(sockq, ss, make):
    """The kernel ignores the states of a raw dump, and so ss shows them all."""
    make("raw")
    for flags in "-a", "-anp", "-aeimo":
        assert len(compare.assert_same(sockq, ss, "-Hwu", *flags.split())) == 10
    assert [row[2] for row in sockq("-Hwn").rows] == ["127.0.0.1:201"]
    assert {row[0] for row in sockq("-Hwl").rows} == {"UNCONN"}


@pytest.mark.parametrize("kind, table, kind_of_socket, protocol", [
    ("mptcp", "-M", socket.SOCK_STREAM, rare.IPPROTO_MPTCP),
    ("sctp", "-S", socket.SOCK_STREAM, socket.IPPROTO_SCTP),
    ("dccp", "-d", rare.SOCK_DCCP, rare.IPPROTO_DCCP),
])
def test_ports_take_the_service_names_of_any_protocol(sockq, ss, sockets, make, kind, table,
                                                      kind_of_socket, protocol):
    make(kind)
    for port in 80, 123:
        listener = sockets.new(socket.AF_INET, kind_of_socket, protocol)
        listener.bind(("127.0.0.1", port))
        listener.listen(1)
    assert any(":ntp " in record for record in compare.assert_same(sockq, ss, table, "-l"))


def test_tipc_has_the_same_rows_as_ss(sockq, ss, make):
    make("tipc")
    for flags in "-a", "-l", "-u", "-anp", "-aeim":
        compare.assert_same(sockq, ss, "--tipc", *flags.split())
    records = compare.assert_same(sockq, ss, "--tipc", "-aO", "--tipcinfo")
    assert any("via {1000,17}" in record for record in records)
    ours, theirs = (sorted(line.rstrip() for line in program("--tipc", "--tipcinfo").lines
                           if line.startswith(" type:")) for program in (sockq, ss))
    assert ours == theirs


@pytest.mark.parametrize("kind, args", [
    ("packet", "-0 src link:arp"), ("packet", "-0 src link:*:lo"),
    ("netlink", "-f netlink src netlink:usersock"),
    ("netlink", "-f netlink src netlink:rtnl:kernel"),
    ("vsock", "--vsock -a src vsock:*:5020"), ("sctp", "-San sport = :5000"),
    ("dccp", "-dan sport = :5010"),
])
def test_operands_select_what_they_do_in_ss(sockq, ss, make, kind, args):
    make(kind)
    assert compare.assert_same(sockq, ss, "-H", *args.split())


@pytest.mark.parametrize("kind, table", [("packet", "-0"), ("netlink", "--family=netlink")])
def test_cells_line_up_as_in_ss(sockq, ss, make, kind, table):
    """A lone * belongs to the address cell, which is aligned to the right."""
    def peer_offsets(program):
        return {line.rindex("*") - line.rindex(":") for line in program(table, "-Han").lines
                if re.search(r"(\[2054\]:lo|2:7654321) +\* *$", line)}

    make(kind)
    assert peer_offsets(sockq) == peer_offsets(ss) != set()


@pytest.mark.parametrize("kind, table, wanted", [
    ("netlink", "--family=netlink", {"netlink_protocol": "usersock", "netlink_protocol_id": 2,
                                     "netlink_port": 7654322, "netlink_peer_port": 7654321}),
    ("netlink", "--family=netlink", {"netlink_protocol": "rtnl", "netlink_groups": 0x11}),
    ("packet", "-0", {"proto": "p_raw", "packet_protocol": 0x806, "dev": "lo"}),
    ("vsock", "--vsock", {"vsock_cid": 1, "vsock_port": 5020, "vsock_peer_cid": 1}),
    ("sctp", "-S", {"sport": 5000, "sctp_state": "ESTAB"}),
    ("mptcp", "-Mi", {"sport": 5050, "mptcp_remote_key": True, "mptcp_fallback": False}),
])
def test_json_says_which_socket_it_is(sockq, make, kind, table, wanted):
    make(kind)
    rows = objects(sockq(table, "-a", "--format", "jsonl"))
    assert any(wanted.items() <= row.items() for row in rows), rows


def test_json_names_both_ends_of_a_tipc_connection(sockq, make):
    make("tipc")
    rows = objects(sockq("--tipc", "--format", "jsonl", "state", "established"))
    assert len(rows) == 4
    assert {row["tipc_port"] for row in rows} == {row["tipc_peer_port"] for row in rows}


def test_mptcp_fields_equal_what_the_socket_itself_reads(sockq, sockets):
    try:
        client, server = sockets.connect(sockets.listen(5050, protocol=rare.IPPROTO_MPTCP))
        client.send(b"read")
        server.recv(4)
        info = server.getsockopt(284, 1, 96)  # SOL_MPTCP, MPTCP_INFO
    except OSError as error:
        pytest.skip(f"this kernel lacks MPTCP ({error.strerror})")
    row, = objects(sockq("-M", "-C", "tcp_info", "--format", "jsonl", "sport = :5050"))
    for name, start, size in ("token", 12, 4), ("rcv_nxt", 32, 8), ("bytes_received", 64, 8):
        own = memoryview(info[start:start + size]).cast("I" if size == 4 else "Q").tolist()
        assert [row[key] for key in row if key == f"mptcp_{name}"] == own


@pytest.mark.parametrize("steps, programs", [(1000, 1), (4096, 0)])
def test_a_long_packet_filter_hides_no_socket(sockq, sockets, steps, programs):
    """The kernel cannot send the longest programs at all."""
    try:
        filtered, _ = (sockets.new(socket.AF_PACKET, socket.SOCK_RAW) for _ in range(2))
        rare.attach_filter(filtered, [(4, 0, 0, 1)] * (steps - 1) + [rare.DROP])
    except OSError as error:
        pytest.skip(f"cannot attach so long a filter ({error.strerror})")
    lines = sockq("-H0bO").lines
    assert len(lines) == 2 and sum(f"bpf filter ({steps})" in line for line in lines) >= programs


def test_a_process_name_in_a_netlink_port_is_harmless(sockq, holder):
    child = holder("a\x1b[31m\nb", setup="import socket; kept = socket.socket(16, 3, 2); "
                                         "kept.bind((0, 0))")
    assert sockq("-H", "-f", "netlink", "src", "netlink:usersock").rows == [
        ["0", "0", f"usersock:a\\x1b[31m\\x0ab/{child.pid}", "*"]]


def test_a_secret_is_shown_with_its_awkward_bytes_in_octal(sockq, sockets):
    listener = sockets.listen(179, "::")
    key = b"a b,\\\xff"
    peer = socket.AF_INET6.to_bytes(2, sys.byteorder) + bytes(6) + bytes(15) + b"\1"
    try:
        listener.setsockopt(socket.IPPROTO_TCP, 14, peer.ljust(130, b"\0")  # TCP_MD5SIG
                            + len(key).to_bytes(2, sys.byteorder) + bytes(4) + key.ljust(80))
    except OSError as error:
        pytest.skip(f"this kernel lacks TCP-MD5 ({error.strerror})")
    shown = sockq("-tlni", "--show-secrets").stdout
    assert r"md5keys:::1/128=a\040b\054\134\377" in shown
    saved = sockq("-tli", "-D", "-").raw
    replayed = sockq("-tlni", "--show-secrets", env={"TCPDIAG_FILE": "/dev/stdin"}, input=saved)
    assert "md5keys:::1/128=(hidden)" in replayed.stdout
