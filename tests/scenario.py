#!/usr/bin/env python3
"""Put sockets into a known stuck, slow or healthy condition and hold it.

    unshare -n scenario.py NAME [--port 8080] [--cc cubic] [--rtt MS] [--ipv6]
    scenario.py --list [-v]

Prints "ready" once the condition has been observed, holds it until stdin
closes or SIGTERM/SIGINT/SIGHUP arrives, then undoes its changes (lo stays
up).  Look at it from outside with `nsenter -t PID -n TOOL`.

Both ends are on 127.0.0.1 (with --ipv6, on fd00::1), in processes named
"server" and "client".  The server owns the port and, in one-way TCP transfers,
is the sender.  Some conditions do not exist without latency: those, and any
run with --rtt, pass the server's packets through a TUN device served by a
process named "wire".

Needs root, ip, tc and nft.  Exit status: 0 held and cleaned up, 1 could not
establish or hold the condition, 2 bad usage or not an empty namespace.
"""

import argparse
import collections
import contextlib
import ctypes
import errno
import fcntl
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import time
import traceback
import types

HOST, HOST6 = "127.0.0.1", "fd00::1"  # ::1 may not pass through the TUN device
MBIT = 125_000  # bytes per second
READY_TIMEOUT = 40  # an idle machine needs under 5 s
STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}

ESTAB, SYN_SENT, TIME_WAIT, CLOSE_WAIT, LISTEN = 1, 2, 6, 8, 10
SO_MAX_PACING_RATE = 47
PR_SET_PDEATHSIG, PR_SET_NAME = 1, 15
TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x0001, 0x1000
NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, INET_DIAG_INFO = 4, 20, 2
NLM_F_REQUEST_DUMP, NLMSG_ERROR, NLMSG_DONE = 0x301, 2, 3


class Failure(Exception):
    """The condition could not be established or held."""


# ---------------------------------------------------------------- observing

TCP_INFO = {  # field: (format, offset in struct tcp_info)
    "backoff": ("B", 4), "unacked": ("I", 24), "last_data_sent": ("I", 44),
    "last_data_recv": ("I", 52), "rtt": ("I", 68), "total_retrans": ("I", 100),
    "bytes_acked": ("Q", 120), "notsent": ("I", 144),
    "data_segs_out": ("I", 156), "rwnd_limited": ("Q", 176),
}


def parse_diag(msg):
    """Decode one inet_diag_msg and its tcp_info; absent fields read as 0."""
    sock = types.SimpleNamespace(state=msg[0], retries=msg[3])
    sock.sport, sock.dport = struct.unpack_from("!HH", msg, 4)
    sock.recvq, sock.sendq = struct.unpack_from("II", msg, 56)
    info, pos = b"", 72
    while pos < len(msg):
        size, kind = struct.unpack_from("HH", msg, pos)
        if kind == INET_DIAG_INFO:
            info = msg[pos + 4:pos + size]
        pos += (size + 3) & ~3
    info = info.ljust(256, b"\0")
    for field, (fmt, offset) in TCP_INFO.items():
        setattr(sock, field, struct.unpack_from(fmt, info, offset)[0])
    return sock


def tcp_sockets(state):
    """Return this namespace's TCP sockets in the given state."""
    return [*diag_dump(socket.AF_INET, state), *diag_dump(socket.AF_INET6, state)]


def diag_dump(family, state):
    request = struct.pack("IHHIIBBBxI48x", 72, SOCK_DIAG_BY_FAMILY,
                          NLM_F_REQUEST_DUMP, 1, 0, family,
                          socket.IPPROTO_TCP, 1 << (INET_DIAG_INFO - 1), 1 << state)
    found = []
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_SOCK_DIAG) as nl:
        nl.send(request)
        while True:
            data, pos = nl.recv(65536), 0
            while pos < len(data):
                size, kind = struct.unpack_from("IH", data, pos)
                if kind == NLMSG_DONE:
                    return found
                if kind == NLMSG_ERROR:
                    raise Failure("the kernel refused a sock_diag dump")
                found.append(parse_diag(data[pos + 16:pos + size]))
                pos += (size + 3) & ~3


def udp_counter(name):
    """Return one of the UDP counters nstat shows, over both families."""
    with open("/proc/net/snmp") as snmp, open("/proc/net/snmp6") as snmp6:
        names, values = (line.split() for line in snmp if line.startswith("Udp:"))
        ipv6 = dict(line.split() for line in snmp6)
    return int(values[names.index(name)]) + int(ipv6["Udp6" + name])


