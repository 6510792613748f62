"""Suites for what runs over time: the live view, recordings and traces."""

import json
import os
import pathlib
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence

from .load import Load, new_namespace
from .measure import race, run_once, running, sockq, ss
from .report import Report, duration, size
from .view import View

KIB, MIB = 1 << 10, 1 << 20
HISTORY_BYTES = 64 * MIB
LEFT = "\x1bOD"
WITHOUT_BPF = ["setpriv", "--bounding-set=-bpf,-perfmon,-sys_admin"]


def _report_memory(report: Report, load: Load, what: str, view: View) -> None:
    limit = load.count * KIB + HISTORY_BYTES
    report.figure(load.name, what, size(view.peak()), f"under {size(limit)}", view.peak() < limit)


def _report_refresh(report: Report, load: Load, how: str, wrapper: Sequence[str] = (),
                    targets: Sequence[int | None] = (None, None)) -> None:
    refreshes = 10  # one a second
    with View("-W -tn", wrapper) as view:
        view.watch(1.5)
        before = view.cpu()
        view.watch(refreshes)
        cpu = (view.cpu() - before) / refreshes
    for arguments, target in zip(("-tani", "-tanip"), targets):
        theirs = race(ss(arguments))[0].cpu
        report.figure(load.name, f"CPU of `ss {arguments}` over that of a refresh{how}",
                      f"{theirs / cpu:.1f}x ({duration(theirs)}, {duration(cpu)})",
                      f"{target}x" if target else "", theirs / cpu >= target if target else None)


