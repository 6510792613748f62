"""A namespace with every kind of socket that the kernel can make.

They are at rest, except that the one in TIME-WAIT ends after a minute.
"""

import contextlib
import ctypes
import socket
import struct

from .namespace import is_real_root
from .sockets import port_of

IPPROTO_MPTCP, SO_ATTACH_FILTER = 262, 26
ETH_P_ARP, ETH_P_LLDP = 0x0806, 0x88cc
# What the filters in cases/ss-command-lines.txt look for.
ADDRESSES = "10.0.0.1", "10.0.0.5", "10.10.1.7", "192.168.1.1", "193.233.7.5"
SERVICES = 22, 80, 443, 2049, 4444, 5555, 6379, 8080


def _connect(sockets, listener, host, source=None):
    client = sockets.new()
    if source:
        client.bind(source)
    client.connect((host, port_of(listener)))
    return client, sockets.enter_context(listener.accept()[0])


def _tcp_listeners(sockets):
    listeners = {port: sockets.listen(port, "0.0.0.0", backlog=port % 97) for port in SERVICES}
    listeners[5432] = sockets.listen(5432, "10.0.0.5")
    listeners[8443] = sockets.listen(8443, "::")
    listeners[631] = sockets.listen(631, "::1")

    only_ipv6 = listeners[25] = sockets.new(socket.AF_INET6)
    only_ipv6.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
    only_ipv6.bind(("::", 25))
    only_ipv6.listen(7)

    on_device = listeners[53] = sockets.new()
    on_device.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    on_device.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, 0x11)
    on_device.setsockopt(socket.IPPROTO_IP, socket.IP_TOS, 0x10)
    on_device.bind(("127.0.0.53", 53))
    on_device.listen(1)
    return listeners


def _tcp_established(sockets, listeners):
    pairs = [
        _connect(sockets, listeners[22], "10.0.0.1", ("10.10.1.7", 50312)),
        _connect(sockets, listeners[80], "127.0.0.1"),
        _connect(sockets, listeners[443], "192.168.1.1"),
        _connect(sockets, listeners[6379], "127.0.0.1"),
        _connect(sockets, listeners[5432], "10.0.0.5"),
        _connect(sockets, listeners[8443], "127.0.0.1"),  # v4-mapped at the server
        sockets.connect(listeners[631]),
    ]
    for size, (client, server) in enumerate(pairs):
        server.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        client.sendall(bytes(100 * size))
    pairs[0][1].setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    sockets.new().connect(("127.0.0.1", 8080))  # waits to be accepted
    return [end for pair in pairs for end in pair]


def _block(sock):
    """Make a socket discard every packet that reaches it."""
    return_zero = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0))
    sock.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER,
                    struct.pack("HP", 1, ctypes.addressof(return_zero)))


def _tcp_other_states(sockets, listeners):
    client, server = _connect(sockets, listeners[80], "127.0.0.1")
    client.close()
    server.recv(1)
    server.close()  # TIME-WAIT

    client, server = _connect(sockets, listeners[80], "127.0.0.1")
    client.shutdown(socket.SHUT_WR)
    server.recv(1)  # FIN-WAIT-2 and CLOSE-WAIT

    client, server = _connect(sockets, listeners[443], "10.0.0.1", ("193.233.7.5", 0))
    _block(client)
    server.shutdown(socket.SHUT_WR)  # FIN-WAIT-1

    client, server = _connect(sockets, listeners[80], "127.0.0.1")
    client.shutdown(socket.SHUT_WR)
    server.recv(1)
    _block(client)
    server.shutdown(socket.SHUT_WR)  # LAST-ACK

    deaf = sockets.listen(7001)
    _block(deaf)
    client = sockets.new()
    client.setblocking(False)
    client.connect_ex(deaf.getsockname())  # SYN-SENT

    deferring = sockets.listen(7002)
    deferring.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, 600)
    sockets.new().connect(deferring.getsockname())  # SYN-RECV


def _udp(sockets):
    made = [sockets.udp(53, "0.0.0.0"), sockets.udp(123, "::"), sockets.udp(4444),
            sockets.udp(peer=("127.0.0.1", 53)), sockets.udp(host="::1", peer=("::1", 123))]
    made[3].send(b"unread")
    return made


def _unix(sockets, directory):
    stream = sockets.unix(directory / "stream")
    packets = sockets.unix("\0seqpacket", socket.SOCK_SEQPACKET)
    log = sockets.unix(directory / "log", socket.SOCK_DGRAM)
    made = [stream, packets, log, sockets.unix("\0idle", socket.SOCK_DGRAM),
            *sockets.connect(stream), *sockets.connect(packets)]
    made[4].sendall(b"unread")
    for server in stream, log:
        sockets.new(socket.AF_UNIX, server.type).connect(server.getsockname())
    return made


def _raw(sockets):
    sockets.new(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP)
    sockets.new(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_ICMPV6)
    sockets.new(socket.AF_INET, socket.SOCK_RAW, 200).connect(("127.0.0.1", 0))


def _packet(sockets):
    filtered = sockets.new(socket.AF_PACKET, socket.SOCK_RAW)
    filtered.bind(("lo", ETH_P_ARP))
    _block(filtered)
    sockets.new(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(ETH_P_LLDP))


def _netlink(sockets):
    sockets.new(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE).bind((0, 0))
    sockets.new(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_USERSOCK).bind((7654321, 0))


def _mptcp(sockets):
    sockets.connect(sockets.listen(10000, "0.0.0.0", protocol=IPPROTO_MPTCP))


def populate(sockets, netns, holder, directory):
    """Fill the current namespace.  The first three arguments are the fixtures of those names."""
    for address in ADDRESSES:
        netns.run(f"ip address add {address} dev lo")
    listeners = _tcp_listeners(sockets)
    connections = _tcp_established(sockets, listeners)
    _tcp_other_states(sockets, listeners)
    others = [*_udp(sockets), *_unix(sockets, directory)]
    for optional in _raw, _packet, _netlink, _mptcp:
        with contextlib.suppress(OSError):  # a kernel may lack any of these
            optional(sockets)
    holder("master", *listeners.values(), share=True)
    holder("worker", listeners[80], *connections[::2], *others[::2], share=True)
    if is_real_root():
        holder("service", setup="import socket; kept = socket.create_server(('', 7003)); "
                                "os.fchown(kept.fileno(), 33, 33)")
