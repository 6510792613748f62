"""Real sockets of every kind, listed by sockq and by the system's ss."""

import json
import re
import shlex
import subprocess

import pytest

from support import CASES, require
from support.compare import assert_same, records, require_known_version
from support.host import IPPROTO_MPTCP
from support.program import environment

pytestmark = pytest.mark.usefixtures("every_socket")

# -h and -s list no sockets, and have tests of their own.
REAL_WORLD = [line for line in (CASES / "ss-command-lines.txt").read_text().splitlines()
              if line not in ("-h", "-s")]
STATES = ("established syn-sent syn-recv fin-wait-1 fin-wait-2 time-wait closed close-wait "
          "last-ack listening closing connected synchronized bucket big all LISTENING").split()
SELECTIONS = [
    "", "-l", "-t", "-u", "-w", "-x", "-0", "-M", "-4", "-6", "-4t", "-6ua", "-tx", "-tu", "-u -0",
    "-u -4", "-al", "-la", "-wa", "-xl", "-f netlink", "-f link", "-f inet6 -a", "-4 -A unix",
    "-A netlink", "-A packet -a", "-A udp", "-t -A udp", "-A udp -t", "-A inet -l", "-A u_str -a",
    "-A unix_dgram,unix_seqpacket -a", "-A tcp -A udp -a", "-l state established -t",
    "-t state established state time-wait", "-t state all exclude listening",
    "-t exclude established excl listening", "-x state listening", "-u state unconnected",
    "--lis --tc", "--li --re -t src 127.0.0.1",
]
DETAILS = [f"-a{table}{detail}" for table in "tuxwM0" for detail in ("o", "e", "m", "i", "p")] + [
    "-taOemi", "-tuaHpe", "-tua --tos", "-tua --cgroup", "-tua --inet-sockopt", "-xapem",
    "-0apemb", "-f netlink -apem",
]


@pytest.mark.parametrize("line", REAL_WORLD)
def test_command_lines_of_real_scripts(sockq, ss, sockets, new_netns, line):
    if "ns1" in line:
        with new_netns("ns1").entered():
            sockets.listen(5201)
            try:
                sockets.listen(10000, "0.0.0.0", protocol=IPPROTO_MPTCP)
            except OSError:
                pytest.skip("this kernel has no MPTCP")
    # ss needs brackets around an IPv6 address.
    assert_same(sockq, ss, *shlex.split(line), ss_args=shlex.split(line.replace("::1", "[::1]")))


@pytest.mark.parametrize("line", SELECTIONS + DETAILS)
def test_selection_and_details(sockq, ss, line):
    assert_same(sockq, ss, "-n", *line.split())


@pytest.mark.parametrize("state", STATES)
def test_state_names(sockq, ss, state):
    assert_same(sockq, ss, "-tun", "state", state)


def test_the_fixture_has_what_the_comparisons_need(ss):
    """Two empty listings would agree too."""
    rows = ss("-Han").rows
    assert {row[0] for row in rows} >= {"tcp", "udp", "u_str", "u_dgr", "u_seq", "nl"}
    assert {row[1] for row in rows if row[0] == "tcp"} >= {
        "LISTEN", "ESTAB", "SYN-SENT", "SYN-RECV", "FIN-WAIT-1", "FIN-WAIT-2", "TIME-WAIT",
        "CLOSE-WAIT", "LAST-ACK"}
    assert len(records(ss("-Htan"))) == len(ss("-Htan").lines)


def test_order_of_tables_families_and_listeners(sockq):
    rows = sockq("-Han", "-A", "netlink,packet,unix,raw,udp,tcp").rows
    order = ["nl", "p_", "u_", "ra", "ud", "tc"]
    tables = [order.index(row[0][:2]) for row in rows if row[0][:2] in order]
    assert tables == sorted(tables)
    tcp = [(row[3][0] in "[*", row[0] != "LISTEN") for row in sockq("-Htan").rows]
    assert tcp == sorted(tcp)


