"""The names of ports and addresses, from files and from servers that the tests play."""

import socket
import struct
import threading
import time

import pytest

from support import TIMEOUT, wait_until

HOSTS = [f"127.0.1.{n}" for n in range(1, 101)]


def local_ends(result):
    return sorted(row[3] for row in result.rows)


@pytest.fixture
def name_server(mounts, sockets):
    """The socket on which queries arrive.  The C library would wait two minutes for each."""
    mounts.replace("/etc/nsswitch.conf", "hosts: files dns\nservices: files\nrpc: files\n")
    mounts.replace("/etc/resolv.conf", "nameserver 127.0.0.1\noptions timeout:30 attempts:4\n")
    mounts.replace("/etc/hosts", "127.0.0.1 localhost\n::1 six\n")
    server = sockets.udp(53)
    server.settimeout(TIMEOUT)
    return server


def answer(server, query, client):
    """Names 127.0.1.N hostN."""
    label = b"host" + query[13:13 + query[12]]
    name = bytes([len(label)]) + label + b"\0"
    server.sendto(query[:2] + struct.pack(">5H", 0x8180, 1, 1, 0, 0) + query[12:]
                  + struct.pack(">3HIH", 0xc00c, 12, 1, 60, len(name)) + name, client)


def test_service_names_are_those_of_ss(sockq, ss, sockets):
    for port in [*range(1, 600), 8080, 40000]:
        (sockets.listen if port % 3 else sockets.udp)(port)
    ours = sorted(row[4] for row in sockq("-Htul").rows)
    assert ours == sorted(row[4] for row in ss("-Htul").rows)


@pytest.mark.parametrize("tables, prefix", [("-tM", "t"), ("-uM", "u"), ("-M", "u")])
def test_mptcp_ports_are_named_like_the_table_before(sockq, sockets, mounts, tables, prefix):
    mounts.replace("/etc/services", "".join(f"u{n} {n}/udp\nt{n} {n}/tcp\n" for n in range(1, 21)))
    try:
        for port in range(1, 21):
            sockets.listen(port, protocol=262)
    except OSError:
        pytest.skip("the kernel has no MPTCP")
    ends = sorted(row[-2] for row in sockq("-Hl", tables).rows if row[0] != "tcp")
    assert ends == sorted(f"127.0.0.1:{prefix}{n}" for n in range(1, 21))


def test_ephemeral_ports_have_no_name(sockq, sockets, netns, mounts):
    mounts.replace("/etc/services", "".join(f"s{n} {n}/tcp\n" for n in range(4990, 5030)))
    netns.sysctl("net.ipv4.ip_local_port_range", "5000 5009")
    for port in range(4990, 5030):
        sockets.listen(port)
    assert local_ends(sockq("-Htl")) == sorted(
        f"127.0.0.1:{'' if 5000 <= n <= 5009 else 's'}{n}" for n in range(4990, 5030))


def test_addresses_are_resolved_together(sockq, sockets, name_server):
    """The server answers only once it has many questions, which one at a time would never be."""
    for host in HOSTS[:10]:
        sockets.listen(80, host)
    run = sockq.start("-Htlnr")
    for query in [name_server.recvfrom(512) for _ in range(10)]:
        answer(name_server, *query)
    assert local_ends(run.wait()) == sorted(f"host{n}:80" for n in range(1, 11))


def test_a_silent_resolver_does_not_hold_up_the_listing(sockq, sockets, name_server):
    for host in [*HOSTS, "127.0.0.1", "::1"]:
        sockets.listen(80, host)
    ends = local_ends(sockq("-Htlnr", timeout=15))
    assert {"localhost:80", "127.0.1.100:80"} <= set(ends) and len(ends) == 102
    assert sum("six" in end for end in ends) == 1


def test_a_silent_resolver_stalls_only_the_first_sample(sockq, sockets, name_server):
    sockets.listen(80, HOSTS[0])
    run = sockq.start("-Htlnr", "-I", "10ms", "-c", "1000000")
    query = name_server.recvfrom(512)
    started = time.monotonic()
    for host in HOSTS[1:20]:  # a wait for each would take longer than the test is allowed
        sockets.listen(80, host)
        run.wait_for(f"{host}:80", timeout=started + 20 - time.monotonic())
    answer(name_server, *query)
    run.wait_for("host1:80")


def test_rpc_programs_are_named_by_rpcbind(sockq, sockets, name_server, mounts):
    mounts.replace("/etc/rpc", "mountd 100005\n")
    rpcbind = sockets.listen(111)
    rpcbind.settimeout(TIMEOUT)
    sockets.listen(40001)

    def serve():
        with rpcbind.accept()[0] as client:
            call = client.recv(44, socket.MSG_WAITALL)
            reply = call[4:8] + struct.pack(">11I", 1, 0, 0, 0, 0, 1, 100005, 3, 6, 40001, 0)
            client.sendall(struct.pack(">I", 8) + reply[:8]
                           + struct.pack(">I", 1 << 31 | len(reply) - 8) + reply[8:])

    server = threading.Thread(target=serve)
    server.start()
    assert "localhost:rpc.mountd" in local_ends(sockq("-Htlr"))
    wait_until(lambda: not server.is_alive())
    assert "localhost:40001" in local_ends(sockq("-Htlr"))  # nobody accepts any more
