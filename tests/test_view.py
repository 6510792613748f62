"""The live view, on a pseudo-terminal and with real sockets."""

import contextlib
import errno
import os
import re
import resource
import signal
import socket
import time

import pytest

from support import TIMEOUT, wait_until
from view_fixtures import FAST, clock, is_sanitized, row

pytest_plugins = ["view_fixtures"]


def test_a_stall_and_its_recovery(sockq, scenario):
    [client] = scenario("reader-on-cue").pids("client")
    view = sockq.terminal("-W", "-tn", "state", "all", "( sport = :8080 or dport = :8080 )",
                          "-I", "200ms", columns=80, lines=24)
    view.wait_for("1 stuck")
    os.kill(client, signal.SIGUSR1)
    view.wait_for("recovered after")
    view.press("6")
    view.wait_for(row("server -> client", "stalled: zero window"))
    view.wait_for(row("server -> client", "recovered after"))
    view.press("1")
    view.wait_for(row("no trouble"))
    view.wait_for(row("client", ":8080", "↓", "bps"))
    view.press("F")  # back to the stall, however slow this test was to look
    view.wait_for(row("!! server", ":8080", "full", "zero window"))
    view.wait_for(row("!! client", ":8080", "full", "not reading"))
    view.wait_for(row("server writes", "client reads"))
    assert "ZERO" in view.text and "bottleneck" in view.text and "1 stuck" in view.lines[0]


def test_why_opens_at_the_problems(sockq, scenario):
    scenario("accept-queue-full")
    view = sockq.terminal("--why", "-Wn")
    view.wait_for(row("WHO", "WHY"))
    view.wait_for(row("!!", "server", "accept-queue-full"))
    view.press("3")
    view.wait_for(row("!!", "server", ":8080", "3 of 2", "full"))


def test_queues_move_and_closed_rows_linger(watch, pair):
    client, server = pair
    view = watch()
    view.wait_for(row("127.0.0.1:8080", "127.0.0.1:40001", " 5 "))
    client.send(b"x" * 1000)
    view.wait_for(row("127.0.0.1:8080", "127.0.0.1:40001", " 1005 "))
    server.recv(2000)
    client.close()
    server.close()
    view.wait_for(row("x ", "127.0.0.1:8080", "127.0.0.1:40001", "↓100"))
    view.wait_gone("↓100")


@pytest.mark.parametrize("aborted", [False, True])
def test_a_connection_between_samples_is_counted_once(sockq, sockets, aborted):
    listener = sockets.listen(8080)
    view = sockq.terminal("-Wtn", "-I", "1", "state", "all")
    view.wait_for("no trouble")
    view.process.send_signal(signal.SIGSTOP)
    apart = time.monotonic() + 1  # after a late sample, the next would come sooner
    for _ in range(20):
        client, server = sockets.connect(listener)
        sockets.abort(client) if aborted else client.close()
        server.close()
    time.sleep(max(apart - time.monotonic(), 0))
    view.process.send_signal(signal.SIGCONT)
    rate = re.compile(r"short-lived ([0-9.]+)/s")
    view.wait_for(rate.search)
    assert float(rate.search(view.text)[1]) < 30


def test_a_socket_that_never_connected_is_no_connection(sockq, sockets):
    view = sockq.terminal("-Wtun", "-I", "1", "state", "all")
    view.wait_for("no trouble")
    for port in range(7000, 7010):
        sockets.new().close()
        sockets.new(kind=socket.SOCK_DGRAM).close()
        sockets.listen(port).close()
    view.wait_for(row("x ", "127.0.0.1:7009"))
    assert not re.search(r"short-lived|0\.0\.0\.0:\* +0\.0\.0\.0:\*", view.text), view.text
    assert sockets.new().connect_ex(("127.0.0.1", 9)) == errno.ECONNREFUSED
    sockets.close()
    view.wait_for("short-lived")


