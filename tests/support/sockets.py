"""Real sockets in one line each."""

import contextlib
import resource
import socket
import struct

import pytest


def family_of(host):
    return socket.AF_INET6 if ":" in host else socket.AF_INET


def port_of(sock):
    return sock.getsockname()[1]


def allow_descriptors(cleanup, count):
    """Raise the limit on open files until the test ends, or skip it."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limits[1] < count:
        pytest.skip("needs a higher limit on open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    cleanup.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)


def md5_key(peer, key):
    """The value of TCP_MD5SIG for an IPv4 peer."""
    return struct.pack("H2x4s122xH4x80s", socket.AF_INET, socket.inet_aton(peer), len(key), key)


class Sockets(contextlib.ExitStack):
    """Makes sockets and closes them on exit.  A host with a colon is IPv6."""

    def new(self, family=socket.AF_INET, kind=socket.SOCK_STREAM, protocol=0):
        sock = socket.socket(family, kind, protocol)
        self.callback(self.abort, sock)
        return sock

    @staticmethod
    def abort(sock):
        """Close with a reset, which leaves nothing in TIME-WAIT."""
        with contextlib.suppress(OSError):
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        sock.close()

    def listen(self, port=0, host="127.0.0.1", backlog=128, protocol=0):
        sock = self.new(family_of(host), protocol=protocol)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        sock.bind((host, port))
        sock.listen(backlog)
        return sock

    def connect(self, listener, port=0):
        """Connect to a listener, from port if given; return the client's and the server's end."""
        client = self.new(listener.family, listener.type, listener.proto)
        if port:
            client.bind(("", port))
        client.connect(listener.getsockname())
        server = listener.accept()[0]
        self.callback(self.abort, server)
        return client, server

    def udp(self, port=0, host="127.0.0.1", peer=None):
        sock = self.new(family_of(host), socket.SOCK_DGRAM)
        sock.bind((host, port))
        if peer:
            sock.connect(peer)
        return sock

    def unix(self, path, kind=socket.SOCK_STREAM):
        """A bound unix socket, listening unless it is for datagrams.  "\\0name" is abstract."""
        sock = self.new(socket.AF_UNIX, kind)
        sock.bind(path if isinstance(path, bytes) else str(path))
        if kind != socket.SOCK_DGRAM:
            sock.listen(128)
        return sock
