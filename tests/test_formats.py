"""--columns and --format, read back with parsers that are not ours."""

import csv
import io
import json
import re
import socket
import struct
import subprocess
import sys

import pytest

from support import PROJECT, diag, wait_until
from support.sockets import port_of
from test_hostile_names import HOSTILE

FORMULAS = [b"=1+1", b"+1", b"-1", b"@SUM(A1)", b" =1", b"\t=1", b'"=1"', b"a;=1", b"a, -1", b"'=1",
            b'a;"=1"']
NAMES = [*HOSTILE, *FORMULAS, b"\\x41", "é服\u2028".encode()]
FORMATS = ["text", "json", "jsonl", "csv", "tsv", "prometheus"]


def objects(result):
    """Strictly decoded: invalid UTF-8 or a lone surrogate fails."""
    found = [json.loads(line) for line in result.raw.decode().splitlines()]
    json.dumps(found, ensure_ascii=False).encode()
    return found


def table(result, form):
    text = io.StringIO(result.raw.decode())
    return list(csv.DictReader(text, delimiter="," if form == "csv" else "\t", strict=True,
                               quoting=csv.QUOTE_MINIMAL if form == "csv" else csv.QUOTE_NONE))


def bytes_of_member(row, name):
    if name + "_hex" in row:
        return bytes.fromhex(row[name + "_hex"])
    return re.sub(b"^@", b"\0", row[name].encode()) if name == "path" else row[name].encode()


def bytes_of_cell(cell, is_path=False):
    data = cell.removeprefix("'").encode()
    if is_path:
        data = re.sub(b"^@", b"\0", data)
    return re.sub(rb"\\(?:x(..)|\\)",
                  lambda match: bytes.fromhex(match[1].decode()) if match[1] else b"\\", data)


def read_tcp_info(sock):
    """The members that this kernel has, by sockq's names and in its units."""
    data, info, offset = sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 512), {}, 0
    for name, code in diag._TCP_INFO:
        if offset < len(data):
            info[name.removeprefix("snd_") if name in ("snd_mss", "snd_cwnd", "snd_ssthresh")
                 else name] = struct.unpack_from(code, data, offset)[0]
        offset += struct.calcsize(code)
    for packed, parts in {
        "wscale": {"snd_wscale": 4, "rcv_wscale": 4},
        "flags": {"delivery_rate_app_limited": 1, "fastopen_client_fail": 2},
        "ecn_flags": {"ecn_mode": 2, "accecn_opt_seen": 2, "accecn_fail_mode": 4, "options2": 24},
    }.items():
        if (bits := info.pop(packed, None)) is not None:
            for name, width in parts.items():
                bits, info[name] = divmod(bits, 1 << width)
    for name in info:
        info[name] *= 1000 if name.startswith("last_") or name == "total_rto_time" else 1
    unset = {"ssthresh": 0x7fffffff, "pacing_rate": 2**64 - 1, "max_pacing_rate": 2**64 - 1,
             "rcv_rtt": 0, "state": info["state"]}
    return {name: value for name, value in info.items() if unset.get(name) != value}


def test_json_equals_getsockopt(sockq, sockets):
    client, server = sockets.connect(sockets.listen(80))
    for sender, receiver, size in (client, server, 30000), (server, client, 700):
        sender.sendall(bytes(size))
        receiver.recv(size, socket.MSG_WAITALL)
    wait_until(lambda: not any(read_tcp_info(end)["unacked"] for end in (client, server)))
    for end in client, server:
        before = read_tcp_info(end)
        [[row]] = objects(sockq("-tij", f"sport = :{port_of(end)}"))
        after = read_tcp_info(end)
        row["ca_state"] = ["open", "disorder", "cwr", "recovery", "loss"].index(row["ca_state"])
        assert len(before) > 45 and before["bytes_acked"] >= 700
        for name, value in before.items():
            assert value <= row[name] <= after[name], name
            assert value == after[name] or name.startswith("last_"), name
        assert "max_pacing_rate" not in row
        assert row["cookie"] == struct.unpack("Q", end.getsockopt(socket.SOL_SOCKET, 57, 8))[0]


@pytest.fixture
def made_up(sockq, tmp_path):
    path = tmp_path / "dump"
    path.write_bytes(diag.dump(
        diag.inet("10.0.0.1", 80, state=diag.LISTEN, send_q=4096),
        diag.inet("10.0.0.1", 80, "10.0.0.2", 5000, recv_q=20480,
                  attrs=[diag.tcp_info(104, rtt=1500)])))
    return lambda *args, **more: sockq("-ta", *args, env={"TCPDIAG_FILE": path}, **more)