def test_a_read_of_proc_that_hangs_blocks_no_key(sockq, sockets, holder, mounts, tmp_path, cleanup):
    hung = holder("hung", sockets.listen(7001))
    holder("sound", sockets.listen(7002))
    os.mkfifo(tmp_path / "fifo")
    for task in hung.pid, f"{hung.pid}/task/{hung.pid}":
        mounts.bind(tmp_path / "fifo", f"/proc/{task}/syscall")

    def has_reader():
        with contextlib.suppress(OSError):
            cleanup.callback(os.close, os.open(tmp_path / "fifo", os.O_WRONLY | os.O_NONBLOCK))
            return True

    view = sockq.terminal("-Wtln", "-I", "60", "--sort", "-sport", lines=120)
    view.wait_for("sound accepts")
    view.press("Enter")
    view.wait_for(row("owner_doing"))  # arrives without another sample or key
    view.press("Esc", "j")
    view.wait_for("hung accepts")
    wait_until(has_reader, "the read to begin")
    view.press("3")
    view.wait_for("WAITING")
    view.press("q")
    assert view.wait().restored


def test_a_column_whose_read_hangs_stops_no_sample(sockq, sockets, holder, mounts, tmp_path):
    hung = holder("hung", sockets.listen(7001))
    os.mkfifo(tmp_path / "fifo")
    for task in hung.pid, f"{hung.pid}/task/{hung.pid}":
        mounts.bind(tmp_path / "fifo", f"/proc/{task}/syscall")
    view = sockq.terminal("-Wtln", "-I", "50ms", "-C", "process,sport,owner_doing")
    view.wait_for(row("hung", "7001"))
    holder("sound", sockets.listen(7002))
    view.wait_for(row("sound", "7002", "read"))
    view.press("q")
    assert view.wait().restored


def test_the_filter_narrows_as_it_is_typed_and_widens_on_enter(watch, sockets, holder):
    holder("postgres", sockets.listen(5432))
    view = watch(":8080")
    assert ":5432" not in view.text
    view.type("/ and recv_q > 0")
    view.wait_for(row("1 of 3 sockets"))
    view.type(" and rttt > 1ms")
    view.wait_for('did you mean "rtt"')
    view.press("Enter")
    view.press("Esc")
    view.wait_for(lambda text: "Filter" not in text and " 3 sockets" in text)
    view.press("/", "Ctrl-U")
    view.type("postg\r")
    view.wait_for(row("postgres", ":5432"))
    view.wait_gone(":8080")
    view.press("Esc")
    view.wait_for(":40001")
    view.wait_gone(":5432")


def test_pause_freezes_the_picture_but_not_the_sampling(watch, pair):
    view = watch()
    view.wait_for(row(":40001", " 5 "))
    view.press("Space")
    view.wait_for("PAUSED")
    frozen = clock(view)
    pair[0].send(b"x" * 772)
    view.press("n")
    view.wait_for("Showing")
    assert clock(view) == frozen and " 777 " not in view.text

    def stepped(text):
        view.press("Right")
        return " 777 " in text

    view.wait_for(stepped)
    view.press(*["Left"] * 300)
    view.wait_for(lambda text: "oldest sample" in text and row(":40001", " 5 ")(text))
    view.press("Space")
    view.wait_for(lambda text: "PAUSED" not in text and " 777 " in text)


def test_k_asks_and_closes_only_the_selected_socket(watch, pair, sockets):
    client, server = pair
    view = watch("sport = :40001")
    view.press("K")
    view.wait_for(row("Close", "y/n"))
    assert ":40001 → 127.0.0.1:8080" in view.lines[-2]
    view.press("n")
    view.wait_for("Left open")
    client.send(b"still there")
    view.press("K", "y")
    view.wait_for(lambda text: "Closed." in text or "not support" in text)
    if "not support" in view.text:
        pytest.skip("this kernel cannot close sockets")
    with pytest.raises(ConnectionAbortedError):
        client.send(b"gone")
    socket.create_connection(("127.0.0.1", 8080)).close()


def test_columns_and_sort_apply(watch):
    view = watch("-C", "sport,dport,recv_q", "--sort", "-sport")
    view.wait_for(row("sport▼", "dport", "RECV-Q"))
    assert re.search(r"^> +40001 +8080 ", view.text, re.M) and "PROCESS" not in view.text


def test_interval_keys(watch):
    view = watch("-I", "1")
    view.press("+")
    view.wait_for("every 2s")
    view.press("-", "-")
    view.wait_for("every 500ms")


