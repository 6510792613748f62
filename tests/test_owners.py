"""Who holds a socket: in one listing, over time, and where /proc is not as usual."""

import json
import os
import re
import resource
import signal
import socket
import subprocess
import sys
import threading

import pytest

from support import require, wait_until
from support.program import NOBODY

WITHOUT_BPF = ["setpriv", "--bounding-set=-bpf,-sys_admin,-perfmon"]
MANY = 8000  # in each of a few processes: enough for threads, and for the BPF iterator

# Runs the lines that the test sends, and answers each.
OBEY = """
import select, socket, threading, time
os.write(1, b"ready\\n")
for line in sys.stdin:
    exec(line)
    os.write(1, b"done\\n")
os._exit(0)
"""

EXIT_MAIN_THREAD = """
import threading
def live_on():
    while open(f"/proc/{os.getpid()}/stat").read().split()[2] != "Z":
        pass
    os.write(1, b"ready\\n")
    os.read(0, 1)
    os._exit(0)
threading.Thread(target=live_on).start()
ctypes.CDLL(None).pthread_exit(None)
"""

HOARD = f"""
import resource, socket
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
kept = [end for _ in range({MANY} // 2) for end in socket.socketpair()]
del kept[100:3000:2]
"""


def order(child, line):
    child.process.stdin.write(line.encode() + b"\n")
    child.process.stdin.flush()
    assert child.process.stdout.readline() == b"done\n"


def holders(record):
    return [(one["name"], one["pid"], one["fd"]) for one in record.get("processes", [])]


def by_port(records):
    return {record["sport"]: holders(record) for record in records}


def descriptors_of(pid):
    """{(inode, pid, fd)}, as /proc has it."""
    links = {fd: os.readlink(f"/proc/{pid}/fd/{fd}") for fd in os.listdir(f"/proc/{pid}/fd")}
    return {(int(link[8:-1]), pid, int(fd)) for fd, link in links.items() if link[:7] == "socket:"}


def listed_descriptors(result):
    return {(record["inode"], pid, fd)
            for record in json.loads(result.stdout) for _, pid, fd in holders(record)}


@pytest.fixture
def hoarders(holder):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < MANY + 100:
        pytest.skip("the limit on descriptors is too low")
    return lambda **options: [holder("hoard", setup=HOARD + "kept += [open('/dev/null') "
                                     "for _ in range(1000)]", **options) for _ in range(4)]


@pytest.fixture
def watch(sockq):
    """Starts a stream; the function that it returns waits for a sample that passes a test."""
    def start(*args):
        run = sockq.start("-Wjp", "-I", "50ms", *args)

        def latest():
            whole = run.stdout.split("\n")[:-1]
            return by_port(json.loads(whole[-1])) if whole else None

        def until(test):
            wait_until(lambda: (now := latest()) is not None and test(now), latest, timeout=15)

        return until

    return start


def test_every_holder_is_named_highest_pid_first(sockq, sockets, holder):
    listener = sockets.listen(80)
    fd = listener.fileno()
    pids = [holder("one", listener, share=True).pid, holder("one", listener).pid]
    users = ",".join(f'("one",pid={pid},fd={fd})' for pid in sorted(pids, reverse=True))
    assert sockq("-Htlnp").rows[0][-1] == f"users:({users})"


def test_threads_are_those_of_ss_and_need_no_p(sockq, ss, sockets, holder):
    child = holder("main", sockets.listen(80), setup=OBEY)
    order(child, "named = threading.Event(); threading.Thread(target=lambda: ("
          "ctypes.CDLL(None).prctl(15, b'other'), named.set(), time.sleep(999))).start(); "
          "named.wait()")
    users = sockq("-HtlnT").rows[0][-1]
    assert '"other"' in users and users == ss("-HtlnTp").rows[0][-1]


@pytest.mark.parametrize("flag", ["-p", "-T"])
def test_a_process_whose_main_thread_has_exited_is_found(sockq, sockets, holder, flag):
    child = holder("headless", sockets.listen(80), setup=EXIT_MAIN_THREAD)
    assert sockq("-Htln", flag).stdout.count(f'"headless",pid={child.pid},') == 1
    assert "python" in sockq("-Htln", "-C", "exe").stdout


@pytest.mark.parametrize("flag", ["-Z", "-z"])
def test_contexts_need_selinux(sockq, netns, flag):
    if os.path.exists("/sys/fs/selinux/enforce"):
        pytest.skip("SELinux is enabled")
    assert "SELinux" in sockq("-t", flag, status=1).stderr


@pytest.mark.parametrize("wrapper", [[], WITHOUT_BPF, [*WITHOUT_BPF, "prlimit", "-n5"]],
                         ids=["any", "proc", "few-descriptors"])
