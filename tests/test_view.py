"""The live view, on a pseudo-terminal and with real sockets."""

import contextlib
import os
import random
import re
import resource
import signal
import socket
import subprocess

import pytest

from support import TIMEOUT, require, wait_until

FAST = "-I", "100ms"


def row(*words):
    """A condition: some line holds all these words, in this order."""
    pattern = re.compile(".*".join(re.escape(str(word)) for word in words))
    return lambda text: any(pattern.search(line) for line in text.splitlines())


def clock(view):
    return view.lines[0].split()[0]


@pytest.fixture
def pair(sockets):
    """The client's and the server's end of a connection to port 8080, with 5 bytes unread."""
    client, server = sockets.connect(sockets.listen(8080), port=40001)
    client.send(b"hello")
    return client, server


@pytest.fixture
def watch(sockq, pair):
    """watch(*args, **options) opens the view on `pair` and waits for its first picture."""
    def start(*args, **options):
        view = sockq.terminal("-Wn", *FAST, *args, **options)
        view.wait_for("127.0.0.1:")
        return view

    return start


def test_a_stall_and_its_recovery(sockq, scenario):
    scenario("reader-resumes")
    view = sockq.terminal("-W", "-tn", "state", "all", "( sport = :8080 or dport = :8080 )",
                          "-I", "200ms", columns=80, lines=24)
    view.wait_for("recovered after")
    view.press("6")
    view.wait_for(row("server -> client", "stalled: zero window"))
    view.wait_for(row("server -> client", "recovered after"))
    view.press("1")
    view.wait_for(row("no trouble"))
    view.wait_for(row("client", ":8080", "ESTAB"))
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
    for _ in range(20):
        client, server = sockets.connect(listener)
        sockets.abort(client) if aborted else client.close()
        server.close()
    rate = re.compile(r"short-lived ([0-9.]+)/s")
    view.wait_for(rate.search)
    assert float(rate.search(view.text)[1]) < 30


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
    view.wait_for(row("Close", ":40001", "y/n"))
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


