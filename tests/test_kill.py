"""-K.  Every test runs in a network namespace of its own, through the `sockets` fixture."""

import errno
import os
import shlex
import socket

import pytest

from support import require, wait_until


@pytest.fixture(autouse=True)
def _kernel_can_close(sockq, sockets):
    with sockets.udp(9):
        if "CONFIG_INET_DIAG_DESTROY" in sockq("-Kua", "sport = 9", status=None).stderr:
            pytest.skip("the kernel cannot close sockets")


def error_of(sock):
    return sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)


def listing(sockq, *args):
    return sorted(sockq("-Htuan", *args).lines)


@pytest.mark.parametrize("host", ["127.0.0.1", "::1", "::ffff:127.0.0.1"])
def test_closes_and_prints_only_what_matches(sockq, sockets, host):
    listener = sockets.listen(80, host)
    doomed, spared = sockets.connect(listener, 5001)[0], sockets.connect(listener, 5002)[0]
    datagrams = sockets.udp(5001, host, peer=(host, 53))
    rehearsal = sockq("-HKn", "--dry-run", "sport = 5001")
    assert error_of(doomed) == error_of(datagrams) == 0
    result = sockq("-HKn", "sport = 5001")
    assert [row[0] for row in result.rows] == ["udp", "tcp"] and result.stdout == rehearsal.stdout
    assert error_of(doomed) == error_of(datagrams) == errno.ECONNABORTED
    assert error_of(spared) == 0


def test_both_ends_and_the_listener(sockq, sockets):
    listener = sockets.listen(80)
    sockets.connect(listener)
    sockets.new().connect(listener.getsockname())
    assert len(sockq("-HKtn", ":80").rows) == 5
    assert [line.split()[1] for line in listing(sockq)] in ([], ["UNCONN"])  # it stays bound


def test_closes_more_than_one_batch(sockq, sockets):
    listener = sockets.listen(80)
    for _ in range(400):
        sockets.connect(listener)
    assert len(sockq("-HKtn", "dport = 80").rows) == 400
    wait_until(lambda: len(listing(sockq)) == 1)


@pytest.mark.parametrize("words", [
    "", "--force", "state established", "exclude listening", "state = estab", "proto = tcp",
    "dst :", "dst '*'", "dst 0.0.0.0/0", "sport '>=' 0", "dst : and dport = 80",
    "dst '*' or dport = 1", "process '~' ^", "not state = listen",
    "''", "--force ''", "dport = 80 ' '", "dst", "dst dport = 80", "dport = :", "dst /8",
    "dst 127.0.0.1:", "dst []:80", "dst 127.0.0.1/", "--force dst inet:", "--force \"dst ''\"",
    "--force \"process ~ ''\"", "--force -F /dev/null", "-F /dev/null dport = 80",
    "state dport = 80", "process != dport=80", "process != :80", "process != '(dport=80)'",
    "user '!~' autobound", "dport = 80 or",
])
def test_a_slip_closes_nothing(sockq, sockets, words):
    sockets.connect(sockets.listen(80))
    before = listing(sockq)
    result = sockq("-Kt", *shlex.split(words), status=None)
    assert result.status in (1, 255) and result.stderr and not result.stdout
    assert listing(sockq) == before


def test_states_that_cancel_out_match_nothing(sockq, sockets):
    client = sockets.connect(sockets.listen(80))[0]
    assert not sockq("-HKt", "--force", "state estab exclude estab").stdout
    assert error_of(client) == 0
    assert len(sockq("-HKt", "--force", "state estab").rows) == 2


@pytest.mark.parametrize("text, field", [
    ("not process = nobody-here", "process"), ("not inode = 1", "inode"),
    ("uid = 12345 or sport = 80", "uid"), ("dev != lo", "dev"),
])
def test_a_socket_that_lacks_a_tested_field_stays(sockq, sockets, text, field):
    sockets.listen(80)
    unaccepted = sockets.new()
    unaccepted.connect(("127.0.0.1", 80))
    result = sockq("-HKt", f"sport = 80 and ( {text} )", status=1)
    assert f"it has no {field}" in result.stderr and not result.stdout
    assert error_of(unaccepted) == 0


def test_what_cannot_be_closed_is_reported(sockq, sockets):
    sockets.unix("\0stays")
    sockets.listen(80)
    result = sockq("-HKln", "sport = 80 or sport = 81")
    assert len(result.rows) == 1
    result = sockq("-HKl", "src @stays", status=1)
    assert "cannot close unix sockets" in result.stderr and not result.stdout


