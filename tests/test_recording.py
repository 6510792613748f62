"""--record and --replay: a replay is the live run again, and nothing that was saved is lost."""

import json
import os
import pathlib
import re
import signal
import socket
import stat
import struct
import subprocess
import zlib

import pytest

import recording_reader
from support import CASES, TIMEOUT, wait_until
from support.sockets import md5_key
from test_containers import DOCKER, ID, cgroups, inmate  # noqa: F401

NETLINK_SOCK_DIAG, TCP_CLOSES = 4, 1
VERSION_1 = CASES / "version-1.sockq"
CLOCKS = re.compile(r"timer:\((\w+),[^)]*\)|\b(lastsnd|lastrcv|lastack|busy|rwnd_limited):\S+"
                    r'|"(\w*time|timer_expires|last_\w+|\w+_limited)":[^,}]+')


@pytest.fixture
def path(tmp_path):
    return tmp_path / "r.sockq"


def sample_times(sockq, path, *args):
    """Of a recording that holds one listener."""
    result = sockq("--replay", path, "-Wtl", "--format=csv", "-HCtime", *args)
    return result.lines, result.stderr


def count_frames(sockq, path):
    result = sockq("--replay", path, "-W", "--count", status=None)
    return len(result.lines)


def start_recording(sockq, path, *args, **options):
    run = sockq.start("--record", path, "-I", "20ms", *args, **options)
    wait_until(lambda: count_frames(sockq, path), "the first sample")
    return run


def wait_samples(sockq, path, more=3):
    wanted = count_frames(sockq, path) + more
    wait_until(lambda: count_frames(sockq, path) >= wanted, f"{wanted} samples")


def stop_between_samples(run):
    """SIGSTOP alone can land in the middle of one."""
    def read(name):
        return pathlib.Path(f"/proc/{run.pid}/{name}").read_text()

    def stopped_in_poll():
        call = read("syscall").split()[0]
        if "poll" not in read("wchan") or read("syscall").split()[0] != call:
            return False
        run.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: "State:\tT" in read("status") and read("syscall") != "running\n")
        if read("syscall").split()[0] == call:
            return True
        run.process.send_signal(signal.SIGCONT)
        return False

    wait_until(stopped_in_poll, "a stop between two samples")


@pytest.fixture
def short_connections(sockq, sockets, tmp_path):
    """A recording in which 64 connections of 16 KiB each come and go between two samples."""
    path = tmp_path / "short.sockq"
    listener = sockets.listen(8080)
    # The kernel sends close events a little later, and to its oldest subscriber last.
    closes = sockets.new(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_SOCK_DIAG)
    closes.bind((0, TCP_CLOSES))
    closes.settimeout(TIMEOUT)
    recorder = start_recording(sockq, path, "-t")
    stop_between_samples(recorder)
    for _ in range(64):
        client, server = sockets.connect(listener)
        server.sendall(bytes(16384))
        server.close()
        client.recv(16385, socket.MSG_WAITALL)
        client.close()
        for _ in client, server:
            closes.recv(4096)
    recorder.process.send_signal(signal.SIGCONT)
    wait_until(lambda: len(sockq("--replay", path, "-HEt").lines) >= 128, "the close events")
    recorder.stop()
    return path


def test_a_replay_lists_what_the_kernel_listed(sockq, every_socket, new_netns, mounts, tmp_path):
    """Played in an empty namespace, on a machine that has other names for everything."""
    commands = ["-tuxa", "-tanp", "-tuaepomi --tos --cgroup", "-xaepm", "-wa", "-0ap", "-Ma",
                "-tl6", "-tan sport > :1024", "-tuxa --json", "-tuxa -C all --format=jsonl",
                "-tuxa --group-by state,process,user", "-ta dev lo",
                "-tua -C sport,peer_process,exe,unit,netns --sort=cookie --format=csv"]

    def listing(command, *args):
        text = sockq(*args, *command.split()).stdout
        return CLOCKS.sub("", re.sub(r'"(blocked_in|owner_doing)":"[^"]*",?', "", text)).split()

    def record_a_still_moment(command, path):
        before = listing(command)
        sockq("--record", path, "--force", "-c2", "-I10ms", "-tuxw0M")
        return before == listing(command) and before

    paths = {command: tmp_path / str(number) for number, command in enumerate(commands)}
    live = {command: wait_until(lambda: record_a_still_moment(command, path), command)
            for command, path in paths.items()}
    mounts.replace("/etc/services", "wrong 22/tcp\nwrong 80/tcp\n")
    mounts.replace("/etc/passwd", "wrong:x:0:0::/:/bin/false\n")
    with new_netns().entered():
        for command, path in paths.items():
            assert listing(command, "--replay", path) == live[command], command