def test_a_dear_sample_stretches_the_interval(sockq, sockets, cleanup):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limits[1] < 16384:
        pytest.skip("needs 16384 descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    cleanup.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
    listener = sockets.listen(8080)
    view = sockq.terminal("-Wn", "-I", "10ms")  # first, as select() takes low descriptors only
    for _ in range(7000):
        sockets.connect(listener)
    view.wait_for(row("slowed to every", "14,001 sockets"))


@pytest.mark.parametrize("limit", [("-c", 3), ("--duration", "300ms")])
def test_it_stops_at_a_limit(sockq, pair, limit):
    view = sockq.terminal("-Wn", *FAST, *limit).wait()
    assert b":8080" in view.raw and view.restored


def test_all_namespaces_are_labelled(sockq, sockets, new_netns):
    with new_netns("blue").entered():
        sockets.listen(7171)
    view = sockq.terminal("-Wtln", "--all-netns", "sport = :7171")
    view.wait_for(row("blue", ":7171"))


@pytest.fixture
def names(mounts):
    """Names come from these files alone."""
    mounts.replace("/etc/hosts", "127.0.0.1 homestead\n")
    mounts.replace("/etc/services", "gopherhole 8080/tcp\n")
    mounts.replace("/etc/nsswitch.conf", "hosts: files\nservices: files\n")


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


def test_an_idle_screen_sends_little(watch):
    view = watch()
    view.wait_for("no trouble")
    start, ticks = len(view.raw), set()
    view.wait_for(lambda _: ticks.add(clock(view)) or len(ticks) > 10)
    assert (len(view.raw) - start) / len(ticks) < 300


# Recordings

@pytest.fixture
def stall_recording(sockq, sockets, tmp_path):
    """Some healthy samples, and then a reader that has stopped."""
    path = tmp_path / "stall.sockq"
    client, server = sockets.connect(sockets.listen(8080))
    view = sockq.terminal("-Wn", *FAST, "--record", path)
    view.wait_for("history 1s")
    assert "REC" in view.lines[0]
    server.setblocking(False)

    def stalled(text):
        with pytest.raises(BlockingIOError):
            while True:
                server.send(b"x" * 65536)
        return "1 stuck" in text

    view.wait_for(stalled)
    view.press("q")
    view.wait()
    sockets.abort(client)
    sockets.abort(server)
    return path


def test_a_replay_seeks_and_finds(sockq, stall_recording):
    view = sockq.terminal("--replay", stall_recording, "-Wn", "--at", "+0s")
    view.wait_for(row("PAUSED", "replay x1"))
    start = clock(view)
    view.wait_for(row("●", "━", "█"))
    view.press("f")
    view.wait_for(row("!!", ":8080", "zero window"))
    view.press("K")
    view.wait_for("cannot be closed")
    view.type("t+0s\r")
    view.wait_for(lambda text: clock(view) == start and "stuck" not in view.lines[0])
    view.press("+", "+", "Space")
    view.wait_for("replay x4")
    view.wait_for("end of the recording")
    assert "1 stuck" in view.lines[0]
    view.click(*view.find("━"))
    view.wait_for(lambda _: clock(view) == start)


def test_a_damaged_recording_plays_to_its_end(sockq, stall_recording):
    data = bytearray(stall_recording.read_bytes())
    data[len(data) // 2] ^= 0xff
    stall_recording.write_bytes(data)
    view = sockq.terminal("--replay", stall_recording, "-Wn")
    view.wait_for("replay x1")
    view.press("+", "+")
    view.wait_for("PAUSED")
    view.press(*["Left"] * 30, "q")
    assert "damage" in view.wait(1).text


def test_a_full_disk_ends_the_recording_but_not_the_view(watch, pair, mounts, tmp_path):
    mounts.tmpfs(tmp_path, "size=4k")
    view = watch("--record", "r", "-I", "10ms", cwd=tmp_path)
    view.wait_for("No space left")
    pair[0].send(b"x" * 772)
    view.wait_for(lambda text: " 777 " in text and "REC " not in view.lines[0])
    view.press("q")
    assert b"No space left" in view.wait(1).raw.rpartition(b"sockq: ")[2]


def test_w_saves_the_history_and_overwrites_nothing(sockq, watch, tmp_path):
    view = watch(cwd=tmp_path)
    view.press("w", "Ctrl-U")
    view.type("kept.sockq\r")
    view.wait_for("Saved")
    saved = (tmp_path / "kept.sockq").read_bytes()
    assert "127.0.0.1:40001" in sockq("--replay", tmp_path / "kept.sockq", "-tn").stdout
    view.press("w", "Ctrl-U")
    view.type("kept.sockq\r")
    view.wait_for("exists")
    assert (tmp_path / "kept.sockq").read_bytes() == saved


def test_the_remote_view_reads_keys_from_the_terminal(sockq, pair):
    sender = sockq.start("--record", "-", "-t", *FAST, stdout=subprocess.PIPE)
    view = sockq.terminal("--replay", "-", "-Wn", stdin=sender.process.stdout)
    sender.process.stdout.close()
    view.wait_for(row("stream", "3 sockets"))
    pair[0].send(b"x" * 772)
    view.wait_for(row(":40001", " 777 "))
    view.press("K")
    view.wait_for("cannot be closed")
    sender.stop()
    view.wait_for("stream ended")
    view.press(*["Left"] * 300)
    view.wait_for(row(":40001", " 5 "))
    view.press("q")
    assert view.wait().restored


# Terminals

@pytest.mark.parametrize("term", ["xterm-256color", "xterm", "tmux-256color", "screen", "linux",
                                  "vt100"])
@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_terminal_types(watch, term, locale):
    # ncurses would load the console's mouse library, which leaks, and ask for its server.
    view = watch(env={"TERM": term, "LC_ALL": locale, "NCURSES_GPM_TERMS": "none"})
    plain = locale == "C" or term in ("linux", "vt100")
    view.wait_for(row(":40001", " 5 ", "...." if plain else "····"))
    view.press("Enter")
    view.wait_for("accept queue")
    view.press("q")
    view.wait()
    assert view.raw.isascii() == plain
    assert (b"38;5;" in view.raw) == ("256" in term)
    assert view.termios == view.initial_termios


@pytest.mark.parametrize("args, env, colored", [
    ((), {}, True), (("--color", "never"), {}, False), ((), {"NO_COLOR": "1"}, False),
    (("--color", "always"), {"NO_COLOR": "1"}, True)])
def test_colour_is_optional_and_leaves_the_background_alone(watch, args, env, colored):
    view = watch(*args, env=env)
    cells = [cell for y in range(view.screen.lines) if not view.lines[y].startswith(">")
             for cell in view.screen.buffer[y].values()]
    assert {cell.bg for cell in cells} == {"default"}
    assert ({cell.fg for cell in cells} != {"default"}) == colored


def test_colours_read_on_black_and_on_white(sockq, scenario):
    def luminance(colour):
        linear = [((part / 255 + 0.055) / 1.055) ** 2.4 for part in bytes.fromhex(colour)]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    scenario("stopped-reader")
    view = sockq.terminal("-W", *FAST, lines=40)
    view.wait_for("stalled")
    colours = {cell.fg for line in view.screen.buffer.values() for cell in line.values()
               if cell.bg == "default"} - {"default"}
    assert len(colours) >= 5
    for light in map(luminance, colours):
        assert min((light + 0.05) / 0.05, 1.05 / (light + 0.05)) > 2.5


@pytest.mark.parametrize("term, reason", [("dumb", "cannot move its cursor"),
                                          ("no-such", "is unknown"), (None, "TERM is not set")])
def test_an_unusable_terminal_is_an_error(sockq, term, reason):
    view = sockq.terminal("-W", env={"TERM": term}, columns=200).wait(1)
    assert reason in view.text and view.restored


def test_wide_and_hostile_names(sockq, sockets, holder):
    holder("日本語", sockets.listen(7001))
    holder(b"\x1b]0;x\x07\xff", sockets.listen(7002))
    view = sockq.terminal("-Wtln")
    view.wait_for(row("日本語", ":7001"))
    view.wait_for(row(r"\x1b]0;x\x07\xff", ":7002"))
    assert b"\x1b]0;x" not in view.raw
    assert view.find("127.0.0.1:7001")[0] + 3 == view.find("127.0.0.1:7002")[0]


def test_resizing(watch):
    view = watch(env={"COLUMNS": 120, "LINES": 30})
    for columns, lines in (40, 10), (300, 80), (80, 24):
        view.resize(columns, lines)
        view.wait_for(lambda text: view.lines[-1].endswith("q quit") and "RECV-Q" in text
                      and ("TRAFFIC" in text) == (columns == 300))


@pytest.mark.parametrize("way", ["q", "Ctrl-C", signal.SIGTERM, signal.SIGHUP])
def test_an_orderly_end_restores_the_terminal(watch, way):
    view = watch()
    assert not view.restored
    view.press(way) if isinstance(way, str) else view.process.send_signal(way)
    assert view.wait().restored


@pytest.mark.parametrize("number", [signal.SIGQUIT, signal.SIGABRT, signal.SIGSEGV, signal.SIGUSR1])
def test_a_fatal_signal_restores_the_terminal(watch, number):
    view = watch(env={"ASAN_OPTIONS": "handle_segv=0:handle_abort=0"}, wrapper=["prlimit", "-c0"])
    view.process.send_signal(number)
    assert view.wait(-number).restored
    assert view.raw.rfind(b"1000l") > view.raw.rfind(b"1000h")


def test_running_out_of_memory_restores_the_terminal(watch):
    view = watch()
    with open(f"/proc/{view.process.pid}/maps") as maps:
        if "san.so" in maps.read():
            pytest.skip("a sanitizer has its own allocator")
    resource.prlimit(view.process.pid, resource.RLIMIT_DATA, (4096, 4096))
    view.resize(1000, 500)
    assert view.wait(1).restored
    assert view.raw.rfind(b"sockq: out of memory") > view.raw.rfind(b"1049l") > 0


def test_suspend_and_resume(watch):
    shell = [require("bash"), "-mc", '"$@"; echo suspended; read; fg', "bash"]
    view = watch(wrapper=shell)
    view.press("Ctrl-Z")
    view.wait_for("suspended")
    assert view.restored
    view.press("Enter")
    view.wait_for(":40001")
    view.press("3")
    view.wait_for("WAITING")
    view.press("q")
    assert view.wait().restored


def test_a_hang_up_ends_it_even_without_the_signal(sockq, pair):
    master, slave = os.openpty()
    run = sockq.start("-Wn", "-I", "60", env={"TERM": "xterm"}, stdin=slave, stdout=slave)
    os.close(slave)
    shown = b""
    while b":8080" not in shown:
        shown += os.read(master, 65536)
    os.close(master)
    run.wait()


def test_inside_tmux(sockq, pair, tmp_path, cleanup):
    def tmux(*args):
        command = [require("tmux"), "-u", "-f", os.devnull, "-S", tmp_path / "s", *args]
        return subprocess.run(command, text=True, capture_output=True, timeout=TIMEOUT).stdout

    tmux("new-session", "-d", "-x100", "-y30", "env", "LC_ALL=C.UTF-8", sockq.path, "-Wn")
    cleanup.callback(tmux, "kill-server")
    wait_until(lambda: row(":40001", " 5 ", "····")(tmux("capture-pane", "-p")), "the sockets")
    tmux("send-keys", "End", "Enter")
    wait_until(lambda: "receive buffer" in tmux("capture-pane", "-p"), "one socket")


def play_at_random(view, seed):
    """Every key but q, which would end it, and w, which could name any file."""
    from support.terminal import KEYS

    keys = [*"123456jkgGos<>SCnp?[]tfF-=Ky :08ae(é日",
            *(name for name in KEYS if name not in ("Ctrl-C", "Ctrl-Z"))]
    draw = random.Random(seed)
    view.wait_for("127.0.0.1:")
    for _ in range(int(os.environ.get("SOCKQ_RANDOM_ROUNDS", 120))):
        view.press(*draw.choices(keys, k=6), *draw.choice(["", "", "/"]))
        view.click(draw.randrange(100), draw.randrange(30), draw.choice([0, 64, 65]))
        if draw.random() < 0.2:
            view.resize(draw.randint(1, 160), draw.randint(1, 50))
        view.read(0.01)
    view.resize(80, 24)
    assert view.process.poll() is None
    view.press("Ctrl-C")
    assert view.wait().restored


@pytest.mark.parametrize("name, selection", [("churn", []), ("slow-reader", [":8080"])])
def test_random_keys_and_resizes(sockq, names, scenario, name, selection):
    scenario(name)
    play_at_random(sockq.terminal("-W", "-I", "20ms", *selection), name)


def test_random_keys_in_a_replay(sockq, names, stall_recording):
    play_at_random(sockq.terminal("-W", "--replay", stall_recording), 3)