def test_rows_from_proc_have_no_cookie(sockq, sockets):
    client = sockets.connect(sockets.listen(80))[0]
    result = sockq("-HKt", "dport = 80", env={"PROC_ROOT": "/proc"}, status=1)
    assert "no cookie" in result.stderr and not result.stdout and error_of(client) == 0


def test_without_privilege(sockq_nobody, sockets):
    client = sockets.connect(sockets.listen(80))[0]
    result = sockq_nobody("-HKt", "dport = 80", status=1)
    assert "CAP_NET_ADMIN" in result.stderr and not result.stdout and error_of(client) == 0


def test_a_vanished_connection_spares_its_listener(sockq, sockets):
    """A full stderr holds sockq at its report of the unix socket, between dump and close."""
    sockets.unix("\0first")
    client, server = sockets.connect(sockets.listen(80))
    inodes = [row[0] for row in sockq("-Hxa", "-C", "inode").rows]
    text = f"inode = {inodes[0]} or inode = {os.fstat(server.fileno()).st_ino}"
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with open(reader, "rb", 0) as out, open(writer, "wb", 0) as full:
        while full.write(bytes(4096)):
            pass
        os.set_blocking(writer, True)
        run = sockq.start("-HKtxa", text, stderr=full)

        def blocked():
            with open(f"/proc/{run.pid}/wchan") as wchan:
                return "pipe_write" in wchan.read()

        wait_until(blocked)
        sockets.abort(server)
        sockets.abort(client)
        said = bytearray()
        wait_until(lambda: said.extend(out.read(1 << 20) or b"") or b"were not" in said)
    assert not run.wait(status=1).stdout and b"already gone" in said
    assert len(listing(sockq, "state listening")) == 1


def test_in_another_namespace(sockq, sockets, new_netns):
    here = sockets.connect(sockets.listen(80))[0]
    with new_netns("other").entered():
        there = sockets.connect(sockets.listen(80))[0]
    assert len(sockq("-HKt", "-N", "other", "dport = 80").rows) == 1
    assert (error_of(here), error_of(there)) == (0, errno.ECONNABORTED)


def test_in_all_namespaces(sockq, sockets, new_netns):
    """A pid namespace and a private /run hide every namespace but the test's two."""
    here = sockets.connect(sockets.listen(80))[0]
    with new_netns("other").entered():
        there = sockets.connect(sockets.listen(80))[0]
    inodes = " or ".join(f"inode = {os.fstat(sock.fileno()).st_ino}" for sock in (here, there))
    wrapper = ["unshare", "--pid", "--fork", "--mount-proc"]
    assert "--force" in sockq("-HKt", "--all-netns", inodes, wrapper=wrapper, status=255).stderr
    assert error_of(here) == error_of(there) == 0
    assert len(sockq("-HKt", "--all-netns", "--force", inodes, wrapper=wrapper).rows) == 2
    assert error_of(here) == error_of(there) == errno.ECONNABORTED


def test_all_netns_closes_each_socket_in_its_own_namespace(sockq, sockets, new_netns):
    # Without other processes or mounted namespaces in sight, only these three can be reached.
    with open("/proc/thread-self/mountinfo") as mounts:
        if " net:[" in mounts.read():
            pytest.skip("the machine has namespaces mounted")
    alone = {"wrapper": [require("unshare"), "--pid", "--fork", "--mount-proc"]}

    def pair():
        listener = sockets.listen(80)
        return sockets.connect(listener, 5001)[0], sockets.connect(listener, 5002)[0]

    pairs = [pair()]
    for name in "red", "blue":
        with new_netns(name).entered():
            pairs.append(pair())
    assert len(sockq("--all-netns", "-Htl", **alone).rows) == 3

    def kill(words):
        return sockq("--all-netns", "-HKt", "--force", "-C", "netns", words, **alone).rows

    assert "needs --force" in sockq("--all-netns", "-Kt", ":5001", status=255, **alone).stderr
    assert kill("sport = 5001 and netns = red") == [["red"]]
    assert [error_of(doomed) for doomed, _ in pairs] == [0, errno.ECONNABORTED, 0]
    assert len(kill("sport = 5001")) == 2
    assert [error_of(doomed) for doomed, _ in pairs] == [errno.ECONNABORTED, 0, errno.ECONNABORTED]
    assert not any(error_of(spared) for _, spared in pairs)