# ------------------------------------------------------------------ the lab

def run(command, stdin=""):
    done = subprocess.run(command.split(), input=stdin, text=True, capture_output=True)
    if done.returncode:
        raise Failure(f"{command}: {done.stderr.strip()}")


class Lab(contextlib.ExitStack):
    """Owns the child processes and namespace changes; undoes them on exit."""

    def __init__(self, port, cc, ipv6):
        super().__init__()
        self.port, self.cc, self.ipv6 = port, cc, ipv6
        self.family = socket.AF_INET6 if ipv6 else socket.AF_INET
        self.address = (HOST6 if ipv6 else HOST, port)
        self.children = {}
        self.deadline = time.monotonic() + READY_TIMEOUT

    def __exit__(self, *exc):
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        for sig in (signal.SIGSTOP, signal.SIGKILL):  # nobody sees a peer die
            for pid in self.children:
                os.kill(pid, sig)
        for pid in self.children:
            os.waitpid(pid, 0)
        return super().__exit__(*exc)

    # Namespace changes

    def change(self, command, undo):
        run(command)
        self.callback(run, undo)

    def sysctl(self, name, value):
        def write(text):
            with open(path, "w") as file:
                file.write(text)

        path = "/proc/sys/net/ipv4/" + name
        with open(path) as file:
            self.callback(write, file.read())
        write(value)

    def loopback(self):
        """Make lo carry 1500-byte packets one at a time, like a real link."""
        self.change("ip link set lo up mtu 1500 gso_max_segs 1",
                    "ip link set lo mtu 65536 gso_max_segs 65535")
        if self.ipv6:
            self.change(f"ip address add {HOST6} dev lo nodad",
                        f"ip address del {HOST6}/128 dev lo")

    def from_server(self):
        """Return the part of a tc filter that matches the server's TCP packets."""
        protocol, header = ("ipv6", "ip6") if self.ipv6 else ("ip", "ip")
        return (f"protocol {protocol} u32 match {header} protocol 6 0xff "
                f"match {header} sport {self.port} 0xffff")

    def drop(self, *matches):
        """Drop on the input hook, where the sender gets no error for it."""
        rules = "".join(f"{match} counter drop; " for match in matches)
        run("nft -f -", "table inet scenario { chain input { "
            "type filter hook input priority 0; " + rules + "}; }\n")
        self.callback(run, "nft delete table inet scenario")

    def delay(self, ms):
        """Hold every TCP packet from the server for ms (netem in miniature)."""
        with open("/dev/net/tun", "r+b", buffering=0) as tun:
            fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH22x", b"wire", IFF_TUN | IFF_NO_PI))
            self.spawn("wire", delay_line, tun.fileno(), ms / 1000)
        run("ip link set wire addrgenmode none")
        run("ip link set wire up txqueuelen 10000")
        self.sysctl("conf/all/rp_filter", "0")
        for name, value in ("rp_filter", 0), ("route_localnet", 1), ("accept_local", 1):
            with open("/proc/sys/net/ipv4/conf/wire/" + name, "w") as file:
                file.write(str(value))
        self.change("tc qdisc add dev lo ingress", "tc qdisc del dev lo ingress")
        run(f"tc filter add dev lo parent ffff: {self.from_server()} "
            "action mirred egress redirect dev wire")

    # Processes

    def spawn(self, name, body, *args):
        """Run body(*args) in a child, which then keeps its sockets open."""
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        pid = os.fork()
        if pid:
            self.children[pid] = name
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
            return
        try:  # stop signals stay blocked here: only the parent ends a child
            prctl = ctypes.CDLL(None).prctl
            prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
            prctl(PR_SET_NAME, name.encode())
            os.close(0)
            os.close(1)
            for _ in range(2):
                os.open(os.devnull, os.O_RDWR)
            body(*args)
            idle()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def tcp(self, abort=True, nodelay=False, sndbuf=0, rcvbuf=0, mbit=0):
        """Make a TCP socket.  With abort, closing leaves no orphan behind."""
        sock = socket.socket(self.family)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, self.cc.encode())
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, nodelay)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", abort, 0))
        for option, value in ((socket.SO_SNDBUF, sndbuf), (socket.SO_RCVBUF, rcvbuf),
                              (SO_MAX_PACING_RATE, mbit * MBIT)):
            if value:
                sock.setsockopt(socket.SOL_SOCKET, option, value)
        return sock

    def server(self, handler, backlog=128, **options):
        """Start a single-threaded server: handler(conn), one at a time."""
        def serve():
            while True:
                handler(listener.accept()[0])

        with self.tcp(**options) as listener:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(self.address)
            listener.listen(backlog)
            self.spawn("server", serve)

    def client(self, handler, **options):
        """Start a process that connects once and calls handler(conn)."""
        def connect():
            conn = self.tcp(**options)
            conn.connect(self.address)
            handler(conn)
            idle()

        self.spawn("client", connect)

    def udp_server(self, handler):
        with socket.socket(self.family, socket.SOCK_DGRAM) as sock:
            sock.bind(self.address)
            self.spawn("server", handler, sock)

    # Waiting

    def check_children(self):
        pid = os.waitpid(-1, os.WNOHANG)[0]
        if pid:
            raise Failure(f"the {self.children.pop(pid)} process ended")

    def until(self, condition):
        while not condition():
            self.check_children()
            if time.monotonic() > self.deadline:
                raise Failure(f"condition not seen within {READY_TIMEOUT} s")
            time.sleep(0.05)

    def until_server(self, test, state=ESTAB):
        self.until(lambda: any(s.sport == self.port and test(s) for s in tcp_sockets(state)))

    def until_client(self, test, state=ESTAB):
        self.until(lambda: any(s.dport == self.port and test(s) for s in tcp_sockets(state)))

    def hold(self):
        while not select.select([0], [], [], 0.5)[0] or os.read(0, 4096):
            self.check_children()