def test_large_sparse_tables_are_read_whole(sockq, hoarders, wrapper):
    expected = set().union(*(descriptors_of(child.pid) for child in hoarders()))
    assert listed_descriptors(sockq("-xajp", "-C", "+inode,process", wrapper=wrapper)) == expected


def test_the_iterator_needs_no_access_to_proc(sockq, real_root, hoarders, sockets, holder):
    """Without CAP_SYS_PTRACE only BPF sees another user's descriptors, so this shows it ran."""
    if sockq("--trace", "--duration", "10ms", status=None).status:
        pytest.skip("BPF is not available")
    expected = set().union(*(descriptors_of(child.pid) for child in hoarders(uid=NOBODY)))
    headless = holder("headless", sockets.listen(80), setup=EXIT_MAIN_THREAD)
    blind = ["setpriv", "--bounding-set=-sys_ptrace"]
    assert listed_descriptors(sockq("-xajp", "-C", "+inode,process", wrapper=blind)) == expected
    assert sockq("-Htlnp", wrapper=blind).stdout.count(f'"headless",pid={headless.pid},') == 1


def test_pids_are_those_of_our_pid_namespace(sockq, netns, hoarders):
    script = (f"{HOARD}\nkept += [open('/dev/null') for _ in range(2000)]\n"
              "import os, subprocess, sys\n"
              "server = socket.create_server(('127.0.0.1', 80))\n"
              "os.fork() or os.read(os.pipe()[0], 1)\n"
              "sys.exit(subprocess.run(sys.argv[1:]).returncode)")
    wrapper = [require("unshare"), "-pf", "--mount-proc", sys.executable, "-c", script]
    records = json.loads(sockq("-tljp", wrapper=wrapper).stdout)
    assert [pid for _, pid, _ in holders(records[0])] == [1, 2]


def test_proc_root_can_fake_owners(sockq, tmp_path):
    (tmp_path / "net").mkdir()
    (tmp_path / "net/tcp").write_text(
        "header\n   0: 00000000:0050 00000000:0000 0A 00000000:00000000 00:00000000 00000000"
        "     0        0 4242 1 0000000000000000 100 0 0 10 0\n")
    (tmp_path / "77/fd").mkdir(parents=True)
    (tmp_path / "77/stat").write_text("77 (a) b) S 1")
    (tmp_path / "77/fd/9").symlink_to("socket:[4242]")
    assert 'users:(("a) b",pid=77,fd=9))' in sockq("-4tlnp", env={"PROC_ROOT": tmp_path}).stdout


@pytest.mark.parametrize("hidepid", [0, 1, 2])
def test_a_user_sees_their_own_and_is_told_of_the_rest(sockq_nobody, sockets, holder, hidepid):
    holder("theirs", sockets.listen(80))
    holder("mine", sockets.listen(81), uid=NOBODY)
    script = (f"mount -t proc -o hidepid={hidepid} proc /proc && exec setpriv --reuid={NOBODY} "
              f'--regid={NOBODY} --clear-groups "$@"')
    screen = sockq_nobody.terminal("-tlnp", wrapper=["unshare", "-m", "sh", "-c", script, "sh"],
                                   user=0, group=0, columns=200)
    screen.wait_for("may be hidden")
    screen.wait_for('"mine"')
    assert "theirs" not in screen.text


def test_without_proc_sockets_are_listed_with_a_warning(sockq, sockets):
    sockets.listen(80)
    if b"__asan_init" in open(sockq.path, "rb").read():
        pytest.skip("the sanitizers need /proc")
    script = 'mount -t tmpfs none /proc && exec "$@"'
    result = sockq("-Htlnp", wrapper=[require("unshare"), "-m", "sh", "-c", script, "sh"])
    assert len(result.rows) == 1 and "/proc is not mounted" in result.stderr


def test_processes_may_die_during_the_scan(sockq, sockets, holder):
    child = holder("steady", sockets.listen(80))
    stop = threading.Event()

    def churn():
        while not stop.is_set():
            subprocess.run(["true"])

    thread = threading.Thread(target=churn)
    thread.start()
    try:
        for flag in ["-p", "-T"] * 5:
            result = sockq("-Htln", flag)
            assert f"pid={child.pid}," in result.stdout and not result.stderr
    finally:
        stop.set()
        thread.join()