@pytest.mark.parametrize("args, expected", [
    ("", "state   send_q  recv_q    rtt\nLISTEN    4096       0      -\n"
         "ESTAB       0B   20KiB  1.5ms\n"),
    ("-Hn", "LISTEN  4096      0     -\nESTAB      0  20480  1500\n"),
    ("--format csv", "state,send_q,recv_q,rtt\nLISTEN,4096,0,\nESTAB,0,20480,1500\n"),
    ("--format tsv -H", "LISTEN\t4096\t0\t\nESTAB\t0\t20480\t1500\n"),
    ("--format jsonl --top 1", '{"state":"LISTEN","send_q":4096,"recv_q":0,"rtt":null}\n'),
    ("-j sport = :1", "[]\n"),
    ("--format csv sport = :1", "state,send_q,recv_q,rtt\n"),
])
def test_exact_output(made_up, args, expected):
    assert made_up("-C", " State, send_q ,RECV_Q,rtt,rtt", *args.split()).stdout == expected


def test_what_an_old_kernel_lacks_is_absent(made_up):
    row = objects(made_up("-ij"))[0][1]
    assert row["rtt"] == 1500 and "bytes_acked" not in row


def test_a_lone_absent_cell_is_still_a_row(made_up):
    assert table(made_up("-C", "rtt", "--format", "csv"), "csv") == [{"rtt": ""}, {"rtt": "1500"}]


def test_a_wide_list_prints_blocks(made_up):
    blocks = made_up("-C", "state,tcp_info,bytes_sent").stdout.split("\n\n")
    shown = dict(line.split() for line in blocks[1].splitlines())
    assert len(blocks) == 2 and "bytes_acked" not in shown
    assert (shown["state"], shown["rtt"], shown["bytes_sent"]) == ("ESTAB", "1.5ms", "-")
    assert len(made_up("-O", "-C", "tcp_info").lines) == 3


def test_blocks_follow_the_terminal(sockq, sockets):
    sockets.listen(80)
    for columns, line in (100, r"^state +src +sport"), (20, r"^sport +80"):
        terminal = sockq.terminal("-tl", "-C", "state,src,sport,dst,dport", columns=columns).wait()
        assert re.search(line, terminal.text, re.MULTILINE)


@pytest.mark.parametrize("flag, field", [
    ("-i", "cwnd"), ("-m", "rcvbuf"), ("-e", "shutdown"), ("-o", "timer"), ("-p", "pid"),
    ("--tos", "tos"), ("--cgroup", "cgroup"), ("-c1", "time"), ("-x", "path"), ("-C+rtt", "rtt"),
    ("--sort=-rtt", "rtt"), ("-0", "packet_protocol"), ("--tipc", "tipc_port"),
])
def test_default_fields_follow_the_flags(sockq, netns, flag, field):
    plain = set(sockq("-t", "--format=csv").lines[0].split(","))
    more = set(sockq("-t", "--format=csv", flag).lines[0].split(","))
    assert {"state", "src", "dport", "recv_q", "cookie"} <= plain < more and field in more - plain


def test_rows_of_all_namespaces_are_labelled(sockq, sockets, new_netns):
    with new_netns("blue").entered():
        sockets.listen(4711)
    select = "--all-netns", "-tl", "netns = blue"
    assert sockq(*select, "--format=csv", "-Csport").lines == ["netns,sport", "blue,4711"]
    assert 'sockq_sockets{netns="blue",proto="tcp",state="LISTEN"} 1' in \
        sockq(*select, "--format=prometheus").lines


def test_host_names(sockq, sockets, mounts):
    mounts.replace("/etc/hosts", "127.0.0.1 here.example\n")
    sockets.listen(80)
    for form in "text", "json", "csv":
        for grouping in "-C", "--group-by":
            assert "here.example" in sockq("-tlr", grouping, "src", "--format", form).stdout


def test_json_lists_every_holder(sockq, sockets, holder):
    listener = sockets.listen(80)
    first, second = holder("one", listener, share=True), holder("two", listener)
    [[row]] = objects(sockq("-tlpj"))
    assert row["processes"] == sorted(
        ({"name": name, "pid": child.pid, "fd": child.fds[0]}
         for name, child in (("one", first), ("two", second))), key=lambda each: each["pid"])
    assert row["pid"] == row["processes"][0]["pid"]


@pytest.mark.parametrize("form", ["jsonl", "csv", "tsv"])
def test_hostile_names_come_back_exactly(sockq, sockets, holder, tmp_path, monkeypatch, form):
    monkeypatch.chdir(tmp_path)
    paths = [*NAMES, *(b"\0" + name for name in NAMES), b"\0a\0b", b"\0a@b", b"\0"]
    held = [sockets.unix(path) for path in paths]
    for name, sock in zip(NAMES, held):
        holder(name, sock)
    result = sockq("-xl", "-C", "path,process", "--format", form)
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f]", result.raw.decode())
    if form == "jsonl":
        found = {bytes_of_member(row, "path"): bytes_of_member(row, "process")
                 for row in objects(result)}
    else:
        rows = table(result, form)
        found = {bytes_of_cell(row["path"], True): bytes_of_cell(row["process"]) for row in rows}
        for cell in (cell for row in rows for cell in row.values()):
            assert not re.search('(^|[,;]) *[-=+@"]', cell)
    assert sorted(found) == sorted(paths)
    assert [found[name] for name in NAMES] == NAMES