# ------------------------------------------------- what the applications do

REQUEST = b"GET / HTTP/1.1\r\nHost: scenario\r\n\r\n".ljust(100)
RESPONSE = b"HTTP/1.1 200 OK\r\n\r\n".ljust(1000)
DNS_QUERY = (struct.pack("!6H", 1, 0x100, 1, 0, 0, 0)
             + b"\x08scenario\x04test\x00" + struct.pack("!HH", 1, 1))


def idle(*_):
    while True:
        signal.pause()


def ticks(interval):
    """Yield every interval seconds, without catching up after a stall."""
    due = time.monotonic()
    while True:
        yield
        now = time.monotonic()
        due = max(due + interval, now)
        time.sleep(due - now)


def flood(conn):
    block = bytes(65536)
    while True:
        conn.sendall(block)


def drain(conn):
    buffer = bytearray(1 << 20)
    while conn.recv_into(buffer):
        pass


def writer(size, interval):
    def write(conn):
        block = bytes(size)
        for _ in ticks(interval):
            conn.sendall(block)
    return write


def reader(size, interval):
    def read(conn):
        for _ in ticks(interval):
            conn.recv(size)
    return read


def ask(conn):
    conn.sendall(REQUEST)
    conn.recv(len(RESPONSE), socket.MSG_WAITALL)


def answer(conn):
    with conn:
        while conn.recv(len(REQUEST), socket.MSG_WAITALL):
            conn.sendall(RESPONSE)


def read_then_hang(conn):
    conn.recv(len(REQUEST))
    idle()


def fill(sock, message):
    """Send until the next send would block."""
    with contextlib.suppress(BlockingIOError):
        while True:
            sock.send(message, socket.MSG_DONTWAIT)


def delay_line(fd, seconds):
    queue = collections.deque()
    while True:
        while queue and queue[0][0] <= time.monotonic():
            os.write(fd, queue.popleft()[1])
        timeout = max(0, queue[0][0] - time.monotonic()) if queue else None
        if select.select([fd], [], [], timeout)[0]:
            queue.append((time.monotonic() + seconds, os.read(fd, 2048)))


# ---------------------------------------------------------------- scenarios

SCENARIOS = {}


def scenario(rtt=0):
    """Register a scenario.  rtt is the latency in ms it cannot do without."""
    def register(setup):
        setup.rtt = rtt
        SCENARIOS[setup.__name__.replace("_", "-")] = setup
        return setup
    return register


@scenario()
def stopped_reader(lab):
    """The client never reads; zero window, both queues full"""
    lab.server(flood, mbit=100)
    lab.client(idle)
    lab.until_server(lambda s: s.notsent and not s.unacked and s.last_data_sent > 1000)


