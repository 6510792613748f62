"""--sort, --top, --group-by, --count and -q, against the same done in Python."""

import collections
import ipaddress
import json
import random

import pytest

from support import diag

COLUMNS = "cookie,state,dst,dport,recv_q,rtt,cc,recv_fill"


def unmapped(text):
    address = ipaddress.ip_address(text)
    return getattr(address, "ipv4_mapped", None) or address


@pytest.fixture
def crowd(sockq, tmp_path):
    """Runs sockq on 1,500 seeded sockets with many ties, shared prefixes and absent values."""
    rng = random.Random(4)

    def one():
        dst = rng.choice(["10.0.0.{}", "::ffff:10.0.0.{}", "2001:db8::{}", "2001:db8:{}::1"])
        name = rng.choice(["", "cubic", "abcdefg", "abcdefgh"]) + "a" * rng.randrange(9)
        attrs = [diag.tcp_info(rtt=rng.randrange(50) ** 4),
                 diag.skmem(rmem=rng.randrange(8), rcvbuf=8),
                 diag.congestion(name + rng.choice("ab"))]
        return diag.inet("::1" if ":" in dst else "10.0.0.1", 80, dst.format(rng.randrange(1, 30)),
                         rng.randrange(1, 65536), state=rng.randrange(1, 10),
                         recv_q=rng.choice([0, 0, 5, 2**32 - 1]), attrs=attrs[:rng.randrange(6)])

    path = tmp_path / "dump"
    path.write_bytes(diag.dump(*(one() for _ in range(1500))))
    return lambda *args, **more: sockq("-ta", *args, env={"TCPDIAG_FILE": path}, **more)


def rows(result):
    return json.loads(result.stdout)


def ordered(items, keys):
    for key in reversed(keys.split(",")):
        name = key.lstrip("-")
        present = [item for item in items if item[name] is not None]
        present.sort(reverse=key != name, key=lambda item: item[name] if name != "dst" else
                     (unmapped(item[name]).version, unmapped(item[name])))
        items = present + [item for item in items if item[name] is None]
    return items


@pytest.mark.parametrize("keys", ["rtt", "-rtt", "dst,-dport", "-dst", "cc,rtt", "-cc,state,-rtt",
                                  "-recv_q", "-recv_fill,dst", "state,recv_q,cc,dst"])
def test_sort_and_top(crowd, keys):
    expected = ordered(rows(crowd("-jC", COLUMNS)), keys)
    assert len(expected) == 1500
    assert rows(crowd("-jC", COLUMNS, "--sort", keys)) == expected
    for top in 1, 70, 2000:
        assert rows(crowd("-jC", COLUMNS, "--sort", keys, "--top", top)) == expected[:top]


def test_sorting_keeps_the_table_of_ss(crowd):
    plain, by_port = crowd("-HnOim").rows, crowd("-HnOim", "--sort", "dport").rows
    assert by_port == sorted(plain, key=lambda row: int(row[4].rpartition(":")[2]))


def test_top_alone_takes_the_first(crowd):
    assert crowd("-Hn", "--top", 3).rows == crowd("-Hn").rows[:3]


def test_groups(crowd):
    members = collections.defaultdict(list)
    for row in rows(crowd("-jC", COLUMNS)):
        members[str(unmapped(row["dst"])), row["state"]].append(row)
    expected = [{
        "dst": dst, "state": state, "count": len(group),
        "recv_q": sum(row["recv_q"] for row in group),
        "rtt": max((row["rtt"] for row in group if row["rtt"]), default=None),
        "cc": group[0]["cc"] if len({row["cc"] for row in group}) == 1 else None,
    } for (dst, state), group in members.items()]
    args = "-j", "--group-by", "dst,state", "-C", "recv_q,rtt,cc"
    assert rows(crowd(*args)) == ordered(expected, "-count,dst,state")
    assert rows(crowd(*args, "--sort=-rtt", "--top=9")) == \
        ordered(expected, "-rtt,-count,dst,state")[:9]


def test_a_socket_counts_once_in_each_group_of_its_holders(sockq, sockets, holder):
    shared, own = sockets.listen(80, backlog=5), sockets.listen(81, backlog=7)
    holder("worker", shared, share=True)
    holder("worker", shared, own, share=True)
    holder("master", shared)
    own.close()
    assert sockq("-Htln", "--group-by", "process", "-C", "backlog").rows == \
        [["worker", "2", "12"], ["master", "1", "5"]]


def test_the_queues_of_listeners_are_not_shown_as_bytes(sockq, sockets):
    sockets.listen(80, backlog=50)
    assert sockq("-Htl", "--group-by", "sport").rows == [["80", "1", "0", "50"]]


def test_a_backlog_is_never_added_to_bytes(sockq, sockets):
    listener = sockets.listen(80, backlog=50)
    sockets.connect(listener)[0].send(b"hello")
    sockets.new().connect(listener.getsockname())
    sockets.listen(80, "::1", backlog=7)
    assert rows(sockq("-taj", "--group-by", "sport", "-C", "+accept_q,backlog", "sport = 80")) == \
        [{"sport": 80, "count": 4, "recv_q": 5, "send_q": 0, "accept_q": 1, "backlog": 57}]


def test_lists_of_fields_as_people_type_them(crowd):
    assert crowd("-C", " DST dport ,rtt\r\n", "--sort", "-rtt dport").raw == \
        crowd("-C", "dst,dport,rtt", "--sort", "-rtt,dport").raw
    assert "is a group" in crowd("--sort", "-queues", status=1).stderr


def test_sorted_rows_keep_their_past_and_their_peer(sockq, sockets, holder):
    client, server = sockets.connect(sockets.listen(80))
    holder("client", client)
    holder("server", server)
    for top in [], ["--top=5"]:
        result = sockq("-Htn", "-I10ms", "-C", "process,peer_process,tx_rate", "--sort=sport", *top)
        assert result.rows == [["server", "client", "0"], ["client", "server", "0"]]


def test_count_and_quiet(crowd):
    for form in "text", "json", "csv":
        assert crowd("--count", "--format", form).stdout == "1500\n"
    assert crowd("--count", "sport = :1").stdout == "0\n"
    assert crowd("-q").stdout == crowd("-q", "sport = :1", status=2).stdout == ""