@pytest.mark.parametrize("name", ["stopped-reader", "accept-queue-full", "udp-drops", "blackhole",
                                  "unix-stream", "healthy-rpc"])
def test_a_replay_has_the_findings_of_a_live_run(sockq, scenario, new_netns, path, name):
    def gist(result):
        return [(finding["verdict"], finding["certain"], finding["next"],
                 sorted(finding["evidence"])) for finding in json.loads(result.stdout)]

    scenario(name)
    recorder = sockq.start("--record", path, "-I200ms", "--duration=3s")
    live = sockq("--why", "--json", "-I200ms", "--duration=3s")
    recorder.wait()
    with new_netns().entered():
        assert gist(sockq("--replay", path, "--why", "--json")) == gist(live)
    assert bool(gist(live)) != name.startswith("healthy")


def test_at_gives_the_row_that_playing_through_gives(sockq, scenario, path):
    scenario("slow-reader")
    sockq("--record", path, "-t", "-I10ms", "-c260")
    show = ["-tan", "--json", "-C", "time,cookie,tcp_info,queues,tx_rate,read_rate,age,verdict"]
    played = sockq("--replay", path, "-W", *show).lines
    assert len(played) == 260
    for number in 0, 1, 100, 239, 240, 241, 259:
        rows = json.loads(played[number])
        assert json.loads(sockq("--replay", path, "--at", rows[0]["time"], *show).stdout) == rows
    assert json.loads(sockq("--replay", path, *show).stdout) == rows


def test_the_format_is_as_its_page_says(sockq, scenario, path):
    scenario("churn")
    sockq("--record", path, "-t", "-I50ms", "-c8")
    played = sockq("--replay", path, "-Wta", "--json", "-C", "cookie,last_data_recv,pid").lines
    for line, sample in zip(played, recording_reader.samples(path.read_bytes()), strict=True):
        rows = json.loads(line)
        records = [record for record in sample.records if not record.origin and not record.missed]
        for row, record in zip(rows, records, strict=True):
            assert row["cookie"] == struct.unpack_from("I", record.body, 44)[0]
            if row["last_data_recv"] is not None:
                at = recording_reader.tcp_info_at(record.body) + 52
                assert row["last_data_recv"] == 1000 * struct.unpack_from("I", record.body, at)[0]
            if record.owners:
                assert row["pid"] == record.owners[0][1]


def test_changes_and_close_events_come_back(sockq, sockets, path):
    listener = sockets.listen(8080)
    recorder = start_recording(sockq, path, "-t")
    client, server = sockets.connect(listener, 40000)
    wait_samples(sockq, path)
    client.sendall(b"x" * 1234)
    server.recv(2000)
    server.close()
    client.close()
    wait_until(lambda: sockq("--replay", path, "-Etn").stdout.count(":40000") >= 2, "both closes")
    wait_samples(sockq, path)
    recorder.stop()
    changes = sockq("--replay", path, "--changes", "-tH", "-Csport,event", "sport = :40000")
    assert [row[-1] for row in changes.rows] == ["opened", "closed"]
    events = sockq("--replay", path, "-Et", "--format=jsonl", "-Csport,bytes_received,pid")
    closes = {row["sport"]: row for row in map(json.loads, events.lines)}
    assert closes[8080]["bytes_received"] in (1234, 1235)
    assert closes[8080]["pid"] == os.getpid()


