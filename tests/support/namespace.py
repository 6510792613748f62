"""Network and mount namespaces for tests, as root or through a user namespace."""

import contextlib
import ctypes
import os
import pathlib
import shlex
import subprocess

from . import require

CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
MS_BIND, MS_REC, MS_PRIVATE, MNT_DETACH = 0x1000, 0x4000, 0x40000, 2
CURRENT = "/proc/thread-self/ns/net"

_libc = ctypes.CDLL(None, use_errno=True)


def _call(name, *args):
    if getattr(_libc, name)(*args):
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def become_root():
    """Make this process root of a new user namespace, if it is not root and the system lets it."""
    uid, gid = os.geteuid(), os.getegid()
    if uid == 0 or subprocess.run("unshare -Urn true", shell=True, capture_output=True).returncode:
        return
    _call("unshare", CLONE_NEWUSER | CLONE_NEWNET)
    for name, text in ("setgroups", "deny"), ("uid_map", f"0 {uid} 1"), ("gid_map", f"0 {gid} 1"):
        pathlib.Path("/proc/self", name).write_text(text)


def is_real_root():
    """Whether this is root of the machine, and not merely of a user namespace."""
    uid_map = pathlib.Path("/proc/self/uid_map").read_text().split()
    return os.geteuid() == 0 and uid_map == ["0", "0", "4294967295"]


@contextlib.contextmanager
def _returning():
    with open(CURRENT) as home:
        try:
            yield
        finally:
            if not os.path.samestat(os.fstat(home.fileno()), os.stat(CURRENT)):
                _call("setns", home.fileno(), CLONE_NEWNET)


class Netns:
    """A new network namespace with lo up.  `path` names it to other processes."""

    def __init__(self):
        with _returning():
            _call("unshare", CLONE_NEWNET)
            self.fd = os.open(CURRENT, os.O_RDONLY)
        self.path = f"/proc/{os.getpid()}/fd/{self.fd}"
        self.inode = os.fstat(self.fd).st_ino
        self.run("ip link set lo up")

    def close(self):
        os.close(self.fd)

    @contextlib.contextmanager
    def entered(self):
        """Within the block, this thread's new sockets and children belong to the namespace."""
        with _returning():
            _call("setns", self.fd, CLONE_NEWNET)
            yield self

    def run(self, command, input=""):
        """Run a command line such as "ip link add ..." in the namespace; return its output."""
        program, *args = shlex.split(command)
        with self.entered():
            done = subprocess.run([require(program), *args], input=input, text=True,
                                  capture_output=True)
        assert done.returncode == 0, f"{command}: {done.stderr}"
        return done.stdout

    def sysctl(self, name, value):
        """Set a sysctl of the namespace, such as "net.ipv4.tcp_tw_reuse"."""
        assert name.startswith("net.")
        with self.entered():
            pathlib.Path("/proc/sys", name.replace(".", "/")).write_text(str(value))


class Mounts(contextlib.ExitStack):
    """Mounts that only this thread and its children see, undone on exit."""

    def __init__(self, scratch):
        super().__init__()
        self._scratch = scratch
        self._has_netns_dir = False
        _call("unshare", CLONE_NEWNS)
        _call("mount", None, b"/", None, ctypes.c_ulong(MS_REC | MS_PRIVATE), None)

    def _mount(self, source, target, kind, flags, options):
        target = os.fsencode(target)
        _call("mount", os.fsencode(source), target, kind, ctypes.c_ulong(flags), options.encode())
        self.callback(_call, "umount2", target, MNT_DETACH)

    def tmpfs(self, directory, options=""):
        """Cover a directory with an empty one; "size=64k" makes a disk that fills."""
        self._mount("tmpfs", directory, b"tmpfs", 0, options)

    def bind(self, source, target):
        self._mount(source, target, None, MS_BIND, "")

    def replace(self, path, text):
        """Give an existing file, such as /etc/hosts, other contents."""
        stand_in = self._scratch / str(path).replace("/", "_")
        stand_in.write_text(text)
        self.bind(stand_in, path)

    def name_netns(self, netns, name):
        """Name a namespace as `ip netns add` would."""
        if not self._has_netns_dir:
            self.tmpfs("/run")
            os.mkdir("/run/netns")
            self._has_netns_dir = True
        target = pathlib.Path("/run/netns", name)
        target.touch()
        self.bind(netns.path, target)
