"""Fixtures for the tests that run the whole program, which is $SOCKQ or else build/sockq.

    def test_listener(sockq, sockets):
        sockets.listen(8080)
        assert sockq("-Htln").rows == [["LISTEN", "0", "128", "127.0.0.1:8080", "0.0.0.0:*"]]

Every test runs in an empty network namespace of its own where the system allows one.  A test that
depends on that asks for `netns`, or for a fixture that does, and is skipped elsewhere.
"""

import contextlib
import os
import pathlib
import shutil
import signal
import sys
import tempfile

import pytest

sys.dont_write_bytecode = True
pytest.register_assert_rewrite("support")

from support import PROJECT, host, namespace, processes, require  # noqa: E402
from support.program import NOBODY, Program  # noqa: E402
from support.sockets import Sockets  # noqa: E402

BINARY = pathlib.Path(os.environ.get("SOCKQ", PROJECT / "build/sockq")).absolute()


def pytest_configure():
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    namespace.become_root()
    # A background job ignores these, and would pass that on.  A handler is not inherited.
    for sig in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        if signal.getsignal(sig) == signal.SIG_IGN:
            signal.signal(sig, lambda *_: None)


@pytest.fixture(autouse=True)
def _isolation():
    """The test's namespace, or the error that prevented one."""
    try:
        own = namespace.Netns()
    except OSError as error:
        yield error
        return
    with contextlib.closing(own), own.entered():
        yield own


@pytest.fixture
def cleanup(_isolation):
    """An ExitStack that unwinds when the test ends."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def netns(_isolation):
    """The namespace.Netns that the test's sockets and children are in."""
    if isinstance(_isolation, OSError):
        pytest.skip(f"needs root or user namespaces ({_isolation.strerror})")
    return _isolation


@pytest.fixture
def mounts(netns, tmp_path_factory):
    """A namespace.Mounts, to replace /etc/hosts or make a small disk."""
    with namespace.Mounts(tmp_path_factory.mktemp("mounts")) as private:
        yield private


@pytest.fixture
def new_netns(mounts, cleanup):
    """new_netns(name=None) makes one more Netns; use it in `with other.entered():`."""
    def make(name=None):
        other = cleanup.enter_context(contextlib.closing(namespace.Netns()))
        if name:
            mounts.name_netns(other, name)
        return other

    return make


@pytest.fixture
def real_root():
    """Skips unless the tests run as root of the machine."""
    if not namespace.is_real_root():
        pytest.skip("needs real root")


@pytest.fixture
def sockq(cleanup):
    """A program.Program: sockq(*args), sockq.start(*args), sockq.terminal(*args)."""
    return Program(BINARY, cleanup)


@pytest.fixture
def ss(cleanup):
    """The system's ss, as a Program."""
    path = require("ss")
    if pathlib.Path(path).resolve().name == "sockq":
        pytest.skip("the system's ss is a link to sockq")
    return Program(path, cleanup)


@pytest.fixture
def public_dir(cleanup):
    """A directory that every user can write to, unlike tmp_path."""
    path = pathlib.Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    path.chmod(0o1777)
    return path


@pytest.fixture
def sockq_nobody(real_root, public_dir, cleanup):
    """sockq as the user nobody, with public_dir as its working directory."""
    return Program(shutil.copy(BINARY, public_dir), cleanup, cwd=public_dir, user=NOBODY,
                   group=NOBODY, extra_groups=[])


@pytest.fixture
def sockets(netns):
    """A sockets.Sockets: listen(), connect(), udp(), unix(), new()."""
    with Sockets() as made:
        yield made


@pytest.fixture
def holder(netns, cleanup):
    """holder(name, *sockets) starts a processes.Holder."""
    def start(name, *held, **options):
        child = processes.Holder(name, *held, **options)
        cleanup.callback(child.stop)
        return child

    return start


@pytest.fixture
def scenario(netns, cleanup):
    """scenario(name, *args) runs scenario.py in the test's namespace and waits until it holds."""
    def start(name, *args):
        require("tc")
        require("nft")
        child = processes.Scenario(name, *args)
        cleanup.callback(child.stop)
        return child

    return start


@pytest.fixture
def every_socket(sockets, netns, holder, public_dir):
    """Fills the test's namespace with every kind of socket; see host.py."""
    host.populate(sockets, netns, holder, public_dir)