@pytest.fixture
def many_descriptors(cleanup):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limits[1] < 16384:
        pytest.skip("needs 16384 descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    cleanup.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)


def test_a_dear_sample_stretches_the_interval(sockq, sockets, many_descriptors):
    listener = sockets.listen(8080)
    view = sockq.terminal("-Wn", "-I", "10ms")
    for _ in range(7000):
        sockets.connect(listener)
    view.wait_for(row("slowed to every", "14,001 sockets"))


def test_a_pause_rebuilds_idle_sockets_only_for_a_look(sockq, sockets, many_descriptors):
    def resident():
        with open(f"/proc/{view.process.pid}/statm") as statm:
            return int(statm.read().split()[1]) * resource.getpagesize()

    listener = sockets.listen(8080)
    pairs = [sockets.connect(listener, port=10000 + i) for i in range(7000)]
    view = sockq.terminal("-Wtan", "-I", "200ms")  # last, so that the rows are in order of port
    view.wait_for("14,001 sockets")
    idle = time.monotonic() + 8  # a connection counts as idle after six seconds and an interval
    view.wait_for(lambda _: time.monotonic() > idle)
    pairs[3000][0].send(b"x" * 777)
    sent = clock(view)
    ticks = set()
    view.wait_for(lambda _: ticks.add(clock(view)) or len(ticks - {sent}) > 4)
    live = resident()
    view.press("Space")
    view.wait_for("PAUSED")
    newest = clock(view)
    view.press("Left", "Left")  # the sample after a late one can have the same tenth of a second
    view.wait_for(lambda _: b"SEEKING" in view.raw and "PAUSED" in view.lines[0])
    view.wait_for(row("PAUSED", "14,001 sockets: 14,000 estab"))
    shown = clock(view)
    assert shown != newest
    view.press("Left", "Right")
    view.wait_for(lambda _: view.raw.count(b"SEEKING") > 1 and "PAUSED" in view.lines[0])
    assert clock(view) == shown
    view.press("j", "Enter")
    view.wait_for(row("tcp 127.0.0.1:8080 → 127.0.0.1:10000"))
    paused = resident()
    view.press("Esc", "G")
    view.wait_for(row(">", "127.0.0.1:16999", "127.0.0.1:8080"))
    view.press("5")
    view.wait_for(row("127.0.0.1", " 14000 ", " 777 "))
    assert is_sanitized(sockq) or paused - live < (resident() - live) * 0.6


def test_a_pause_keeps_a_finding_on_unanswered_keepalives(sockq, netns, sockets, many_descriptors):
    view = sockq.terminal("-Wtn", "-I", "200ms", "--sort", "sport")
    listener = sockets.listen(8080)
    for i in range(2600):
        sockets.connect(listener, port=10000 + i)
    probing, _ = sockets.connect(sockets.listen(30000), port=30001)
    netns.run("nft -f -", "table inet t { chain c { type filter hook input priority 0; "
                          "tcp dport 30000 drop; }; }")
    probing.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 1)
    probing.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 1)
    probing.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 99)
    probing.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    idle = time.monotonic() + 8
    view.wait_for(lambda _: time.monotonic() > idle and "1 stuck" in view.lines[0])
    view.press("Space", "Left")
    view.wait_for(lambda _: b"SEEKING" in view.raw and "PAUSED" in view.lines[0])
    assert "1 stuck" in view.lines[0]


def test_a_pause_keeps_the_ports_that_idle_connections_hold(sockq, sockets, many_descriptors):
    view = sockq.terminal("-Wtan", "-I", "200ms", "--sort", "-state", columns=160, lines=50)
    listener = sockets.listen(8080)
    for i in range(2800):
        sockets.connect(listener, port=10000 + i)
    for _ in range(150):
        for end in sockets.connect(listener):
            end.close()
    idle = time.monotonic() + 8
    view.wait_for(lambda _: time.monotonic() > idle)
    view.press("g", "Enter")
    share = re.compile(r"ports_pct [0-9.]+%")
    view.wait_for(share.search)
    live = share.search(view.text)[0]
    view.press("Space", "Left")
    view.wait_for(lambda _: b"SEEKING" in view.raw and "PAUSED" in view.lines[0])
    view.wait_for(live)


