"""Dumps big enough to be split over threads, and to overflow the hold on IPv6 rows."""

import pytest

from support.sockets import allow_descriptors, port_of

CONNECTIONS = 8500


@pytest.fixture
def crowd(sockets, cleanup):
    """crowd({host: connections}) returns the sorted (state, local, peer) that a listing owes."""
    allow_descriptors(cleanup, 2 * CONNECTIONS + 500)

    def make(counts):
        rows = []
        for host, count in counts.items():
            shown = f"[{host}]" if ":" in host else host
            listener = sockets.listen(host=host)
            server = f"{shown}:{port_of(listener)}"
            rows.append(("LISTEN", server, "[::]:*" if ":" in host else "0.0.0.0:*"))
            for _ in range(count):
                client = f"{shown}:{port_of(sockets.connect(listener)[0])}"
                rows += [("ESTAB", client, server), ("ESTAB", server, client)]
        return sorted(rows)

    return make


@pytest.mark.parametrize("ipv6", [0, 20, 4000, CONNECTIONS])
def test_each_socket_once_and_in_order(sockq, crowd, ipv6):
    expected = crowd({"127.0.0.1": CONNECTIONS - ipv6, "::1": ipv6})
    for wrapper, args in ((), ()), (("taskset", "1"), ()), ((), ("dport != :1",)):
        rows = [(row[0], *row[3:]) for row in sockq("-Htan", *args, wrapper=wrapper).rows]
        assert sorted(rows) == expected
        order = [(local.startswith("["), state != "LISTEN") for state, local, _ in rows]
        assert order == sorted(order)


def test_split_keeps_sockets_that_are_only_bound(sockq, crowd, sockets):
    for port in 1, 65535:
        sockets.new().bind(("127.0.0.1", port))
    bound = sockq("-HtBn").lines
    if not bound:
        pytest.skip("this kernel does not list them")
    crowd({"127.0.0.1": CONNECTIONS})
    assert sum(row[0] == "UNCONN" for row in sockq("-Htan").rows) == len(bound) == 2
    assert sorted(sockq("-HtBn").lines) == sorted(bound)
    assert sockq("-Htan", ":1").rows == [["UNCONN", "0", "0", "127.0.0.1:1", "0.0.0.0:*"]]
    assert len(sockq("-Htan", "src 127.0.0.1").lines) == 2 * CONNECTIONS + 3


def test_a_port_at_either_end_lists_each_match_once(sockq, crowd, sockets):
    crowd({"127.0.0.1": CONNECTIONS})
    for host in "127.0.0.1", "::1":
        listener = sockets.listen(80, host)
        for _ in range(3):
            sockets.connect(listener)
    sockets.connect(sockets.listen(81))
    both_ends = sockets.new()
    both_ends.bind(("127.0.0.2", 80))
    both_ends.connect(("127.0.0.2", 80))
    for words, count in (("port = 80", 15), ("state connected sport = :80 or dport = :80", 13),
                         ("state connected sport = :81 or dport = :80", 8),
                         ("state connected port = 80 and src 127.0.0.1", 6),
                         ("state connected sport = :80 or dport = :80 or dport = :81", 14),
                         ("exclude bound-inactive port = 80", 15)):
        rows = sockq("-Htn", words).lines
        assert len(rows) == len(set(rows)) == count
        assert sorted(rows) == sorted(sockq("-Htn", words, wrapper=["taskset", "1"]).lines)
        order = [("[" in row, "LISTEN" not in row) for row in rows]
        assert order == sorted(order)


def test_owners_of_a_listing_too_big_to_hold(sockq, crowd):
    expected = crowd({"127.0.0.1": CONNECTIONS})
    lines = sockq("-Htanp").lines
    assert len(lines) == sum("users:((" in line for line in lines) == len(expected)