def test_a_filter_keeps_peers_and_listeners_but_no_strangers(sockq, sockets, path):
    sockets.connect(sockets.listen(8080), 40000)
    sockets.connect(sockets.listen(9090), 40001)
    sockq("--record", path, "-c1", "sport = :40000")
    rows = sockq("--replay", path, "-Htan", "-Csport,dport", "--sort=sport,dport").rows
    assert rows == [["8080", "0"], ["8080", "40000"], ["40000", "8080"]]


def test_a_socket_that_matches_late_keeps_its_age(sockq, sockets, path):
    listener = sockets.listen(8080)
    old = sockets.connect(listener, 40000)[0]
    recorder = start_recording(sockq, path, "-t", "recv_q > 0")
    young = sockets.connect(listener, 40001)[0]
    wait_samples(sockq, path, 5)
    for client in old, young:
        client.sendall(b"x")
    wait_samples(sockq, path, 5)
    recorder.stop()
    rows = sockq("--replay", path, "--changes", "-t", "--format=jsonl", "-Cdport,event,age",
                 "sport = :8080").lines
    changes = {row["dport"]: row for row in map(json.loads, rows)}
    assert [changes[port]["event"] for port in (40000, 40001)] == ["changed", "changed"]
    assert changes[40000]["age"] is None and changes[40001]["age"] > 0
    excerpt = path.with_name("excerpt")
    sockq("--replay", path, "--at=-0s", "--record", excerpt)
    show = "-Ht", "--format=csv", "-Ctime,age", "dport = :40001"
    last = sockq("--replay", path, "-W", *show).lines[-1]
    for recording in path, excerpt:
        assert sockq("--replay", recording, *show).lines == [last]


def test_a_jump_among_many_sockets_finds_the_verdict(sockq, scenario, sockets, path):
    """So many, so close together, that only some of the samples before it are judged."""
    scenario("stopped-reader")
    for _ in range(900):
        sockets.listen(0)
    sockq("--record", path, "-t", "-I10ms", "--duration=3s")
    show = "-tj", "-Ctime,cookie,verdict,tx_rate"
    played = sockq("--replay", path, "-W", *show).lines[-1]
    assert "reader-stopped" in played
    assert json.loads(sockq("--replay", path, *show).stdout) == json.loads(played)


def test_a_table_that_was_not_recorded_is_not_passed_off_as_empty(sockq, sockets, path):
    sockq("--record", path, "-c1", "-t")
    assert "without udp" in sockq("--replay", path, "-ua").stderr
    assert not sockq("--replay", path, "-ta").stderr


def test_secrets_stay_out(sockq, sockets, holder, path):
    key = b"the md5 key itself"
    listener = sockets.listen(179)
    try:
        listener.setsockopt(socket.IPPROTO_TCP, 14, md5_key("10.1.2.3", key))
    except OSError:
        pytest.skip("this kernel has no TCP-MD5")
    holder("bgpd", listener, setup="'hunter2'")
    for secrets in [], ["--show-secrets"]:
        sockq("--record", path, "--force", "-c2", "-I10ms", "-C+cmdline", *secrets)
        data = path.read_bytes()
        payloads = b"".join(frame.payload for frame in recording_reader.frames(data))
        assert (b"hunter2" in payloads) == bool(secrets)
        assert not any(key[:4] in record.body for sample in recording_reader.samples(data)
                       for record in sample.records)
        shown = sockq("--replay", path, "-tli", "--show-secrets").stdout
        assert "md5keys:10.1.2.3/32=" in shown and "itself" not in shown


def test_a_file_is_private_and_replaced_only_by_force(sockq, netns, path):
    sockq("--record", path, "-c1", umask=0)
    assert path.stat().st_mode & 0o777 == 0o600
    path.write_text("precious")
    path.chmod(0o644)
    assert "--force" in sockq("--record", path, "-c1", status=1).stderr
    assert path.read_text() == "precious"
    sockq("--record", path, "-c1", "--force")
    assert path.stat().st_mode & 0o777 == 0o600
    before = path.read_bytes()
    for output in "--record", "--report":
        assert "being replayed" in sockq("--replay", path, output, path, "--force", status=1).stderr
    assert path.read_bytes() == before