def test_a_pause_keeps_the_unanswered_requests(sockq, sockets, many_descriptors):
    view = sockq.terminal("-Wtn", "-I", "200ms", "--sort", "sport")
    listener = sockets.listen(8080)
    for i in range(2600):
        sockets.connect(listener, port=10000 + i)
    client, server = sockets.connect(sockets.listen(30000), port=30001)
    client.send(b"request")
    server.recv(100)
    idle = time.monotonic() + 8
    view.press("2")
    view.wait_for(lambda _: time.monotonic() > idle and "not answered" in view.text)
    view.press("Space", "Left")
    view.wait_for(lambda _: b"SEEKING" in view.raw and "PAUSED" in view.lines[0])
    view.wait_for("not answered")


@pytest.mark.parametrize("limit", [("-c", 3), ("--duration", "300ms")])
def test_it_stops_at_a_limit(sockq, pair, limit):
    view = sockq.terminal("-Wn", *FAST, *limit).wait()
    assert b":8080" in view.raw and view.restored


def test_all_namespaces_are_labelled(sockq, sockets, new_netns):
    with new_netns("blue").entered():
        sockets.listen(7171)
    view = sockq.terminal("-Wtln", "--all-netns", "sport = :7171")
    view.wait_for(row("blue", ":7171"))


def test_names(watch, names):
    view = watch()
    view.press("n")
    view.wait_for("127.0.0.1:gopherhole")
    view.press("n")
    view.wait_for("homestead:gopherhole")
    view.press("n")
    view.wait_gone("gopherhole")


def test_a_filter_looks_up_host_names_on_enter(watch, names):
    view = watch()
    view.type("/dst homestead")
    view.wait_for("Enter looks up")
    view.type("x\r")
    view.wait_for("cannot resolve")
    view.press("Backspace", "Enter")
    view.wait_for(row("2 of 3 sockets"))


def test_a_silent_name_server_blocks_no_key(watch, sockets, mounts):
    server = sockets.udp(53)
    server.settimeout(TIMEOUT)
    mounts.replace("/etc/nsswitch.conf", "hosts: dns\n")
    mounts.replace("/etc/resolv.conf", "nameserver 127.0.0.1\noptions timeout:30 attempts:5\n")
    view = watch("-r")
    view.type("/dst slow.example\r")
    while b"\x04slow" not in server.recv(512):
        pass
    view.press("Esc", "3")
    view.wait_for("WAITING")
    view.press("q")
    view.wait()


def test_the_mouse(watch):
    view = watch()
    view.click(*view.find("RECV-Q"))
    view.wait_for(row(">", "127.0.0.1:8080", "127.0.0.1:40001", " 5 "))
    view.click(10, 6, button=65)
    view.wait_for(lambda _: view.lines[6].startswith(">"))
    view.click(*view.find("Listeners"))
    view.wait_for("WAITING")


def test_an_idle_screen_sends_little(sockq, pair):
    def sent(samples):
        view = sockq.terminal("-Wn", *FAST, "-c", samples).wait()
        assert b"no trouble" in view.raw and b":40001" in view.raw
        return len(view.raw)

    assert 0 < (sent(13) - sent(2)) / 11 < 300


def test_a_frame_is_one_write(watch):
    def writes():
        with open(f"/proc/{view.process.pid}/io") as io:
            return int(re.search(r"syscw: (\d+)", io.read())[1])

    view = watch("-I", "60")
    before = writes()
    view.press("?")
    view.wait_for("Esc back")
    assert writes() - before <= 2


def test_a_late_answer_shows_without_a_key_or_a_sample(sockq, sockets, holder, mounts, tmp_path):
    late = holder("late", sockets.listen(7001))
    os.mkfifo(tmp_path / "fifo")
    mounts.bind(tmp_path / "fifo", f"/proc/{late.pid}/cmdline")
    view = sockq.terminal("-Wtln", "-I", "60", "-C", "process,sport,cmdline")
    view.wait_for(row("late", "7001", "-"))
    (tmp_path / "fifo").write_text("overdue")
    view.wait_for(row("late", "7001", "overdue"))


def test_a_user_database_that_hangs_blocks_no_key(sockq, pair, mounts, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    mounts.replace("/etc/nsswitch.conf", "passwd: files\n")
    mounts.bind(tmp_path / "fifo", "/etc/passwd")
    view = sockq.terminal("-Wtn", *FAST, "-C", "+user")
    view.wait_for(":40001")
    view.press("3")
    view.wait_for("WAITING")
    view.press("q")
    assert view.wait().restored
