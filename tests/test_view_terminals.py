"""The live view on every kind of terminal, however it is used or ended."""

import os
import random
import resource
import signal
import subprocess

import pytest

from support import TIMEOUT, require, wait_until
from view_fixtures import FAST, is_sanitized, row

pytest_plugins = ["view_fixtures"]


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


def test_keys_that_terminfo_lacks_do_nothing(watch):
    view = watch(env={"TERM": "screen", "NCURSES_GPM_TERMS": "none"})
    view.type("/por\x1b[1;5Dt\x1b[15;2~ = 8080")
    view.wait_for("Filter  port = 8080")
    assert "PAUSED" not in view.text
    view.type("\x1b?")
    view.wait_for("Moving")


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


def test_running_out_of_memory_restores_the_terminal(sockq, watch):
    if is_sanitized(sockq):
        pytest.skip("a sanitizer has its own allocator")
    view = watch()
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
