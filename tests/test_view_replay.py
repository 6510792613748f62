"""The live view and recordings."""

import subprocess

from view_fixtures import FAST, clock, row

pytest_plugins = ["view_fixtures"]


def test_a_replay_seeks_and_finds(sockq, stall_recording):
    view = sockq.terminal("--replay", stall_recording, "-Wn", "--at", "+0s")
    view.wait_for(row(":", "PAUSED", "replay x1"))  # the very first picture has no clock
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