@pytest.mark.parametrize("args, words", [
    ("-C rtt,cwdn", ["--columns", '"cwdn"', '"cwnd"']),
    ("-C rtt,,cwnd", ["--columns", "missing"]),
    ("-C +", ["--columns", "missing"]),
    ("--sort -snd_q", ["--sort", '"snd_q"', '"send_q"']),
    ("--group-by prcess -j", ["--group-by", '"prcess"', '"process"']),
    ("--group-by count", ["--group-by", "count"]),
    ("--format jsn", ["jsn"]),
    ("--format prometheus --top 3", ["--top", "--group-by"]),
    ("--format csv rtt > 5parsecs", ["5parsecs"]),
    ("--format csv process ~ a[", ["a["]),
])
def test_a_bad_word_is_named_and_nothing_is_printed(sockq, args, words):
    result = sockq("-ta", *args.split(), status=None)
    assert result.status in (1, 255) and result.stdout == ""
    assert all(word in result.stderr for word in words), result


@pytest.mark.parametrize("form", FORMATS)
def test_a_full_disk_is_an_error(sockq, sockets, form):
    sockets.listen(80)
    with open("/dev/full", "wb") as full:
        assert "space" in sockq("-tlCsport", "--format", form, stdout=full, status=1).stderr


def test_list_fields_agrees_across_formats(sockq):
    [fields] = objects(sockq("--list-fields", "-j"))
    assert {"name": "rtt", "unit": "microseconds"}.items() <= \
        next(field for field in fields if field["name"] == "rtt").items()
    assert objects(sockq("--list-fields", "--format=jsonl")) == fields
    assert [row[0] for row in sockq("--list-fields", "-H").rows] == [f["name"] for f in fields]
    for form in "csv", "tsv":
        rows = table(sockq("--list-fields", "--format", form), form)
        assert [{key: bytes_of_cell(cell).decode() for key, cell in row.items()}
                for row in rows] == fields


def test_every_format_has_the_same_values_absent(sockq, every_socket):
    def present(form):
        result = sockq("-aOn", "-C", "identity,queues,tcp_info", "-Atcp,udp", "--format", form)
        if form == "jsonl":
            return [set(row) for row in objects(result)]
        rows = table(result, form) if form == "csv" else \
            [dict(zip(result.rows[0], row)) for row in result.rows[1:]]
        return [{name for name, cell in row.items() if cell not in ("", "-")} for row in rows]

    assert present("text") == present("jsonl") == present("csv")
    assert not any({"backlog", "bytes_sent"} <= row for row in present("jsonl"))


def test_the_field_reference_and_the_schema_are_current(sockq, tmp_path):
    subprocess.run([sys.executable, PROJECT / "scripts/field_docs.py", sockq.path, tmp_path],
                   check=True)
    for name in "fields.md", "sockq.schema.json":
        current = (tmp_path / name).read_text() == (PROJECT / "docs" / name).read_text()
        assert current, f"docs/{name} is stale: build, then run scripts/field_docs.py"


def test_a_traced_owner_has_no_descriptor(sockq, sockets, real_root):
    if (probe := sockq("--trace", "--duration=10ms", status=None)).status:
        pytest.skip(probe.stderr)
    listener = sockets.listen(80)
    run = sockq.start("--trace", "-p", "--format=jsonl")
    wait_until(lambda: sockets.connect(listener) and "processes" in run.stdout)
    assert {key for row in objects(run.stop()) for owner in row.get("processes", [])
            for key in owner} == {"name", "pid"}


@pytest.fixture
def validator():
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads((PROJECT / "docs/sockq.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize("form", ["json", "jsonl"])
def test_summaries_findings_and_differences_fit_the_schema(sockq, scenario, validator, tmp_path,
                                                           form):
    sockq("--record", tmp_path / "normal", "-c2", "-I10ms")
    scenario("stopped-reader")
    sockq("--record", tmp_path / "now", "--duration=2s", "-I250ms")
    for args in "-s", "--replay=now --why", "--replay=now --why -W", "--replay=now --diff=normal":
        lines = objects(sockq(*args.split(), "--format", form, cwd=tmp_path))
        assert any(lines), args
        for line in lines:
            validator.validate(line)


def test_rows_fit_the_schema(sockq, every_socket, sockets, validator):
    sockets.unix(b"\0\xff")
    names = ",".join(row[0] for row in sockq("--list-fields", "-H").rows)
    for args in ("-aj -C all", "-aeimT --format jsonl", f"-taj -c2 -I10ms -C {names}",
                 "-aj --group-by proto,process -C all", "-aj --count"):
        lines = objects(sockq(*args.split()))
        assert lines and all(lines)
        for line in lines:
            validator.validate(line)
    assert not validator.is_valid([{"rtt": "1ms"}]) and not validator.is_valid({"nonsense": 1})