@scenario()
def slow_reader(lab):
    """The client reads only 200 kB/s"""
    lab.server(flood, mbit=100)
    lab.client(reader(4000, 0.02))
    lab.until_server(lambda s: s.rwnd_limited > 1_500_000)


def stall_until(lab, resume):
    def stall_then_drain(conn):
        resume()
        drain(conn)

    lab.server(writer(10_000, 0.01))
    lab.client(stall_then_drain)
    lab.until_server(lambda s: s.notsent and not s.unacked and s.last_data_sent > 1000)


@scenario()
def reader_resumes(lab):
    """A 1 MB/s stream whose reader stalls, and resumes 3 s after ready"""
    wake, go = os.pipe()
    stall_until(lab, lambda: (os.read(wake, 1), time.sleep(3)))
    os.write(go, b"!")


@scenario()
def reader_on_cue(lab):
    """The same, but the client resumes when it gets SIGUSR1"""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
    stall_until(lab, lambda: signal.sigwait({signal.SIGUSR1}))


@scenario(rtt=20)
def small_sndbuf(lab):
    """SO_SNDBUF=16384 limits a transfer over a 20 ms path"""
    lab.server(flood, sndbuf=16384)
    lab.client(drain)
    lab.until_server(lambda s: s.bytes_acked > 1_000_000)


@scenario(rtt=20)
def small_rcvbuf(lab):
    """SO_RCVBUF=16384 limits a transfer over a 20 ms path; the reader keeps up"""
    lab.server(flood)
    lab.client(drain, rcvbuf=16384)
    lab.until_server(lambda s: s.bytes_acked > 1_000_000)


@scenario()
def accept_stalled(lab):
    """A single-threaded server hangs in request 1; 3 more wait, backlog 128"""
    lab.server(read_then_hang)
    for _ in range(4):
        lab.client(ask)
    lab.until_server(lambda s: s.recvq == 3, LISTEN)
    lab.until_client(lambda s: s.last_data_sent > 1000)


@scenario()
def accept_queue_full(lab):
    """The same with backlog 2 and 6 clients: 1 served, 3 queued, 2 in SYN-SENT"""
    lab.sysctl("tcp_syn_retries", "100")  # hold longer than the usual 2 minutes
    lab.server(read_then_hang, backlog=2)
    for _ in range(6):
        lab.client(ask)
        time.sleep(0.1)
    lab.until_server(lambda s: s.recvq > s.sendq, LISTEN)
    lab.until_client(lambda s: s.retries, SYN_SENT)


@scenario()
def syn_dropped(lab):
    """A firewall drops SYNs to a healthy listener"""
    lab.sysctl("tcp_syn_retries", "100")  # hold longer than the usual 2 minutes
    lab.drop(f"tcp dport {lab.port}")
    lab.server(answer)
    lab.client(ask)
    lab.until_client(lambda s: s.retries >= 2, SYN_SENT)


@scenario()
def blackhole(lab):
    """All packets vanish in mid-transfer (the kernel gives up after 15 min)"""
    lab.server(flood, mbit=100)
    lab.client(drain)
    lab.until_server(lambda s: s.bytes_acked > 2_000_000)
    lab.drop(f"tcp dport {lab.port}", f"tcp sport {lab.port}")
    lab.until_server(lambda s: s.backoff >= 3)


@scenario()
def loss(lab):
    """3% of data packets are lost at random (add --rtt 20 to make it hurt)"""
    lab.drop(f"tcp sport {lab.port} meta length > 100 numgen random mod 100 < 3")
    lab.server(flood, mbit=20)
    lab.client(drain)
    lab.until_server(lambda s: s.total_retrans >= 20)


@scenario()
def tbf_queue(lab):
    """A 10 Mbit/s tbf on the sender's own interface"""
    lab.change("tc qdisc add dev lo root handle 1: htb", "tc qdisc del dev lo root")
    run("tc class add dev lo parent 1: classid 1:1 htb rate 1gbit quantum 1514")
    run("tc qdisc add dev lo parent 1:1 tbf rate 10mbit burst 5000 latency 200ms")
    run(f"tc filter add dev lo parent 1: {lab.from_server()} flowid 1:1")
    lab.server(flood)
    lab.client(drain)
    lab.until_server(lambda s: s.bytes_acked > 2_000_000)


