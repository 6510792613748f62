"""Sockets read from /proc/net text, under PROC_ROOT and the PROC_NET_* variables."""

import json
import pathlib
import socket
import sys

import pytest

from support import compare

FILES = "tcp tcp6 udp udp6 raw raw6 unix packet netlink".split()
LOOPBACK = f"{int.from_bytes(socket.inet_aton('127.0.0.1'), sys.byteorder):08X}"


def tcp_row(port=5050, timer="00:00000000 00000000", probes=0, tail="20 4 30 10 -1"):
    return (f"   0: {LOOPBACK}:{port:04X} {LOOPBACK}:ED0C 01 00000003:00000004 {timer}  1000 "
            f"{probes} {port + 7} 2 000000003368df9d {tail}")


@pytest.fixture
def proc(tmp_path):
    """proc(tcp=[row, ...]) writes those files, each under a heading, and gives the environment."""
    def write(newline="\n", **files):
        (tmp_path / "net").mkdir(exist_ok=True)
        for name, rows in files.items():
            (tmp_path / "net" / name).write_text(newline.join(["heading", *rows, ""]))
        return {"PROC_ROOT": tmp_path}

    return write


@pytest.fixture
def snapshot(every_socket, tmp_path):
    (tmp_path / "net").mkdir()
    for name in FILES:
        (tmp_path / "net" / name).write_bytes(
            pathlib.Path("/proc/thread-self/net", name).read_bytes())
    return {"PROC_ROOT": tmp_path}


def test_a_snapshot_gives_the_rows_of_ss(sockq, ss, snapshot):
    for args in ("-an", "-aneim", "-tanoi", "-ln", "-tn", "-4an", "-6tuan", "-xan", "-0ane",
                 "-tan sport = :80", "-tn state time-wait", "-MSdan"):
        records = compare.assert_same(sockq, ss, *args.split(), env=snapshot)
        assert len(records) > 1 or args == "-MSdan"


def test_proc_and_netlink_agree_on_live_sockets(sockq, every_socket):
    args = "-tuan", "-C", "proto,state,src,sport,dst,dport,recv_q,inode", "--format", "csv"
    assert sorted(sockq(*args, env={"PROC_ROOT": "/proc"}).lines) == sorted(sockq(*args).lines)


def test_timers_and_tokens_are_those_of_ss(sockq, ss, proc):
    env = proc(tcp=[tcp_row(1, "01:00000014 00000003", 0, "300 4 31 2 7"),
                    tcp_row(2, "02:00011940 00000003", 5, "20 0 1 0 -1"),
                    tcp_row(3, "04:000004D2 00000003", 5, "0 0 2 2 65535"),
                    tcp_row(4, tail="20 4 4 2 -1"), tcp_row(5, tail="20 4 5 2 0"),
                    tcp_row(6, "03:00000064 00000000", tail="")])
    assert len(compare.assert_same(sockq, ss, "-Htanie", env=env)) == 6
    assert "timer:(keepalive,12min,5)" in sockq("-tno", env=env).stdout


def test_one_variable_moves_only_its_own_table(sockq, sockets, proc, tmp_path):
    sockets.listen(8080)
    sockets.udp(5353)
    proc(tcp=[tcp_row()])
    rows = sockq("-Htuan", env={"PROC_NET_TCP": tmp_path / "net/tcp", "PROC_ROOT": ""}).rows
    assert [row[4] for row in rows] == ["127.0.0.1:5353", "127.0.0.1:5050"]


def test_what_proc_lacks_is_absent(sockq, proc):
    result = sockq("-t", "-j", "-C", "uid,cookie,rtt,fwmark,rmem", env=proc(tcp=[tcp_row()]))
    assert json.loads(result.stdout) == [
        {"uid": 1000, "cookie": None, "rtt": None, "fwmark": None, "rmem": None}]


@pytest.mark.parametrize("test", ["fwmark 0x11", "not fwmark 0x11", "dev lo", "autobound",
                                  "rtt > 1ms"])
def test_a_filter_that_proc_cannot_answer_is_an_error(sockq, proc, tmp_path, test):
    proc(tcp=[tcp_row()])
    result = sockq("-Htan", test, env={"PROC_NET_TCP": tmp_path / "net/tcp"}, status=1)
    assert "/proc" in result.stderr and not result.stdout


def test_a_long_file_loses_no_row(sockq, proc):
    ports = range(1, 5001)
    rows = sockq("-Htan", env=proc(tcp=map(tcp_row, ports))).rows
    assert [row[3] for row in rows] == [f"127.0.0.1:{port}" for port in ports]


def test_crlf_and_a_missing_last_newline_change_nothing(sockq, proc, tmp_path):
    rows = [tcp_row(1), tcp_row(2, tail="")]
    clean = sockq("-tanie", env=proc(tcp=rows)).stdout
    env = proc("\r\n", tcp=rows)
    assert sockq("-tanie", env=env).stdout == clean
    (tmp_path / "net/tcp").write_text("\n".join(["heading", *rows]))
    assert sockq("-tanie", env=env).stdout == clean


@pytest.mark.parametrize("row", ["nonsense", tcp_row()[:60], tcp_row().replace(LOOPBACK, "7F", 1),
                                 "0" * 70000], ids=["words", "cut", "address", "long"])
def test_a_bad_row_is_an_error_that_names_its_line(sockq, proc, row):
    result = sockq("-tan", env=proc(tcp=[tcp_row(), row]), status=1)
    assert "net/tcp: line 3 " in result.stderr


@pytest.mark.parametrize("variable", ["PROC_ROOT", "PROC_NET_TCP"])
def test_a_variable_that_points_nowhere_is_an_error(sockq, tmp_path, variable):
    result = sockq("-tan", env={variable: tmp_path / "gone"}, status=1)
    assert "gone" in result.stderr and "No such file" in result.stderr


def test_unix_names_keep_their_blanks_and_newlines(sockq, sockets):
    """Enough sockets that some name is continued just after a run of rows has been passed on."""
    names = [f"\0a b\n\nc:{number}\n" for number in range(700)]
    for name in names:
        sockets.unix(name)
    args = "-xl", "-C", "path", "--format", "jsonl"
    found = sockq(*args, env={"PROC_ROOT": "/proc"}).lines
    assert len(found) == len(names) and sorted(found) == sorted(sockq(*args).lines)