def test_a_stream_follows_opens_forks_and_renames(watch, holder):
    child = holder("first", setup=OBEY)
    order(child, "files = [open('/dev/null') for _ in range(900)]; "
          "a = socket.create_server(('', 80))")
    until = watch("-tl")
    until(lambda now: [name for name, _, _ in now.get(80, [])] == ["first"])
    order(child, "files[500].close(); b = socket.create_server(('', 81))")
    until(lambda now: len(now.get(81, [])) == 1)
    order(child, "r, w = os.pipe(); os.fork() or (os.close(w), os.read(r, 1), os._exit(0))")
    until(lambda now: len(now[80]) == 2)
    order(child, "a.close()")
    until(lambda now: len(now[80]) == 1 and now[80][0][1] != child.pid)
    order(child, "os.close(w); os.wait(); ctypes.CDLL(None).prctl(15, b'second')")
    until(lambda now: [name for name, _, _ in now[81]] == ["second"] and 80 not in now)


def test_a_stream_follows_a_passed_descriptor(watch, sockets, holder):
    ours, theirs = socket.socketpair()
    listener = sockets.listen(80)
    child = holder("taker", theirs, setup=OBEY)
    until = watch("-tl")
    until(lambda now: [pid for _, pid, _ in now[80]] == [os.getpid()])
    with ours:
        socket.send_fds(ours, [b"x"], [listener.fileno()])
    listener.close()
    order(child, f"got = socket.recv_fds(socket.socket(fileno={child.fds[0]}), 1, 1)")
    until(lambda now: [pid for _, pid, _ in now[80]] == [child.pid])


def test_a_stream_keeps_up_with_random_churn(watch, holder):
    child = holder("churner", setup=OBEY)
    order(child, "import json, random; random.seed(1); held = {}; ports = iter(range(1000, 9999))")
    until = watch("-ua")
    for burst in 300, 5, 200, 1, 400, 20:
        order(child, f"[held.update({{(port := next(ports)): socket.socket(2, 2)}}) or "
              f"held[port].bind(('', port)) for _ in range({burst})]")
        order(child, "[held.pop(port).close() for port in random.sample([*held], len(held) // 2)]")
        child.process.stdin.write(b"print(json.dumps([(port, one.fileno()) for port, one in "
                                  b"held.items()]), flush=True)\n")
        child.process.stdin.flush()
        held = json.loads(child.process.stdout.readline())
        child.process.stdout.readline()
        until(lambda now: now == {port: [("churner", child.pid, fd)] for port, fd in held})


@pytest.mark.parametrize("action, doing, call", [
    ("time.sleep(999)", "clock_nanosleep", "-"),
    ("select.epoll().poll()", "epoll_p?wait", "-"),
    ("ready = select.epoll(); ready.register(0); ready.register(server); ready.poll()",
     "epoll_p?wait", "epoll_p?wait"),
    ("threading.Event().wait()", "futex", "-"),
    ("os.write(os.pipe()[1], bytes(1 << 20))", "write", "-"),
    ("server.accept()", "accept4", "accept4"),
    ("ctypes.CDLL(None).poll(server.fileno(), 0, -1)", "p?poll", "-"),  # no descriptor to poll
    ("while True: pass", "running", "-"),
    (f"os.kill(os.getpid(), {int(signal.SIGSTOP)})", "stopped", "-"),
])
def test_what_the_owner_is_doing(sockq, holder, cleanup, action, doing, call):
    with open(sockq.path, "rb") as ours, open(sys.executable, "rb") as theirs:
        if ours.read(5) != theirs.read(5):
            pytest.skip("programs of another word size number their calls differently")
    child = holder("busy", setup=OBEY)
    cleanup.callback(child.process.kill)
    order(child, "server = socket.create_server(('', 80))")
    child.process.stdin.write(action.encode() + b"\n")
    child.process.stdin.flush()

    def look():
        return " ".join(sockq("-Htl", "-C", "owner_doing,blocked_in").rows[0])

    wait_until(lambda: re.fullmatch(f"{doing} {call}", look()), look)


def test_the_wait_channel_stands_in_for_a_call_of_the_other_word_size(sockq, sockets, tmp_path):
    inode = os.fstat(sockets.listen(80).fileno()).st_ino
    with open(sockq.path, "rb") as program:
        foreign = "0xff000000" if program.read(5)[4] == 2 else "0x7ffc00000000"
    for directory in "fd", "task/7":
        (tmp_path / "7" / directory).mkdir(parents=True)
    (tmp_path / "net").symlink_to("/proc/thread-self/net")
    (tmp_path / "7/fd/3").symlink_to(f"socket:[{inode}]")
    (tmp_path / "7/stat").write_text("7 (other) S 1")
    (tmp_path / "7/syscall").write_text(f"3 0x3 0x0 0x0 0x0 0x0 0x0 {foreign} {foreign}")
    (tmp_path / "7/wchan").write_text("inet_csk_accept")
    assert sockq("-Htl", "-C", "owner_doing,blocked_in", env={"PROC_ROOT": tmp_path}).rows == [
        ["accept", "-"]]