@scenario(rtt=10)
def path_queue(lab):
    """A 10 Mbit/s tbf with a 200 ms queue further along a 10 ms path"""
    run("tc qdisc add dev wire root tbf rate 10mbit burst 5000 latency 200ms")
    lab.server(flood)
    lab.client(drain)
    lab.until_server(lambda s: s.bytes_acked > 2_000_000)


@scenario()
def close_wait(lab):
    """The server never closes; 10 leaked sockets per second, up to 500"""
    def answer_and_leak(conn):
        leaked.append(conn.dup())
        answer(conn)

    def visit():
        for _ in zip(range(500), ticks(0.1)):
            with lab.tcp(abort=False) as conn:
                conn.connect(lab.address)
                ask(conn)

    leaked = []
    lab.server(answer_and_leak)
    lab.spawn("client", visit)
    lab.until(lambda: len(tcp_sockets(CLOSE_WAIT)) >= 20)


def connect_per_request(lab):
    for _ in ticks(0.005):
        with lab.tcp(abort=False) as conn:
            try:
                conn.connect(lab.address)
            except OSError as error:
                if error.errno != errno.EADDRNOTAVAIL:
                    raise
            else:
                ask(conn)


@scenario()
def churn(lab):
    """A new connection for each of 200 requests per second"""
    lab.sysctl("tcp_tw_reuse", "0")  # the default exempts loopback
    lab.server(answer, abort=False)
    lab.spawn("client", connect_per_request, lab)
    lab.until(lambda: sum(s.dport == lab.port for s in tcp_sockets(TIME_WAIT)) >= 300)


@scenario()
def port_exhaustion(lab):
    """Churn with only 300 ephemeral ports; connect() fails with EADDRNOTAVAIL"""
    low = 40000 if lab.port < 40000 else 30000
    lab.sysctl("ip_local_port_range", f"{low} {low + 299}")
    churn(lab)


@scenario()
def tiny_writes(lab):
    """1000 writes of 10 bytes per second, TCP_NODELAY"""
    lab.server(writer(10, 0.001), nodelay=True)
    lab.client(drain)
    lab.until_server(lambda s: s.data_segs_out > 1000)


@scenario()
def nagle(lab):
    """Write-write-read; Nagle and delayed ACK cost 40 ms per request"""
    def ask_in_two_writes(conn):
        while True:
            conn.sendall(REQUEST[:20])
            conn.sendall(REQUEST[20:])
            conn.recv(len(RESPONSE), socket.MSG_WAITALL)

    lab.server(answer)
    lab.client(ask_in_two_writes)
    lab.until_client(lambda s: s.data_segs_out > 60 and s.notsent)


@scenario()
def udp_drops(lab):
    """500 datagrams per second to a server that reads 100"""
    def send():
        with socket.socket(lab.family, socket.SOCK_DGRAM) as sock:
            sock.connect(lab.address)
            writer(1000, 0.002)(sock)

    before = udp_counter("RcvbufErrors")
    lab.udp_server(reader(2048, 0.01))
    lab.spawn("client", send)
    lab.until(lambda: udp_counter("RcvbufErrors") >= before + 100)


@scenario()
def unix_stream(lab):
    """The client is blocked writing to @scenario-PORT; the server never reads"""
    name = f"\0scenario-{lab.port}"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(name)
        listener.listen()
        lab.spawn("server", lambda: idle(listener.accept()))
    with socket.socket(socket.AF_UNIX) as conn:
        conn.connect(name)
        fill(conn, bytes(4096))
        lab.spawn("client", flood, conn)
    time.sleep(0.2)


@scenario()
def unix_dgram(lab):
    """A syslog-like @scenario-PORT never reads; 3 clients are blocked in send()"""
    name, line = f"\0scenario-{lab.port}", b"<14>scenario: hello".ljust(100)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
        sock.bind(name)
        lab.spawn("server", idle)
    for _ in range(3):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
            sock.connect(name)
            fill(sock, line)
            lab.spawn("client", sock.send, line)
    time.sleep(0.2)


@scenario()
def mtu_blackhole(lab):
    """Packets over 1400 bytes vanish; a small exchange works, the big reply hangs"""
    def small_then_big(conn):
        conn.recv(len(REQUEST))
        conn.sendall(RESPONSE)
        conn.recv(len(REQUEST))
        conn.sendall(bytes(10_000))
        idle()

    def ask_twice(conn):
        ask(conn)
        ask(conn)

    lab.sysctl("tcp_mtu_probing", "0")
    lab.drop("meta length > 1400")
    lab.server(small_then_big, nodelay=True)
    lab.client(ask_twice)
    lab.until_server(lambda s: s.backoff >= 3)


