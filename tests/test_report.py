"""--report: one page that needs nothing else."""

import html.parser
import re
import socket

import pytest

from support import CASES, wait_until
from test_recording import short_connections  # noqa: F401

ELEMENTS = set("html head meta title style body header h1 h2 h3 p div span a b i small article pre "
               "code table tr th td figure figcaption svg path text footer".split())
ATTRIBUTES = set("lang charset http-equiv content name class id href style title viewbox role "
                 "aria-label d x y".split())


class Page(html.parser.HTMLParser):
    """Fails on any element, attribute or link that the report does not use, and on bad nesting."""

    def __init__(self, source):
        super().__init__()
        self.open, self.text, self.plots, self.ids, self.links = [], "", [], set(), set()
        self.feed(source)
        assert not self.open and self.links <= self.ids
        assert not re.search(r"url\(|@import|\bnan\b|\binf\b", source)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        assert tag in ELEMENTS and set(attrs) <= ATTRIBUTES
        self.ids.add("#" + attrs.get("id", ""))
        self.links.add(attrs.get("href", "#"))
        self.open += [tag] * (tag != "meta")
        if tag == "figure":
            self.plots.append({"text": [], "lines": []})
        if attrs.get("class", "").startswith("line"):
            self.plots[-1]["lines"].append(attrs["d"])

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        if "figure" in self.open:
            self.plots[-1]["text"].append(data)
        if "style" not in self.open:
            self.text += data

    def plot(self, title):
        return next(plot for plot in self.plots if plot["text"][0] == title)


@pytest.fixture
def report(sockq, tmp_path):
    def make(*args):
        sockq("--report", tmp_path / "r.html", "--force", *args)
        return Page((tmp_path / "r.html").read_text())

    return make


def test_findings_and_plots_with_labelled_axes(report):
    page = report("--replay", CASES / "version-1.sockq")
    assert "1 stuck." in page.text and "reader-stopped" in page.text
    assert "Zero throughout: Throughput, Retransmits" in page.text
    labels = page.plot("Queues")["text"]
    assert any(re.fullmatch(r"[\d.]+[KM]iB", label) for label in labels)
    assert sum(bool(re.fullmatch(r"\d\d:\d\d[:.]\d+", label)) for label in labels) >= 2


def test_a_lossy_transfer_has_every_plot(report):
    page = report("--replay", CASES / "verdicts" / "loss.cubic.sockq")
    for title in "Queues", "Throughput", "Congestion", "Round-trip time", "Retransmits":
        assert page.plot(title)["lines"]


def test_totals_include_connections_that_no_sample_saw(report, short_connections):  # noqa: F811
    page = report("--replay", short_connections)
    assert re.search(r"1(\.0+)?MiB\s*received over TCP", page.text)


def test_a_recording_gives_the_time_before_a_socket_stood_out(sockq, report, sockets, tmp_path):
    def samples():
        return len(sockq("--replay", tmp_path / "r", "-W", "--count", status=None).lines)

    client, server = sockets.connect(sockets.listen(8080))
    recorder = sockq.start("--record", tmp_path / "r", "-I50ms")
    wait_until(lambda: samples() >= 5)
    client.sendall(bytes(1000))
    server.recv(1000)
    until = samples() + 3
    wait_until(lambda: samples() >= until)
    recorder.stop()
    page = report("--replay", tmp_path / "r")
    assert page.plot("Congestion")["lines"][0].startswith(page.plot("Sockets")["lines"][0][:4])
    assert len(page.plot("Congestion")["lines"][0].split()) > 8


def test_a_live_run_of_a_healthy_transfer(report, scenario):
    scenario("healthy-bulk")
    page = report("-I100ms", "-c10")
    assert "Nothing was stuck or slow" in page.text and "Busiest connections" in page.text
    assert any(label.endswith("Mbps") for label in page.plot("Throughput")["text"])


def test_many_sockets_with_one_trouble_leave_room_for_another(report, sockets, holder):
    def stalled(name, count):
        listener = sockets.unix(f"\0{name}")
        pairs = [sockets.connect(listener) for _ in range(count)]
        for client, _ in pairs:
            client.setblocking(False)
            with pytest.raises(BlockingIOError):
                while True:
                    client.send(bytes(65536))
        holder(name, *(end for pair in pairs for end in pair))

    def worst():
        text = report("-I200ms", "-c12", "-x", "--top=4").text
        return "2 stuck" in text and text.partition("Worst connections")[2]

    stalled("crowd", 10)
    stalled("loner", 1)
    text = wait_until(worst)
    assert "crowd" in text and "loner" in text


def test_hostile_names_stay_text(report, sockets, holder):
    name, path = b"<script>\"'&\xff\x1b", b"\0</h3><img src=x onerror=a()>\n"
    listener = sockets.unix(path)
    client, server = sockets.connect(listener)
    client.setblocking(False)
    with pytest.raises(BlockingIOError):
        while True:
            client.send(bytes(65536))
    holder(name, listener, client, server)

    def stuck():
        page = report("-I200ms", "-c12", "-x", "process", "!~", "x<b>")
        return "reader-stopped" in page.text and page

    page = wait_until(stuck)
    assert "<script>\"'&\\xff\\x1b" in page.text and "</h3><img src=x onerror=a()>" in page.text
    assert "process !~ x<b>" in page.text


def test_the_size_does_not_grow_with_the_run(sockq, sockets, tmp_path):
    listener = sockets.listen(8080)
    pairs = [sockets.connect(listener) for _ in range(40)]
    run = sockq.start("--report", tmp_path / "r.html", "-t", "-I10ms", "-c700", "--top=10")
    while run.running:
        for client, server in pairs:
            client.sendall(bytes(1000))
            server.recv(1000, socket.MSG_WAITALL)
    run.wait()
    page = Page((tmp_path / "r.html").read_text())
    points = [len(re.findall(r"\d+", line)) / 2 for plot in page.plots for line in plot["lines"]]
    assert 100 < max(points) <= 601 and len(page.plots) <= 6 + 20 * 5
    assert (tmp_path / "r.html").stat().st_size < 5_000_000


def test_a_trace_is_plotted(sockq, report, scenario, real_root, tmp_path):
    if sockq("--trace", "--duration=10ms", status=None).status:
        pytest.skip("tracing is not available")
    scenario("loss", "--cc", "reno")
    sockq("--trace=cwnd,retransmit", "--record", tmp_path / "t", "-c200")
    page = report("--replay", tmp_path / "t")
    assert "ssthresh" in page.plot("Congestion")["text"]
    assert len(page.plot("Congestion")["lines"][0].split()) > 10


def test_a_file_is_private_and_replaced_only_by_force(sockq, netns, tmp_path):
    sockq("--report", tmp_path / "r", "-c1", umask=0)
    assert (tmp_path / "r").stat().st_mode & 0o777 == 0o600
    assert "--force" in sockq("--report", tmp_path / "r", "-c1", status=1).stderr
    assert "No space" in sockq("--report", "/dev/full", "-c1", status=1).stderr
    assert "Nothing was stuck" in Page(sockq("--report", "-", "-c1").stdout).text
