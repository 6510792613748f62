"""Sockets of the protocols that many kernels lack.  Each function raises OSError without one."""

import ctypes
import mmap
import socket
import struct

from .sockets import family_of

SOCK_DCCP, IPPROTO_DCCP, IPPROTO_MPTCP = 6, 33, 262
SOL_PACKET, SOL_TLS, TCP_ULP, SO_ATTACH_FILTER = 263, 282, 31, 26
VMADDR_CID_LOCAL = 1
DROP = 6, 0, 0, 0


def attach_filter(sock, steps):
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    sock.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER,
                    struct.pack("HP", len(steps), ctypes.addressof(program)))


def sctp(sockets):
    sockets.listen(5002, "0.0.0.0", protocol=socket.IPPROTO_SCTP)
    for port, host in (5000, "127.0.0.1"), (5001, "::1"):
        client, server = sockets.connect(sockets.listen(port, host, protocol=socket.IPPROTO_SCTP))
        client.send(b"unread")
        server.recv(1, socket.MSG_PEEK)
    one_to_many = sockets.new(kind=socket.SOCK_SEQPACKET, protocol=socket.IPPROTO_SCTP)
    one_to_many.bind(("127.0.0.1", 5003))
    one_to_many.listen(9)
    for _ in range(2):
        sockets.new(protocol=socket.IPPROTO_SCTP).connect(one_to_many.getsockname())
    sockets.new(protocol=socket.IPPROTO_SCTP).bind(("127.0.0.1", 5004))


def dccp(sockets):
    for port, host in (5010, "127.0.0.1"), (5011, "::1"):
        listener = sockets.new(family_of(host), SOCK_DCCP, IPPROTO_DCCP)
        listener.bind((host, port))
        listener.listen(3)
        sockets.connect(listener)


def tipc(sockets):
    def bound(kind, service):
        sock = sockets.new(socket.AF_TIPC, kind)
        sock.bind((socket.TIPC_ADDR_NAMESEQ, service, 10, 20, socket.TIPC_NODE_SCOPE))
        return sock

    for service, kind in (1000, socket.SOCK_STREAM), (1001, socket.SOCK_SEQPACKET):
        listener = bound(kind, service)
        listener.listen(2)
        client = sockets.new(socket.AF_TIPC, kind)
        client.setblocking(False)
        client.connect_ex((socket.TIPC_ADDR_NAME, service, 17, 0))
        sockets.enter_context(listener.accept()[0])
        client.setblocking(True)
        client.send(b"unread")
    bound(socket.SOCK_RDM, 1002)
    sockets.new(socket.AF_TIPC, socket.SOCK_DGRAM).sendto(
        b"unread", (socket.TIPC_ADDR_NAME, 1002, 11, 0))
    sockets.new(socket.AF_TIPC, socket.SOCK_STREAM)
    member = sockets.new(socket.AF_TIPC, socket.SOCK_RDM)
    member.setsockopt(socket.SOL_TIPC, 135, struct.pack("4I", 2000, 7, 3, 0))  # TIPC_GROUP_JOIN


def vsock(sockets):
    """Needs the loopback transport.  These sockets are visible in every namespace."""
    def new(kind=socket.SOCK_STREAM):
        return sockets.enter_context(socket.socket(socket.AF_VSOCK, kind))

    for port, kind in (5020, socket.SOCK_STREAM), (5021, socket.SOCK_SEQPACKET):
        listener = new(kind)
        listener.bind((socket.VMADDR_CID_ANY, port))
        listener.listen(4)
        client = new(kind)
        client.connect((VMADDR_CID_LOCAL, port))
        sockets.enter_context(listener.accept()[0])
    new().bind((VMADDR_CID_LOCAL, 5022))


def raw(sockets):
    for protocol in 1, 6, 17, 33, 132, 200, 255:
        sockets.new(socket.AF_INET, socket.SOCK_RAW, protocol)
    for protocol in 17, 58:
        sockets.new(socket.AF_INET6, socket.SOCK_RAW, protocol)
    sockets.new(socket.AF_INET, socket.SOCK_RAW, 201).connect(("127.0.0.1", 0))


def ktls(sockets):
    listener = sockets.listen(5030)
    for version, cipher, secret_size in (0x304, 51, 36), (0x303, 52, 52), (0x304, 54, 52):
        client, server = sockets.connect(listener)
        for sock, direction in (client, 1), (server, 2):
            sock.setsockopt(socket.IPPROTO_TCP, TCP_ULP, b"tls")
            sock.setsockopt(SOL_TLS, direction,
                            struct.pack("HH", version, cipher) + bytes(secret_size))
    sockets.connect(listener)[0].setsockopt(socket.IPPROTO_TCP, TCP_ULP, b"tls")


def congestion(sockets):
    for port, name in (5040, b"dctcp"), (5041, b"vegas"):
        listener, client = sockets.listen(port), sockets.new()
        for sock in listener, client:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, name)
        client.connect(listener.getsockname())
        sockets.enter_context(listener.accept()[0])


def mptcp(sockets):
    listener = sockets.listen(5050, protocol=IPPROTO_MPTCP)
    client, server = sockets.connect(listener)
    client.send(b"read")
    server.recv(4)
    fallback = sockets.new(protocol=IPPROTO_MPTCP)
    fallback.connect(sockets.listen(5051).getsockname())


def packet(sockets):
    def new(protocol, kind=socket.SOCK_RAW):
        return sockets.new(socket.AF_PACKET, kind, socket.htons(protocol))

    new(0)
    new(0x88cc, socket.SOCK_DGRAM)
    new(0x1234)
    ringed = new(0x88b5)
    for ring in 5, 13:  # PACKET_RX_RING, PACKET_TX_RING
        ringed.setsockopt(SOL_PACKET, ring, struct.pack("4I", mmap.PAGESIZE, 2, mmap.PAGESIZE, 2))
    for mode in range(8):
        member = new(0x0806)
        member.bind(("lo", 0x0806))
        member.setsockopt(SOL_PACKET, 18, mode << 16 | 40 + mode)  # PACKET_FANOUT
    filtered = new(3)
    for option in 8, 9, 14, 15:  # AUXDATA, ORIGDEV, LOSS, VNET_HDR
        filtered.setsockopt(SOL_PACKET, option, 1)
    attach_filter(filtered, [(0x28, 0, 0, 12), (0x15, 0, 1, 0x88b6), (6, 0, 0, 0xffffffff), DROP])


def netlink(sockets):
    def new(protocol, port, groups=0):
        sock = sockets.new(socket.AF_NETLINK, socket.SOCK_RAW, protocol)
        sock.bind((port, groups))
        return sock

    new(socket.NETLINK_ROUTE, 0, 0x11)
    new(socket.NETLINK_ROUTE, 0xfffff000)
    new(socket.NETLINK_USERSOCK, 7654321)
    new(socket.NETLINK_USERSOCK, 7654322).connect((7654321, 0))
    new(socket.NETLINK_USERSOCK, 7654323).connect((0, 4))
    new(socket.NETLINK_USERSOCK, 0xffffffff).sendto(b"unread", (7654321, 0))
