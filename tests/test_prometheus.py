"""--format prometheus, and the examples that ship with it."""

import os
import re
import subprocess

import pytest

from support import PROJECT, require
from test_formats import NAMES, bytes_of_cell

EXAMPLES = PROJECT / "docs/examples"


def series(text):
    pairs = [line.rsplit(" ", 1) for line in text.split("\n") if line and line[0] != "#"]
    assert len(dict(pairs)) == len(pairs), "a series is repeated"
    return {name: float(value) for name, value in pairs}


def promtool(*args, text=None):
    done = subprocess.run([require("promtool"), "check", *args], input=text, text=True,
                          capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_default_series_are_bounded(sockq, sockets):
    listener = sockets.listen(80, backlog=9)
    for _ in range(20):
        sockets.connect(listener)[0].send(b"abc")
    sockets.new().connect(listener.getsockname())
    found = series(sockq("-t", "--format=prometheus").stdout)
    for name in "sample_timestamp_seconds", 'send_q_bytes{proto="tcp",state="ESTAB"}':
        del found["sockq_" + name]
    port = '{proto="tcp",src="127.0.0.1",sport="80"}'
    assert found == {
        'sockq_sockets{proto="tcp",state="ESTAB"}': 42,
        'sockq_sockets{proto="tcp",state="LISTEN"}': 1,
        'sockq_recv_q_bytes{proto="tcp",state="ESTAB"}': 60,
        "sockq_listener_accept_q" + port: 1,
        "sockq_listener_backlog" + port: 9,
        "sockq_listener_drops_total" + port: 0,
    }
    assert series(sockq("-t", "--count", "--format=prometheus").stdout)[
        "sockq_matching_sockets"] == 42


def test_columns_become_labels_or_metrics_in_base_units(sockq, sockets):
    sockets.connect(sockets.listen(80))[0].send(bytes(20000))
    select = "-t", "state", "established", "sport = :80"
    [[rto, fill]] = sockq("-Hn", "-C", "rto,recv_fill", *select).rows
    found = series(sockq("--format=prometheus", "--group-by=sport", "-Cfamily,rto,recv_fill",
                         *select).stdout)
    labels = '{sport="80",family="inet"}'
    assert found["sockq_group_sockets" + labels] == 1
    assert found["sockq_group_rto_seconds" + labels] == int(rto) / 1e6
    assert found["sockq_group_recv_fill_ratio" + labels] == pytest.approx(float(fill) / 100, 1e-4)


@pytest.mark.parametrize("args", ["", "-p -m -i", "-C all,over_time -I10ms", "--count",
                                  "--group-by process,dst"])
def test_promtool_accepts(sockq, every_socket, args):
    text = sockq("-A", "all", "--format=prometheus", *args.split()).stdout
    assert series(text)
    promtool("metrics", text=text)


def test_hostile_labels(sockq, sockets):
    paths = [b"\0" + name for name in (*NAMES, b"\\xff\\xfe", b"a\0b", b"a@b")]
    for path in paths:
        sockets.unix(path)
    text = sockq("-xl", "--format=prometheus").raw.decode()
    labels = [re.fullmatch(r'.*,path="((?:[^"\\]|\\.)*)"}', name)[1]
              for name in series(text) if "backlog" in name]
    assert sorted(bytes_of_cell(re.sub(r"\\(.)", r"\1", label), True) for label in labels) == \
        sorted(paths)
    promtool("metrics", text=text)


def test_the_service_writes_what_the_alerts_read(sockq, scenario, tmp_path):
    scenario("stopped-reader")
    unit = (EXAMPLES / "sockq-metrics.service").read_text()
    command = re.search("^ExecStart=(.*)", unit, re.M)[1]
    (tmp_path / "sockq").symlink_to(sockq.path)
    subprocess.run(command, shell=True, check=True, env={
        "PATH": f"{tmp_path}:{os.environ['PATH']}", "TARGET": tmp_path / "sockq.prom"})
    text = (tmp_path / "sockq.prom").read_text()
    assert series(text)['sockq_group_sockets{severity="stuck",verdict="reader-stopped"}'] >= 1
    assert set(re.findall(r"sockq_\w+", (EXAMPLES / "alerts.yml").read_text())) <= \
        set(re.findall(r"sockq_\w+", text))
    promtool("metrics", text=text)
    promtool("rules", EXAMPLES / "alerts.yml")


@pytest.mark.parametrize("args", ["-s", "-sta", "--list-fields"])
def test_promtool_accepts_what_is_no_listing(sockq, every_socket, args):
    promtool("metrics", text=sockq(args, "--format", "prometheus").stdout)
