"""What the tests of the live view share.

PYTEST_DONT_REWRITE: they import this module before pytest loads it as a plugin.
"""

import re

import pytest

FAST = "-I", "100ms"


def row(*words):
    """A condition: some line holds all these words, in this order."""
    pattern = re.compile(".*".join(re.escape(str(word)) for word in words))
    return lambda text: any(pattern.search(line) for line in text.splitlines())


def is_sanitized(sockq):
    with open(sockq.path, "rb") as binary:
        return re.search(b"__[at]san_init", binary.read())


def clock(view):
    return view.lines[0].split()[0]


@pytest.fixture
def pair(sockets):
    """The client's and the server's end of a connection to port 8080, with 5 bytes unread."""
    client, server = sockets.connect(sockets.listen(8080), port=40001)
    client.send(b" hello")
    server.recv(1)  # or after 5 s it is an unread request, whose finding reorders the rows
    return client, server


@pytest.fixture
def watch(sockq, pair):
    """watch(*args, **options) opens the view on `pair` and waits for its first picture."""
    def start(*args, **options):
        view = sockq.terminal("-Wn", *FAST, *args, **options)
        view.wait_for("127.0.0.1:")
        return view

    return start


@pytest.fixture
def names(mounts):
    """Names come from these files alone."""
    mounts.replace("/etc/hosts", "127.0.0.1 homestead\n")
    mounts.replace("/etc/services", "gopherhole 8080/tcp\n")
    mounts.replace("/etc/nsswitch.conf", "hosts: files\nservices: files\n")


@pytest.fixture
def stall_recording(sockq, sockets, tmp_path):
    """Some healthy samples, and then a reader that has stopped."""
    path = tmp_path / "stall.sockq"
    client, server = sockets.connect(sockets.listen(8080))
    view = sockq.terminal("-Wn", *FAST, "--record", path)
    view.wait_for(re.compile(r"history [1-9]").search)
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
