"""-N and --all-netns."""

import json
import os
import sys

import pytest

from support import require, wait_until

# --all-netns also sees the machine's own sockets, and those of tests that run beside these.
PORT = 20000 + os.getpid() % 10000
OURS = f"sport = :{PORT}"


def labels(result):
    return sorted(record["netns"] for record in json.loads(result.stdout))


def netns_of(child):
    return str(os.stat(f"/proc/{child.pid}/ns/net").st_ino)


@pytest.fixture
def lodger(new_netns, sockets, holder):
    """lodger() starts a process that listens in a namespace without a name."""
    def start():
        with new_netns().entered():
            return holder("lodger", sockets.listen(PORT))

    return start


def test_n_takes_a_name_a_pid_a_path_or_an_inode(sockq, new_netns, sockets, holder):
    other = new_netns("blue")
    sockets.listen(1)
    with other.entered():
        child = holder("inside", sockets.listen(80))
    for spec in "blue", child.pid, other.path, "/run/netns/blue", other.inode:
        assert sockq("-Htln", "-N", spec, "-C", "netns,sport,process").rows == [
            ["blue", "80", "inside"]]


@pytest.mark.parametrize("spec, reason", [
    ("nowhere", "No such file"), ("99999999", "nor a process"),
    ("/etc/passwd", "not a network namespace"), ("/proc/self/ns/uts", "not a network namespace")])
def test_n_says_what_is_wrong(sockq, netns, spec, reason):
    result = sockq("-t", "-N", spec, status=1)
    assert reason in result.stderr and not result.stdout


def test_n_uses_the_namespaces_own_etc(sockq, new_netns, mounts, sockets):
    with new_netns("blue").entered():
        sockets.listen(80)
    mounts.tmpfs("/etc")
    os.makedirs("/etc/netns/blue")
    for path, name in ("/etc/services", "outer"), ("/etc/netns/blue/services", "inner"):
        with open(path, "w") as file:
            file.write(f"{name} 80/tcp\n")
    assert "127.0.0.1:inner" in sockq("-tl", "-N", "blue").stdout


def test_each_namespace_is_listed_once(sockq, netns, new_netns, sockets, holder, lodger):
    sockets.listen(PORT)
    with new_netns("blue").entered():
        sockets.listen(PORT)
        holder("also-inside")
    thread = holder("threaded", setup=f"""
import socket, threading
def move():
    assert ctypes.CDLL(None).unshare(0x40000000) == 0
    kept = socket.create_server(("", {PORT}))
    moved.set()
    threading.Event().wait()
moved = threading.Event()
threading.Thread(target=move, daemon=True).start()
moved.wait()""")
    tid = max(set(os.listdir(f"/proc/{thread.pid}/task")) - {str(thread.pid)})
    expected = [str(netns.inode), "blue", netns_of(lodger()),
                str(os.stat(f"/proc/{thread.pid}/task/{tid}/ns/net").st_ino)]
    assert labels(sockq("--all-netns", "-tlj", OURS)) == sorted(expected)
    assert labels(sockq("--all-netns", "-tlj", f"{OURS} and netns = blue")) == ["blue"]
    assert "blue" in sockq("--all-netns", "-tln", OURS).stdout


def test_the_rows_are_those_of_n(sockq, new_netns, sockets):
    """Each namespace has one kind of socket alone, which must keep it from being skipped."""
    def time_wait():
        listener = sockets.listen(PORT)
        client, server = sockets.connect(listener)
        client.close()
        server.recv(1)
        server.close()
        listener.close()

    kinds = {
        "listener": lambda: sockets.listen(PORT), "listener6": lambda: sockets.listen(PORT, "::1"),
        "udp": lambda: sockets.udp(PORT), "udp6": lambda: sockets.udp(PORT, "::1"),
        "bound": lambda: sockets.new().bind(("127.0.0.1", PORT)), "time-wait": time_wait,
        "unix": lambda: sockets.unix("\0name"), "raw": lambda: sockets.new(2, 3, 200),
        "empty": lambda: None,
    }
    for name, make in kinds.items():
        with new_netns(name).entered():
            make()
    columns = "-tuwxaHn", "-C", "netns,proto,src,sport,cookie"
    everything = sockq("--all-netns", *columns).rows
    for name in kinds:
        alone = sockq("-N", name, *columns).rows
        assert alone or name in ("empty", "bound")
        assert [row for row in everything if row[0] == name] == alone


