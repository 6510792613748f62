"""Where ss is wrong and sockq differs on purpose: states, families, secrets and small faults."""

import os
import re
import socket

import pytest

from support.sockets import md5_key

TCP_MD5SIG = 14


def local_ports(result):
    return sorted(int(port) for port in re.findall(r":(\d+) +\S+$", result.stdout, re.MULTILINE))


@pytest.fixture
def half_open(sockets):
    """A listener and a request on port 1000, and the client's end on 1001."""
    listener = sockets.listen(1000)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, 600)
    client = sockets.new()
    client.bind(("", 1001))
    client.connect(listener.getsockname())


@pytest.mark.parametrize("args, ports", [
    ("", [1001]), ("-a", [1000, 1000, 1001]), ("state syn-recv", [1000]), ("-l", [1000]),
    ("exclude syn-recv", [1000, 1001]), ("state big", [1000, 1001]), ("state bucket", [1000]),
    ("exclude all", []), ("state established exclude established", []),
    ("-l exclude listening", []), ("-l exclude unconnected", [1000]),
])
def test_states(sockq, half_open, args, ports):
    assert local_ports(sockq("-Htn", *args.split())) == ports


def test_bound_only_sockets_show_when_asked_for(sockq, sockets):
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 8):
        pytest.skip("kernels before 6.8 do not report bound-only sockets")
    sockets.new().bind(("127.0.0.1", 1002))
    for args in "-a", "-B", "--bound-inactive", "state bound-inactive", "state all":
        assert local_ports(sockq("-Htn", *args.split())) == [1002], args
    for args in "", "-l", "-4":
        assert local_ports(sockq("-Htn", *args.split())) == [], args
    assert sockq("-Htan").rows[0][0] == "UNCONN"


@pytest.mark.parametrize("flags", ["-4 -6", "-6 -4", "-f inet -f inet6"])
def test_two_families_are_both_listed(sockq, sockets, flags):
    sockets.listen(4)
    sockets.listen(6, "::1")
    assert local_ports(sockq("-Htln", *flags.split())) == [4, 6]


def test_each_operand_applies_to_its_own_family(sockq, sockets):
    sockets.listen(22)
    sockets.listen(23, "::1")
    sockets.unix("\0name")
    assert [row[0] for row in sockq("-Htxln", "sport = :22").rows] == ["tcp"]
    assert local_ports(sockq("-Htln", "src inet:127.0.0.1 or src inet6:[::1]")) == [22, 23]


@pytest.mark.parametrize("test", ["src 0.0.0.0", "sport = :1", "dport = :0", "sport < :100"])
def test_an_ip_test_matches_no_other_family(sockq, every_socket, test):
    netids = {row[0] for row in sockq("-Han", test).rows}
    assert netids and not [netid for netid in netids if re.match("nl|u_|p_", netid)]


@pytest.fixture
def signed(sockets):
    """A listener with a TCP-MD5 key, which is returned."""
    key = b"hunter2secret"
    try:
        sockets.listen(179).setsockopt(socket.IPPROTO_TCP, TCP_MD5SIG, md5_key("10.1.2.3", key))
    except OSError:
        pytest.skip("this kernel has no TCP-MD5")
    return key


def test_md5_keys_are_hidden_unless_asked_for(sockq, signed):
    hidden = sockq("-tlni")
    assert "md5keys:10.1.2.3/32=(hidden)" in hidden.stdout and signed not in hidden.raw
    assert b"md5keys:10.1.2.3/32=" + signed in sockq("-tlni", "--show-secrets").raw


@pytest.mark.parametrize("args", ["-j", "-C all", "-C all --format csv", "-D -",
                                  "-D - --show-secrets"])
def test_md5_keys_enter_no_other_output(sockq, signed, args):
    output = sockq("-tlni", *args.split()).raw
    assert output and signed not in output and signed.hex().encode() not in output


def test_unix_dev_is_the_real_device(sockq, sockets, public_dir):
    sockets.unix(public_dir / "socket")
    file = os.stat(public_dir / "socket")
    expected = f"ino:{file.st_ino & 0xffffffff} dev:{os.major(file.st_dev)}/{os.minor(file.st_dev)}"
    assert expected in sockq("-xle").stdout


@pytest.mark.parametrize("flag, token", [("-e", " groups=0x"), ("-m", "skmem:(")])
def test_netlink_details_need_no_p(sockq, netns, flag, token):
    assert token in sockq("-f", "netlink", flag).stdout


@pytest.mark.parametrize("table, shown", [("packet_raw", "[2054]:*"), ("packet_dgram", "[2055]:*")])
def test_packet_tables_are_told_apart(sockq, sockets, table, shown):
    sockets.new(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(2054))
    sockets.new(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(2055))
    assert [row[3] for row in sockq("-Han", "-A", table).rows] == [shown]


def test_the_cgroup_that_is_printed_matches(sockq, sockets):
    """Outside systemd this is the root, which ss cannot match."""
    sockets.listen(80)
    printed = re.search(r"cgroup:(/\S*)", sockq("-tln", "--cgroup").stdout)
    if not printed:
        pytest.skip("cgroup2 is not mounted")
    assert local_ports(sockq("-Htln", "cgroup", printed[1])) == [80]


def test_a_filter_file_keeps_lines_that_start_with_0(sockq, sockets, tmp_path):
    sockets.listen(80, "0.0.0.0")
    sockets.listen(81)
    (tmp_path / "filter").write_text("src\n0.0.0.0\n")
    assert local_ports(sockq("-Htln", "-F", tmp_path / "filter")) == [80]


@pytest.mark.parametrize("flag", ["-V", "-v", "--version"])
def test_the_version_names_sockq(sockq, flag):
    assert re.match(r"sockq .*\d+\.\d+", sockq(flag).stdout)