def refresh(report: Report, count: int) -> None:
    """The live view's refresh where it can leave less out"""
    with Load("tcp", count // 10) as load:
        _report_refresh(report, load, " without BPF", WITHOUT_BPF)
    for shape in "mixed", "busy":
        with Load(shape, count // 10) as load:
            _report_refresh(report, load, "")


def _report_keys(report: Report, load: Load, view: View, what: str, keys: Sequence[str]) -> None:
    pauses = random.Random(1)
    waits = []
    for key in keys:
        view.watch(pauses.uniform(0, 0.1))
        waits.append(view.press(key))
    report.figure(load.name, f"Slowest of {len(keys)} keys, {what}",
                  f"{duration(max(waits))} (median {duration(statistics.median(waits))})",
                  "under 50 ms", max(waits) < 0.05)


def live(report: Report, count: int) -> None:
    """The live view"""
    with Load("tcp", count // 10) as load:
        _report_refresh(report, load, "", targets=(3, 10))
        with View("-W -tn") as view:
            view.watch(5)
            small = view.resident()
    with Load("tcp", count) as load, View("-W -tn") as view:
        view.watch(5)
        each = (view.resident() - small) / (count - count // 10)
        report.figure(load.name, "Memory for each further socket", f"{each:.0f} bytes",
                      "under 1 KiB", each < KIB)
        _report_keys(report, load, view, "moving", "jjk" * 40 + "Gg" * 5)
        _report_keys(report, load, view, "stepping back", [" ", *[LEFT, "j", "k"] * 5, " "])
        _report_keys(report, load, view, "sorting", ">>><<<SS" * 3)
        _report_keys(report, load, view, "changing view", "234561" * 5)
        _report_memory(report, load, "Peak memory", view)


def soak(report: Report, count: int) -> None:
    """The live view over ten minutes"""
    with Load("mixed", count) as load, View("-W -tn") as view:
        view.watch(600)
        _report_memory(report, load, "Memory", view)
    with Load("busy", count) as load, View("-W -tn") as view:
        view.watch(400)  # the history fills
        before = view.peak()
        view.watch(200)
        _report_memory(report, load, "Memory", view)
        growth = view.peak() / before - 1
        report.figure(load.name, "Growth in the last third", f"{growth:.1%}", "none: under 1%",
                      growth < 0.01)


def record(report: Report, count: int) -> None:
    """Recordings"""
    samples = 30
    for shape, sockets, target in ("tcp", count // 10, 4), ("busy", count // 100, 30):
        with Load(shape, sockets) as load, tempfile.TemporaryDirectory() as directory:
            run_once(sockq(f"-t --record {directory}/r -c {samples} -I 500ms"))
            each = os.path.getsize(f"{directory}/r") / sockets / samples
            report.figure(load.name, f"Bytes per socket and sample, over {samples} samples",
                          f"{each:.2f}", f"at most {target}", each <= target)


def seek(report: Report, count: int) -> None:
    """Seeking in a recording"""
    def worst_seek(samples: int) -> tuple[float, int]:
        path = f"{directory}/{samples}"
        length = run_once(sockq(f"-t --record {path} -c {samples} -I 10ms")).wall
        costs = [race(sockq(f"--replay {path} --at +{int(length * part * 1000)}ms -tan"))[0]
                 for part in (0.1, 0.3, 0.5, 0.7, 0.9)]
        costs += race(sockq(f"--replay {path} -tan"))
        return max(cost.wall for cost in costs), max(cost.peak for cost in costs)

    with Load("tcp", count // 10) as load, tempfile.TemporaryDirectory() as directory:
        (_, short_peak), (wall, peak) = worst_seek(360), worst_seek(3600)
    report.figure(load.name, "Slowest of six seeks in 3,600 samples, with the listing",
                  duration(wall), "under 200 ms", wall < 0.2)
    report.figure(load.name, "Memory, against 360 samples", f"{size(peak)}, {size(short_peak)}",
                  "no growth: within 10%", peak < 1.1 * short_peak)


def _machine_load(wait: Callable[[float], None]) -> tuple[float, float]:
    """The cores in use on the whole machine, and this namespace's closes a second."""
    def sample() -> tuple[float, float, int]:
        cpus = [line.split() for line in pathlib.Path("/proc/stat").read_text().splitlines()
                if line.startswith("cpu")]
        # The kernel times idleness, whereas it only samples the other states.
        idle = (int(cpus[0][4]) + int(cpus[0][5])) / os.sysconf("SC_CLK_TCK")
        names, values = (line.split() for line in
                         pathlib.Path("/proc/net/snmp").read_text().splitlines() if "Tcp:" in line)
        now = time.monotonic()
        return now, now * (len(cpus) - 1) - idle, 2 * int(values[names.index("ActiveOpens")])

    before = sample()
    wait(2)
    seconds, busy, closed = (new - old for new, old in zip(sample(), before))
    return busy / seconds, closed / seconds


def closes(report: Report, _count: int) -> None:
    """What listening for closes costs the whole machine"""
    def alone() -> tuple[float, float]:
        return _machine_load(time.sleep)

    def with_events() -> tuple[float, float]:
        with running(sockq("-tE sport = :9"), []):
            return _machine_load(time.sleep)

    def with_view() -> tuple[float, float]:
        with View("-W -tan") as view:
            view.watch(0.5)
            result = _machine_load(view.watch)
        return result

    cases = {"Nothing listens": alone, "`-E`, no match": with_events, "Live view": with_view}
    for shape in "churn", "heavy-churn":
        with Load(shape, 100) as load:
            rounds = [[case() for case in cases.values()] for _ in range(3)]
        medians = [statistics.median_low(results) for results in zip(*rounds)]
        if medians[0][0] > 0.9 * (os.cpu_count() or 1):
            report.figure(load.name, "Any listener", "not measured: no core is ever idle")
            continue
        for what, (cores, rate) in zip(cases, medians):
            report.figure(load.name, what, f"{cores:.1%} of a core "
                          f"({cores - medians[0][0]:+.1%}) at {rate:,.0f} closes/s")


def _throughput() -> float:
    """Bits per second of one iperf3 run over loopback."""
    with subprocess.Popen(["iperf3", "--server", "--one-off", "--forceflush"],
                          stdout=subprocess.PIPE) as server:
        assert server.stdout
        while b"listening" not in (server.stdout.readline() or b"listening"):
            pass
        result = subprocess.check_output(["iperf3", "--client", "127.0.0.1", "--time=2", "--json"])
        server.stdout.read()
    return float(json.loads(result)["end"]["sum_received"]["bits_per_second"])


def trace(report: Report, _count: int) -> None:
    """Tracing"""
    new_namespace()
    probe = subprocess.run(sockq("--trace=ack --duration 100ms"), capture_output=True, text=True)
    if probe.returncode:
        report.figure("iperf3", "`--trace=ack`", f"not measured: {probe.stderr.splitlines()[0]}")
        return
    plain, traced = [], []
    complaints: list[str] = []
    for _ in range(5):
        plain.append(_throughput())
        with running(sockq("--trace=ack"), complaints):
            traced.append(_throughput())
    without, with_trace = statistics.median(plain), statistics.median(traced)
    loss = 1 - with_trace / without
    report.figure("iperf3", "Throughput lost to `--trace=ack`",
                  f"{loss:.1%} ({with_trace / 1e9:.1f} of {without / 1e9:.1f} Gbit/s)", "under 5%",
                  loss < 0.05)
    report.figure("iperf3", "Reports of lost events", "; ".join(complaints) or "none")