def test_more_rows_than_the_workers_may_hold(sockq, new_netns, holder):
    for name in "abcde":
        with new_netns(name).entered():
            for _ in range(4):
                holder("many", setup="import socket; s = socket.create_server(('', 0)); "
                       "kept = [(socket.create_connection(s.getsockname()), s.accept()[0]) "
                       "for _ in range(400)]; [end.setsockopt(1, 13, bytes([1] + [0] * 7)) "
                       "for pair in kept for end in pair]")
    names = [row[0] for row in sockq("--all-netns", "-Htn", "-C", "netns,rtt,rcvbuf").rows]
    assert [names.count(name) for name in "abcde"] == [3200] * 5
    sockq("--all-netns", "-tq", "netns = a and rtt > 0")  # ends while the workers wait


def test_interfaces_are_named_in_their_own_namespace(sockq, new_netns, sockets):
    for name in "red", "blue":
        other = new_netns(name)
        other.run(f"ip link add {name}0 type veth peer name {name}1")
        with other.entered():
            sockets.udp(PORT).setsockopt(1, 25, f"{name}0".encode())  # SO_BINDTODEVICE
    assert sorted(sockq("--all-netns", "-Hua", "-C", "netns,dev", OURS).rows) == [
        ["blue", "blue0"], ["red", "red0"]]
    assert sockq("--all-netns", "-Hua", "-C", "netns", OURS, "dev", "=", "red0").rows == [["red"]]


def test_one_that_cannot_be_entered_is_reported(sockq, new_netns, sockets):
    new_netns("locked")
    sockets.listen(PORT)
    result = sockq("--all-netns", "-Htln", OURS,
                   wrapper=[require("setpriv"), "--bounding-set=-sys_admin"])
    assert len(result.rows) == 1
    assert "cannot enter" in result.stderr and "locked" in result.stderr


@pytest.fixture
def short_lived(netns, holder):
    """Starts a process in a new namespace, whose end shows as the loss of our link "tie"."""
    def start():
        child = holder("brief", setup=f"""
import socket
assert ctypes.CDLL(None).unshare(0x40000000) == 0
kept = socket.create_server(("", {PORT}))""")
        netns.run(f"ip link add tie type veth peer name other netns {child.pid}")
        return child

    return start


@pytest.fixture
def changes(sockq, sockets):
    """A run of --changes that is past its first sample, of which it prints nothing."""
    run = sockq.start("--all-netns", "-tul", "--changes", "-I", "50ms", "--format", "jsonl",
                      "-C", "netns,proto", OURS)
    hosts = (f"127.0.{n // 250}.{n % 250 + 1}" for n in range(1000))
    wait_until(lambda: sockets.udp(PORT, next(hosts)) and "udp" in run.stdout, lambda: run.stderr)
    return run


def test_a_stream_follows_namespaces_as_they_come_and_go(changes, netns, short_lived):
    child = short_lived()
    changes.wait_for(netns_of(child))
    child.stop()
    changes.wait_for("closed")
    wait_until(lambda: "tie" not in netns.run("ip link"), "the namespace to end")
    changes.stop()


def test_the_last_rows_of_a_namespace_keep_its_name(mounts, changes, new_netns, sockets):
    other = new_netns("blue")
    with other.entered():
        sockets.listen(PORT)
    changes.wait_for("blue")
    other.run("umount /run/netns/blue")
    changes.wait_for("closed")
    other.run(f"mount --bind {other.path} /run/netns/blue")  # for the fixture to undo
    assert json.loads(changes.stop().lines[-1])["netns"] == "blue"


def test_events_come_from_new_namespaces_and_keep_none_alive(sockq, netns, short_lived):
    run = sockq.start("--all-netns", "-tE", "--format", "jsonl", OURS)
    child = short_lived()
    close_one = [require("nsenter"), "-n", "-t", str(child.pid), sys.executable, "-ISc",
                 f"import socket; socket.create_server(('::', {PORT}), family=10).close()"]

    def heard():
        assert os.spawnv(os.P_WAIT, close_one[0], close_one) == 0
        return netns_of(child) in run.stdout

    wait_until(heard, lambda: run.stdout + run.stderr)
    child.stop()
    wait_until(lambda: "tie" not in netns.run("ip link"), "the namespace to end")
    run.stop()


@pytest.mark.parametrize("variable", ["PROC_ROOT", "PROC_NET_TCP", "TCPDIAG_FILE"])
def test_a_file_cannot_stand_in_for_every_namespace(sockq, netns, variable):
    result = sockq("--all-netns", "-tl", env={variable: "/proc/net/tcp"}, status=1)
    assert "--all-netns asks the kernel" in result.stderr and not result.stdout


def test_an_empty_variable_counts_as_unset(sockq, sockets):
    sockets.listen(PORT)
    assert str(PORT) in sockq("--all-netns", "-Htln", OURS, env={"PROC_ROOT": ""}).stdout