@scenario()
def dns_silent(lab):
    """A resolver asks every 5 s; the server reads and never answers (try --port 53)"""
    def resolve():
        while True:
            with socket.socket(lab.family, socket.SOCK_DGRAM) as sock:
                sock.connect(lab.address)
                for _attempt in range(2):
                    sock.send(DNS_QUERY)
                    select.select([sock], [], [], 5)

    before = udp_counter("InDatagrams")
    lab.udp_server(drain)
    lab.spawn("client", resolve)
    lab.until(lambda: udp_counter("InDatagrams") > before)


@scenario()
def slow_server(lab):
    """The server has read the request and never answers"""
    lab.server(read_then_hang)
    lab.client(ask)
    lab.until_client(lambda s: s.bytes_acked > len(REQUEST) and s.last_data_sent > 1000)


@scenario()
def healthy_idle(lab):
    """One request was answered, then nothing"""
    lab.server(answer)
    lab.client(ask)
    lab.until_server(lambda s: s.bytes_acked and s.last_data_sent > 1000)


@scenario()
def healthy_bulk(lab):
    """A transfer paced at 100 Mbit/s; Send-Q is full and nothing is wrong"""
    lab.server(flood, mbit=100)
    lab.client(drain)
    lab.until_server(lambda s: s.bytes_acked > 100 * MBIT)


@scenario()
def healthy_rpc(lab):
    """50 requests per second on one connection"""
    def ask_steadily(conn):
        for _ in ticks(0.02):
            ask(conn)

    lab.server(answer)
    lab.client(ask_steadily)
    lab.until_client(lambda s: s.data_segs_out > 50)


@scenario()
def healthy_sse(lab):
    """A 60-byte event every 200 ms"""
    lab.server(writer(60, 0.2), nodelay=True)
    lab.client(drain)
    lab.until_server(lambda s: s.data_segs_out > 5)


# --------------------------------------------------------------------- main

def refusal():
    """Say why this is not a scratch namespace, or return None."""
    others = [name for _, name in socket.if_nameindex() if name != "lo"]
    if others:
        return f"this network namespace has interfaces other than lo ({', '.join(others)})"
    with contextlib.suppress(OSError):
        if os.path.samefile("/proc/self/ns/net", "/proc/1/ns/net"):
            return "this is the network namespace of PID 1"
    if os.geteuid():
        return "not root"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", nargs="?", choices=SCENARIOS, metavar="NAME")
    parser.add_argument("--list", action="store_true", help="print the scenario names")
    parser.add_argument("-v", "--verbose", action="store_true", help="describe them too")
    parser.add_argument("--port", type=int, default=8080, help="default: 8080")
    parser.add_argument("--cc", default="cubic", help="congestion control; default: cubic")
    parser.add_argument("--rtt", type=int, default=0, metavar="MS",
                        help="TCP latency, up to 100; slows getting ready; "
                             "default: what the scenario needs")
    parser.add_argument("--ipv6", action="store_true", help=f"use {HOST6}")
    args = parser.parse_args()

    if args.list:
        for name, setup in SCENARIOS.items():
            print(f"{name:18} {setup.__doc__}" if args.verbose else name)
        return 0
    if not args.name:
        parser.error("give a scenario NAME, or --list")
    if not 1 <= args.port <= 65535:
        parser.error("--port must be between 1 and 65535")
    if not 0 <= args.rtt <= 100:
        parser.error("--rtt must be between 0 and 100")
    if reason := refusal():
        parser.exit(2, f"{parser.prog}: refusing to run: {reason}; "
                       "start it as root under `unshare -n`\n")

    for sig in STOP_SIGNALS:
        signal.signal(sig, lambda *_: sys.exit(0))
    os.environ["PATH"] = os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"
    setup = SCENARIOS[args.name]
    try:
        with Lab(args.port, args.cc, args.ipv6) as lab:
            try:
                lab.tcp().close()
            except OSError:
                raise Failure(f"congestion control {args.cc!r} is not available") from None
            lab.loopback()
            if rtt := args.rtt or setup.rtt:
                lab.delay(rtt)
            setup(lab)
            print("ready", flush=True)
            lab.hold()
    except (Failure, OSError) as error:
        print(f"{parser.prog}: {args.name}: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