@pytest.mark.parametrize("args", ["-a", "-anp", "-tanoemi", "-xanem", "-0anemb"])
def test_no_line_ends_in_a_space(sockq, args):
    assert not [line for line in sockq(args).lines if line.endswith(" ")]


@pytest.fixture
def through_link(sockq, ss, tmp_path):
    """Runs a shell command twice: with ss a link to sockq, and with the real one."""
    def run(command):
        real = environment()
        linked = {**real, "PATH": f"{tmp_path}:{real['PATH']}"}
        return [subprocess.run(["sh", "-c", command], env=env, text=True, check=True,
                               stdout=subprocess.PIPE).stdout for env in (linked, real)]

    require_known_version(ss)
    (tmp_path / "ss").symlink_to(sockq.path)
    assert "sockq" in run("ss -V")[0]
    return run


@pytest.mark.parametrize("args", ["-tua", "-tuan", "-tunl", "-tunlp", "-xan", "-xlp", "-tulpen"])
def test_jc_reads_the_same_records(through_link, args):
    def parse(text):
        text = text if "p" in args else text.replace("peer_portprocess", "peer_port")
        return sorted(json.dumps(record, sort_keys=True) for record in json.loads(text))

    require("jc")
    ours, theirs = map(parse, through_link(f"ss {args} | jc --ss"))
    assert ours == theirs and len(ours) > 2


@pytest.mark.parametrize("command", [
    "ss -p -l -u -n -t | head -1 | grep -o '^Netid '",
    "ss -p -l -u -n -t | awk 'NR > 1 { print NF, $5, $7 }'",
    "ss -tulpen | awk 'NR > 1 { print $5, $7 }'",
    "ss -tulpen | grep -c v6only:1",
    "ss -tunl | grep -o ':22 '",
    "ss -tnl4 | grep -o ' 10.0.0.5:5432 '",
    "ss --numeric --listening --unix | awk 'NR > 1 { print $1, $5 }'",
    "ss --numeric --tcp --all --ipv4 | cut -d ' ' -f 1",
    "PROC_ROOT=/proc ss --numeric --tcp --all --ipv4 | cut -d ' ' -f 1",
    "ss -h 2>&1 | grep -q MPTCP && echo yes",
    "ss -t state time-wait | wc -l",
    "ss -tlpH 'sport = 8080' | grep -o '\"master\",pid=[0-9]*,fd='",
    "ss -Htn | awk -F '[: ]+' '$1 == \"ESTAB\" { print $4, $5, $6, $7 }'",
    "ss -apn 2>/dev/null | awk '$1 == \"tcp\" { print $7 }'",
    "ss -Htnp | grep -c '^ESTAB.*pid='",
    "ss -Htan '( sport = 2379 or sport = 2380 )' | wc -c",
    "ss --query=udp,tcp -plnt | awk '!/^Netid/ { print $1, $5, $7 }'",
    "ss -ltp | grep -c 'ssh.*master'",
    "ss -lptn 'sport = :80' | grep -o 'pid=[0-9]*'",
    "ss -ant | awk '{ print $1 }' | sort | uniq -c",
    "ss -Htn state established | awk '{ print $4 }'",
    "ss -s | awk '/^TCP:/ { print $4 }'",
    "ss -xlpn | awk 'NR > 1 { print $5 }'",
    "ss -tin state connected 'dport = 80' | grep -oE 'cwnd:[0-9]+|rtt:[0-9.]+/[0-9.]+' | wc -l",
])
def test_idioms(through_link, command):
    ours, theirs = (sorted(text.splitlines()) for text in through_link(command))
    assert ours == theirs and ours


def test_a_link_named_ss_prints_the_same_bytes(sockq, through_link):
    linked, _ = through_link("ss -tulnp")
    assert linked == sockq("-tulnp").stdout
    assert re.search(r"Peer Address:PortProcess\n", linked)