def test_force_spares_a_file_that_is_being_recorded(sockq, sockets, path):
    sockets.listen(8080)
    recorder = start_recording(sockq, path, "-t", "--max-size=16KiB")
    first = path.stat().st_ino
    for _ in "before", "after":
        assert "another sockq" in sockq("--record", path, "--force", status=1).stderr
        wait_until(lambda: path.stat().st_ino != first, "old samples to give way")
    recorder.stop()
    assert sample_times(sockq, path)[1] == ""


def test_a_block_device_is_no_file(sockq, netns, real_root, path):
    os.mknod(path, stat.S_IFBLK | 0o600, os.makedev(0, 0))
    assert "block device" in sockq("--record", path, "--force", status=1).stderr


def test_a_copy_that_a_crash_left_is_cleared_away(sockq, netns, path):
    path.with_name(path.name + ".sockq-copy").write_text("half")
    sockq("--record", path, "-c1", "--max-size=1M")
    assert os.listdir(path.parent) == [path.name]


def test_a_named_pipe(sockq, sockets, path):
    sockets.listen(8080)
    os.mkfifo(path)
    recorder = sockq.start("--record", path, "-c2", "-I10ms")
    assert len(sample_times(sockq, path)[0]) == 2
    recorder.wait()


def test_a_link_is_not_followed_to_make_a_file(sockq, netns, path, tmp_path):
    path.symlink_to(tmp_path / "elsewhere")
    sockq("--record", path, "-c1", status=1)
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize("sig", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_every_sample_outlives_a_signal(sockq, sockets, path, sig):
    sockets.listen(8080)
    recorder = start_recording(sockq, path)
    wait_samples(sockq, path)
    before = sample_times(sockq, path)[0]
    recorder.stop(sig, status=-sig if sig == signal.SIGKILL else 0)
    assert sample_times(sockq, path)[0][:len(before)] == before


def test_a_full_disk_is_reported_and_leaves_a_sound_file(sockq, sockets, mounts, path):
    sockets.listen(8080)
    mounts.tmpfs(path.parent, "size=4k")
    error = sockq("--record", path, "-I10ms", status=1).stderr
    failed = int(re.search(r"cannot write sample (\d+) .*No space left", error)[1])
    times, warnings = sample_times(sockq, path)
    assert (len(times), warnings) == (failed - 1, "")


def test_max_size_bounds_the_disk_and_keeps_the_newest(sockq, sockets, mounts, path):
    sockets.listen(8080)
    mounts.tmpfs(path.parent, "size=24k")
    sockq("--record", path, "-t", "-I10ms", "-c250", "--max-size=16KiB")
    assert os.listdir(path.parent) == [path.name]
    assert path.stat().st_mode & 0o777 == 0o600 and 4000 < path.stat().st_size <= 16384
    numbers = [frame.number for frame in recording_reader.frames(path.read_bytes())]
    assert numbers[0] > 1 and numbers == list(range(numbers[0], 251))
    assert sample_times(sockq, path)[1] == ""
    assert len(sample_times(sockq, path)[0]) == len(numbers)


def test_too_small_a_max_size_names_one_that_does(sockq, sockets, path):
    sockets.listen(8080)
    error = sockq("--record", path, "--max-size=1k", status=1).stderr
    assert not path.exists()
    sockq("--record", path, "-c30", "-I10ms", "--max-size", re.search(r"at least (\w+)", error)[1])
    sockq("--record", "-", "--max-size=1M", status=255)


def test_a_pipe_is_played_as_it_arrives(sockq, sockets):
    recorder = sockq.start("--record", "-", "-I20ms", stdout=subprocess.PIPE)
    player = sockq.start("--replay", "-", "-Wtln", stdin=recorder.process.stdout)
    recorder.process.stdout.close()
    sockets.listen(8080)
    player.wait_for("127.0.0.1:8080")
    player.stop()
    recorder.wait()


def test_the_remote_live_view(sockq, sockets):
    sockets.listen(8080)
    pipeline = ["sh", "-c", '"$0" --record - -I100ms | "$0" "$@"']
    view = sockq.terminal("--replay", "-", "-W", "-n", wrapper=pipeline)
    view.wait_for(":8080")
    sockets.listen(9090)
    view.wait_for(":9090")
    view.press("q")
    view.wait()


def test_progress_on_a_terminal_and_no_binary(sockq, sockets, path):
    sockets.listen(8080)
    shown = sockq.terminal("--record", path, "-c3", "-I10ms").wait().text.split("\n")[-1]
    assert re.fullmatch(r"recorded 0:00:\d\d, 3 samples, 1 socket, \S+B", shown)
    assert "terminal" in sockq.terminal("--record", "-").wait(1).text
    assert "terminal" in sockq.terminal("--replay", "-").wait(1).text


def test_a_trace_comes_back(sockq, sockets, real_root, path):
    if sockq("--trace", "--duration=10ms", status=None).status:
        pytest.skip("tracing is not available")
    listener = sockets.listen(8080)
    show = ["--format=jsonl", "-C", "all"]
    live = sockq.start("--trace=state,cwnd", *show)
    recorder = sockq.start("--trace=state,cwnd", "--record", path)

    def both_listen():
        sockets.connect(listener)
        return live.stdout and sockq("--replay", path, "--trace", status=None).stdout

    def events(text):
        rows = [json.loads(line) for line in text.splitlines()]
        return [(row["event"], row["state"], row.get("cwnd"), row.get("pid"), row.get("exe"))
                for row in rows if 20000 in (row["sport"], row["dport"])]

    wait_until(both_listen)
    client, server = sockets.connect(listener, 20000)
    client.sendall(bytes(50000))
    server.recv(50000, socket.MSG_WAITALL)
    sockets.abort(client)
    live.wait_for(lambda text: [event[1] for event in events(text)].count("UNCONN") == 2)
    recorder.stop()
    replayed = events(sockq("--replay", path, "--trace", *show).stdout)
    assert replayed == events(live.stop().stdout)
    assert {event[0] for event in replayed} == {"state", "cwnd"}
    assert {row[0] for row in events(sockq("--replay", path, "--trace=cwnd", *show).stdout)} == \
        {"cwnd"}
    assert "holds a trace" in sockq("--replay", path, status=1).stderr


def replay_bytes(sockq, path, data, *args, piped=False, status=0):
    if piped:
        return sockq("--replay", "-", *args, input=data, status=status)
    path.write_bytes(data)
    return sockq("--replay", path, *args, status=status)


@pytest.mark.parametrize("piped", [False, True])
def test_cuts_and_flips_are_reported(sockq, path, piped):
    """tests/unit/test_recording.c does this at every byte."""
    data = VERSION_1.read_bytes()
    starts = [frame.offset for frame in recording_reader.frames(data)]
    show = ["-Wa", "--json", "-C", "time,cookie,recv_q,process"]
    whole = sockq("--replay", VERSION_1, *show).lines
    for at in starts[3] + 1, starts[3] + 51, starts[4] - 1:
        flipped = data[:at] + bytes([data[at] ^ 16]) + data[at + 1:]
        for damaged, status in (data[:at], 0), (flipped, 1):
            result = replay_bytes(sockq, path, damaged, *show, piped=piped, status=status)
            assert result.lines == whole[:3] and "damaged" in result.stderr
            result = replay_bytes(sockq, path, damaged, "-a", *show[1:], piped=piped, status=status)
            assert json.loads(result.stdout) == json.loads(whole[2]) and "damaged" in result.stderr
        replay_bytes(sockq, path, flipped, "-q", ":1", piped=piped, status=1)


@pytest.mark.parametrize("piped", [False, True])
def test_samples_outlive_the_preamble(sockq, path, piped):
    data = VERSION_1.read_bytes()
    show = ["-Wa", "--json", "-C", "time,cookie,recv_q,process"]
    whole = sockq("--replay", VERSION_1, *show).lines
    for damaged in bytes(32) + data[32:], data[32:], b"Welcome to web1\r\n" * 9000 + data:
        result = replay_bytes(sockq, path, damaged, *show, piped=piped)
        assert result.lines == whole and "start of" in result.stderr


@pytest.mark.parametrize("piped", [False, True])
def test_a_recording_appended_to_another_is_pointed_out(sockq, netns, path, piped):
    sockq("--record", path, "-c1")
    first = VERSION_1.read_bytes()
    result = replay_bytes(sockq, path, first + path.read_bytes(), piped=piped, status=1)
    assert f"tail -c +{len(first) + 1} " in result.stderr


@pytest.mark.parametrize("piped", [False, True])
def test_what_cannot_be_played_is_refused_with_the_reason(sockq, path, piped):
    data = VERSION_1.read_bytes()

    def preamble_with(at, value):
        head = data[:at] + value + data[at + len(value):28]
        return head + struct.pack("<I", zlib.crc32(head)) + data[32:]

    huge = data[32:68] + struct.pack("<I", 2**32 - 1) + data[72:80]
    for content, reason in (
            (b"", "empty"), (b"State\n" * 9, "not a sockq recording"), (data[:20], "cut off"),
            (data[:100], "no whole sample"), (preamble_with(8, b"\2"), "version 2.*newer sockq"),
            (preamble_with(10, b"x"), "byte order"), (preamble_with(11, b"\7"), "newer sockq"),
            (data[:15] + b"\0\0\0" + data[18:60], "header is damaged"),
            (data[:32] + huge + struct.pack("<I", zlib.crc32(huge)) + data[84:], "none of its")):
        assert re.search(reason, replay_bytes(sockq, path, content, piped=piped, status=1).stderr)


def test_a_missing_file_or_a_directory(sockq, path):
    assert "No such file" in sockq("--replay", path, status=1).stderr
    assert "directory" in sockq("--replay", path.parent, status=1).stderr


def test_host_names_are_those_that_the_recorder_saw(sockq, sockets, mounts, path):
    sockets.listen(8080, "127.0.0.7")
    mounts.replace("/etc/hosts", "127.0.0.7 then.example\n")
    sockq("--record", path, "-tr", "-c1")
    mounts.replace("/etc/hosts", "127.0.0.7 now.example\n")
    assert "then.example" in sockq("--replay", path, "-tlr").stdout


def test_rows_of_other_namespaces_keep_their_labels(sockq, sockets, new_netns, path):
    for name in "red", "blue":
        with new_netns(name).entered():
            sockets.listen(8080)
    wanted = "-Htln", "netns ~ ^(red|blue)$", "--sort=netns"
    sockq("--record", path, "--all-netns", "-t", "-c1", wanted[1])
    replayed = sockq("--replay", path, *wanted).rows
    assert replayed == sockq("--all-netns", *wanted).rows and len(replayed) == 2


def test_an_excerpt_has_the_same_rows(sockq, path):
    show = "-Wa", "--json", "-C", "time,cookie,tcp_info,queues,process,exe,user"
    sockq("--replay", VERSION_1, "--at=+1s", "-c3", "--record", path)
    assert sockq("--replay", path, *show).lines == sockq("--replay", VERSION_1, *show).lines[2:5]


def test_recording_under_the_view_and_saving_its_history(sockq, scenario, path):
    scenario("stopped-reader")
    view = sockq.terminal("--record", path, "-W", "-I50ms", cwd=path.parent)
    view.wait_for("not reading")
    view.press("w", "Enter")
    saved = wait_until(lambda: [file for file in path.parent.iterdir() if file != path])[0]
    wait_samples(sockq, path)
    view.press("q")
    view.wait()
    show = "-Wta", "--json", "-C", "time,cookie,tcp_info,process,verdict"
    history = sockq("--replay", saved, *show).lines
    assert "reader-stopped" in history[-1] and saved.stat().st_mode & 0o777 == 0o600
    assert sockq("--replay", path, *show).lines[:len(history)] == history


def test_containers_keep_their_names(sockq, inmate, mounts, public_dir):  # noqa: F811
    inmate(f"system.slice/docker-{ID}.scope", DOCKER)
    show = "-txlj", "-C", "cgroup,unit,container", "container = web"
    live = sockq(*show).stdout
    sockq("--record", public_dir / "r", "-c1")
    mounts.tmpfs("/var/lib")
    assert sockq("--replay", public_dir / "r", *show).stdout == live
    assert len(json.loads(live)) == 2
