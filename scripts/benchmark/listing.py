"""Suites that time one-shot runs."""

import re
import shlex
import sys

from . import measure
from .load import BUSY_PORT, Load, named_namespaces
from .measure import Cost, race, sockq, ss
from .report import MB, Report, duration, size

NO_MATCH = "'( sport = :8080 or dport = :8080 )'"
JSONL = "-tan --format jsonl -C +tcp_info"
# Ten times the sockets no longer fit the same caches, so each may cost this much more.
LINEAR_SLACK = 1.5

# Our arguments, and the nearest job that ss can do.
MODES = [(same, same) for same in (
    "-tan", "-ta", "-tn", "-tln", "-tano", "-tane", "-tanm", "-tani", "-tanp", "-tanpeomi",
    "-tuan", "-tn state established dst 127.0.0.0/8",
)] + [
    ("-s", "-s -H"), ("-tan --count", "-tan"), ("-tan -j", "-tan"), ("-tani -j", "-tani"),
    ("-tan --format jsonl", "-tan"), ("-tan --format csv", "-tan"), ("-tan --format tsv", "-tan"),
    ("-tan --format prometheus", "-tan"), ("-tan -C src,dst,rtt,cwnd", "-tani"),
    ("-tan 'rtt > 1s'", "-tani"), ("-tan --sort dport", "-tan"),
    ("-tan --sort -rtt --top 10", "-tani"), ("-tan --group-by dst", "-tan"),
    ("-tan --group-by process", "-tanp"),
]


def compare(report: Report, load: Load, ours: str, theirs: str | None = None,
            target: float | None = 1, note: str = "") -> Cost:
    """Race sockq against ss.  Given the same arguments, they must list the same sockets."""
    theirs = theirs or ours
    our_cost, their_cost = race(sockq(ours), ss(theirs))
    if theirs == ours:
        measure.check_same_sockets(sockq(ours), ss(theirs))
    report.race(load.name + note, (ours, our_cost), (theirs, their_cost), target)
    return our_cost


def report_growth(report: Report, arguments: str, small: tuple[int, Cost],
                  large: tuple[int, Cost]) -> None:
    growth = (large[1].wall / large[0]) / (small[1].wall / small[0])
    report.figure(f"{large[0]:,} TCP", f"`{arguments}`: time per socket, against {small[0]:,}",
                  f"{growth:.2f}x ({duration(large[1].wall)}, CPU {duration(large[1].cpu)})",
                  f"linear: at most {LINEAR_SLACK}x", growth <= LINEAR_SLACK)


def table(report: Report, count: int) -> None:
    """The listing"""
    with Load("tcp", 100) as load:
        compare(report, load, "-tan", target=1.5)
    with Load("tcp", count) as load:
        for arguments, target in (("-tan", 2.5), ("-tani", 5), ("-tanp", 8), ("-tlnp", 10),
                                  ("-tln", 8), (f"-tn {NO_MATCH}", 2),
                                  (f"-tn state all {NO_MATCH}", 1.3)):
            compare(report, load, arguments, target=target)


def query(report: Report, count: int) -> None:
    """JSON, sorting, grouping and diagnosis"""
    with Load("tcp", count) as load:
        compare(report, load, JSONL, "-tani", 2)
        for arguments in "--sort dport", "--sort -rtt", "--group-by state", "--group-by dst,dport":
            compare(report, load, f"-tan {arguments}", "-tan")
        cost, = race(sockq("--why"))
        report.figure(load.name, "`--why`: CPU", f"{duration(cost.cpu)} ({size(cost.peak)})",
                      "under 1 s", cost.cpu < 1)


def million(report: Report, count: int) -> None:
    """Ten times the sockets"""
    with Load("tcp", count):
        fewer, = race(sockq("-tanp"))
    with Load("tcp", count * 10) as load:
        costs = {"-tan": compare(report, load, "-tan", target=2.5)}
        for arguments in "-tan -j", "-tan --format csv", JSONL:
            costs[arguments] = measure.run_once(sockq(arguments))
        for arguments, cost in costs.items():
            report.figure(load.name, f"`{arguments}`: memory",
                          f"{size(cost.peak)} ({duration(cost.wall)})", "under 8 MB",
                          cost.peak < 8 * MB)
        more, = race(sockq("-tanp"))  # ss needs minutes for this
        report.figure(load.name, "`-tanp`: memory", size(more.peak), "under 100 MB",
                      more.peak < 100 * MB)
        report_growth(report, "-tanp", (count, fewer), (load.count, more))


def netns(report: Report, _count: int) -> None:
    """200 namespaces"""
    def connections(command: measure.Command) -> list[bytes]:
        pattern = rb"127\.1\.0\.1:\d+ +127\.0\.0\.1:10000|127\.0\.0\.1:10000 +127\.1\.0\.1:\d+"
        output = b"".join(measure.output_lines(command))
        return sorted(b" ".join(ends.split()) for ends in re.findall(pattern, output))

    with named_namespaces(200, 50) as names:
        ours = sockq("--all-netns -tan")
        theirs = ["/bin/sh", "-c", f'for n; do {shlex.join(ss("-tan"))} -N "$n"; done', "-", *names]
        rows = connections(ours)
        if len(rows) != 200 * 50 or rows != connections(theirs):
            sys.exit("bench: --all-netns and a loop of ss list different sockets")
        our_cost, their_cost = race(ours, theirs)
        report.race("50 TCP in each", ("--all-netns -tan", our_cost),
                    ("-tan -N each", their_cost), 5)


def shapes(report: Report, count: int) -> None:
    """Other loads"""
    for name in "ipv6", "one-port", "small-processes", "huge-process", "time-wait", "unix", "udp":
        with Load(name, count) as load:
            # The kernel ends TIME-WAIT after a minute.
            for flags in ("an", "ano") if name == "time-wait" else ("an", "anemi", "anp", "lnp"):
                compare(report, load, f"-{load.shape.table}{flags}")
            if name == "one-port":
                compare(report, load, f"-tn sport = :{BUSY_PORT}")
    with Load("tcp", count) as load, measure.one_core():
        for arguments in "-tan", "-tani", "-tanp", "-tlnp":
            compare(report, load, arguments, note=", one core")


def modes(report: Report, count: int) -> None:
    """Every mode and format"""
    for sockets in 100, count:
        with Load("tcp", sockets) as load:
            for ours, theirs in MODES:
                compare(report, load, ours, theirs)


def growth(report: Report, count: int) -> None:
    """Every mode and format, with ten times the sockets"""
    with Load("tcp", count):
        fewer = {ours: race(sockq(ours))[0] for ours, _ in MODES}
    with Load("tcp", count * 10):
        for ours, cost in fewer.items():
            report_growth(report, ours, (count, cost), (count * 10, race(sockq(ours))[0]))
