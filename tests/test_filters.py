"""The filter language, on real sockets."""

import random
import shlex
import socket

import pytest

from support import compare


def local_ports(result):
    return sorted(int(row[-2].rsplit(":", 1)[1]) for row in result.rows)


@pytest.fixture
def listeners(sockets):
    sockets.listen(22, "0.0.0.0")
    sockets.listen(80)
    sockets.listen(443, "::1")


@pytest.mark.parametrize("words, ports", [
    ("(sport=:22)", [22]),
    ("'sport=22||(sport>80&&!src 127/8)'", [22, 443]),
    (r"'\( sport \< :80 \)'", [22]),
    ("SPORT = 0x16 OR Sport = 80", [22, 80]),
    ("src ::1", [443]),
    ("src ::1:443", []),
    ("src [::1]/128", [443]),
    ("dport = :0", [22, 80, 443]),
    ("sport = 80 state listen", [80]),
    ("'state LISTEN sport = 80'", [80]),
    ("sport = 80 state estab", []),
    ("exclude all", []),
    ("''", [22, 80, 443]),
    ("port '<' 80", [22]),
    ("host != 127.0.0.1 and backlog '>=' 128", [22, 443]),
])
def test_spellings(sockq, listeners, words, ports):
    result = sockq("-Htln", *shlex.split(words))
    assert (local_ports(result), result.stderr) == (ports, "")


@pytest.mark.parametrize("text, status, word, cause", [
    ("sport = :", 1, ":", "empty"),
    ("src 127.0.0.1:", 1, "127.0.0.1:", "empty"),
    ("sport = -1", 1, "-1", "negative"),
    ("sport < 65558", 1, "65558", "above 65535"),
    ("sport = 026", 1, "026", "leading zero"),
    ("dst 10.0.0.256", 1, "10.0.0.256", "not an IP address"),
    ("dst 10.0.0.0/33", 1, "10.0.0.0/33", "prefix length"),
    ("dev nosuch0", 1, "nosuch0", "no device"),
    ("cgroup /no/such", 1, "/no/such", "no cgroup"),
    ("sport\u00a0= 22", 1, "sport\u00a0", "no-break space"),
    ("sprot = 22", 1, "sprot", '"sport"'),
    (":22 and minrtt > 1ms", 1, "minrtt", '"min_rtt"'),
    ("rtt > 50", 1, "50", "needs a unit"),
    ("rtt > 50 ms", 1, "50", "without a blank"),
    ("recv_q > 1 KiB", 1, "1", "without a blank"),
    ("count > 1", 1, "1", "not groups"),
    ("tx_rate > 1MBps", 1, "1MBps", "bits or bytes"),
    ("process ~ a[", 1, "a[", "regular expression"),
    ("ca_state = lost", 1, "lost", '"loss"'),
    ("state listning", 255, "listning", '"listening"'),
    ("sport = 22 or state listening", 255, "state", "state = listening"),
    ("( sport = 22", 255, "(", "not closed"),
    ("sport = 22 )", 255, ")", "closes nothing"),
    ("dst dport = 22", 255, "dport", "needs a value"),
    ("8080", 255, "8080", '":8080"'),
    (":1 or :2 and :3", 255, "and", "needs brackets"),
])
def test_an_error_points_at_the_word(sockq, netns, text, status, word, cause):
    result = sockq("-t", text, status=status)
    message, line, caret = result.stderr.split("\n")[:3]
    assert cause in message and not result.stdout
    assert line[caret.index("^"):len(caret)] == word


def test_and_or_group_from_the_left_with_a_notice(sockq, listeners):
    surprising = sockq("-Htln", "sport = :22 or sport = :80 and sport = :443")
    assert surprising.rows == [] and "( a or b ) and c" in surprising.stderr
    usual = sockq("-Htln", "sport = :80 and sport = :443 or sport = :22")
    assert (local_ports(usual), usual.stderr) == ([22], "")


@pytest.mark.parametrize("words, states", [
    (":80", ["ESTAB", "ESTAB", "LISTEN"]),
    ("host 127.0.0.1", ["ESTAB", "ESTAB", "LISTEN"]),
    ("state = listen", ["LISTEN"]),
    ("sport = :80", ["ESTAB"]),
    ("-l :80", ["LISTEN"]),
    ("-l exclude syn-sent", ["LISTEN"]),
])
def test_default_states(sockq, sockets, words, states):
    sockets.connect(sockets.listen(80))
    assert sorted(row[0] for row in sockq("-Htn", *words.split()).rows) == states


@pytest.mark.parametrize("test", [
    "state = listen", "state != listen", "state = unconn", "state = bound-inactive",
    "state != unconn", "not state = bound-inactive", "state = time-wait or state = close-wait",
    "not ( state != estab or sport = 22 )", "state = listen or recv_q > 0", "state = connected"])
def test_asking_the_kernel_for_fewer_states_loses_no_match(sockq, every_socket, sockets, test):
    sockets.new().bind(("127.0.0.1", 7))

    def cookies(text):
        return sorted(sockq("-Htux", "-C", "cookie", text).lines)

    assert cookies(test) == cookies(f"( {test} ) or inode = 1") != []


def test_a_name_matches_all_its_addresses(sockq, sockets, mounts):
    mounts.replace("/etc/nsswitch.conf", "hosts: files\n")
    mounts.replace("/etc/hosts", "127.0.0.2 both.test\n::1 both.test\n")
    for port, host in enumerate(["127.0.0.1", "127.0.0.2", "::1"], 1):
        sockets.listen(port, host)
    assert local_ports(sockq("-Htln", "src", "both.test")) == [2, 3]
    assert local_ports(sockq("-Htln", "not", "src", "both.test")) == [1]
    assert "cannot resolve" in sockq("-Htln", "src", "other.test", status=1).stderr


@pytest.mark.parametrize("flags", ["-Han", "-Ha"])
@pytest.mark.parametrize("table", ["tcp", "udp", "raw", "packet", "netlink"])
def test_a_printed_address_is_an_operand(sockq, every_socket, flags, table):
    for address in {row[-2] for row in sockq(flags, "-A", table).rows}:
        if not address.startswith(("4:", "tcpdiag:")):  # sockq's own, which differs in each run
            assert address in [row[-2] for row in sockq(flags, "-A", table, "src", address).rows]


def test_unix_globs(sockq, sockets):
    for name in "\0Plain", "\0a b", "\0x[1]\x1b", "\0f(1)":
        sockets.unix(name)
    for text, count in [("src @plain", 1), (r"src @a\ b", 1), ("src '@a b'", 1), ("src @*", 4),
                        (r"src @x[1]\x1b", 1), ("(src @f(1))", 1), ("path ~ ^@[Pa]", 2)]:
        assert len(sockq("-Hxl", text).lines) == len(sockq("-Hl", text).lines) == count, text


def test_a_file_as_editors_save_it(sockq, listeners, tmp_path):
    path = tmp_path / "filter"
    path.write_bytes("\ufeff# w\r\nstate listening\r\n\tsport = 80 # a\r\nor sport=443#b".encode())
    assert local_ports(sockq("-Htn", "-F", path)) == [80, 443]
    assert local_ports(sockq("-Htln", "-F", "-", "sport = 22 or", input="sport = 80")) == [22, 80]
    path.write_text("sport = 80\nor sport = 99999\n")
    assert f"{path}:2: " in sockq("-F", path, status=1).stderr
    path.write_text("sport = 80", encoding="utf-16")
    assert "UTF-8" in sockq("-F", path, status=1).stderr


def test_a_list_too_big_for_the_kernel(sockq, sockets):
    for port, host in enumerate(["127.1.0.0", "127.2.134.159", "127.2.134.160"], 1):
        sockets.listen(port, host)
    tests = [f"src 127.{1 + n // 65536}.{n // 256 % 256}.{n % 256}" for n in range(100000)]
    assert local_ports(sockq("-Htln", "-F-", input="\nor ".join(tests))) == [1, 2]
    assert local_ports(sockq("-Htln", "-F-", input="not " + "\nnot ".join(tests))) == [3]


def test_autobound_is_exact_or_an_error(sockq, sockets):
    sockets.listen(40001)
    automatic = sockets.new()
    automatic.listen()
    port = automatic.getsockname()[1]
    assert local_ports(sockq("-Htln", "autobound and recv_q = 0")) == [port]
    assert local_ports(sockq("-Htln", "not autobound")) == [40001]
    assert "autobound" in sockq("-Htln", "autobound or recv_q = 1", status=1).stderr


@pytest.mark.parametrize("text", ["fwmark 1", "not fwmark 1", "fwmark 1 or recv_q = 0", "fwmark>0"])
def test_fwmark_without_privilege_is_an_error(sockq_nobody, listeners, text):
    assert not sockq_nobody("-Htln", text, status=1).stdout


def test_an_owner_test_matches_any_holder(sockq, sockets, holder):
    shared = sockets.listen(80)
    holder("first", shared, share=True)
    holder("a-very-long-process-name", shared, sockets.listen(81))
    assert local_ports(sockq("-Htln", "process = first")) == [80]
    assert local_ports(sockq("-Htln", "process != first")) == [81]
    assert local_ports(sockq("-Htln", "process = a-very-long-process-name")) == [80, 81]


def test_devices_and_cgroups_in_a_replay(sockq, sockets, netns, tmp_path):
    netns.run("ip link add gone0 type veth peer name gone1")
    sockets.listen(80)
    sockets.listen(81).setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"gone0")
    cgroup = sockq("-Htl", "-C", "cgroup").rows[0][0]
    sockq("-t", "--record", tmp_path / "tape", "-c1")
    netns.run("ip link del gone0")

    def replayed(*words):
        return local_ports(sockq("-Htln", "--replay", tmp_path / "tape", *words))

    assert (replayed("dev gone0"), replayed("dev != gone0")) == ([81], [80])
    assert replayed("cgroup /no/such") == []
    if cgroup != "-":
        assert replayed("cgroup", cgroup) == [80, 81]


def test_an_address_of_zeros_keeps_to_its_family(sockq, listeners):
    for text, ports in [("src 0.0.0.0", [22]), ("not src 0.0.0.0", [80, 443]),
                        ("dev 0 src ::/0", [443]), ("not src ::/0", [22, 80])]:
        assert local_ports(sockq("-Htln", text)) == ports


# ss lets these match the other IP family in user space but not in the kernel, so that a socket can
# fail both "dst 0.0.0.0" and "not dst 0.0.0.0".
ZEROS = ["0.0.0.0", "0.0.0.0/0", "::/0"]
HOSTS = ["127.0.0.1", "127/8", "10.0.0.5", "10.0.0.0/29", "[::1]", "::ffff:0:0/96",
         "[::ffff:127.0.0.1]", "*:80", "127.0.0.1:8443", "[::1]:631", "192.168.1.1/255.255.0.0"]


def random_filter(rng, hosts, depth):
    """The filter as typed, and with brackets that spell out how ss groups it."""
    def term():
        negation = "not " * (rng.random() < 0.25)
        if depth and rng.random() < 0.4:
            return [f"{negation}( {inner} )" for inner in random_filter(rng, hosts, depth - 1)]
        return 2 * [negation + rng.choice([
            f"{rng.choice(['src', 'dst'])} {rng.choice(hosts)}",
            f"{rng.choice(['sport', 'dport'])} {rng.choice(['=', '!=', '<', '<=', '>', '>='])} "
            f":{rng.choice([22, 53, 80, 443, 631, 8443, 45000])}",
        ] * 5 + ["dev lo", "dev != lo", "fwmark 0x10/0xf0"])]

    typed, grouped = term()
    for _ in range(rng.randrange(4)):
        joiner, right = rng.choice([" and ", " or ", " or ", " "]), term()
        typed, grouped = typed + joiner + right[0], f"( {grouped} ){joiner}{right[1]}"
    return typed, grouped


def test_random_filters_agree_in_kernel_user_space_and_ss(sockq, ss, every_socket):
    compare.require_known_version(ss)

    def listed(program, text):
        # TIME-WAIT ends after a minute, which a slow run may outlast.
        rows = program("-Htuan", "exclude", "time-wait", text).rows
        return sorted((row[0], *row[4:6]) for row in rows)

    rng, sizes = random.Random(2), set()
    for hosts in [HOSTS] * 200 + [HOSTS + ZEROS] * 50:
        typed, grouped = random_filter(rng, hosts, 2)
        ours = listed(sockq, typed)
        # No inode is 0, but the kernel cannot test that, so it passes every socket.
        assert ours == listed(sockq, f"( {grouped} ) or inode = 0"), typed
        if hosts is HOSTS:
            assert ours == listed(ss, typed), typed
        sizes.add(len(ours))
    assert len(sizes) > 15


@pytest.mark.parametrize("words, count", [
    (["src", "@caf?"], 0), (["src", "@caf??"], 1),
    (["path", "~", "^@caf.$"], 0), (["path", "~", "^@caf..$"], 1),
])
def test_a_terminal_selects_what_a_pipe_does(sockq, sockets, words, count):
    sockets.new(socket.AF_UNIX).bind("\0caf\u00e9")
    assert sockq("-xa", "--count", *words).stdout.strip() == str(count)
    assert sockq.terminal("-xa", "--count", *words).wait().text.strip() == str(count)


@pytest.mark.parametrize("words, meant", [
    ("hots 192.0.2.7", "host"), ("autobund", "autobound"), ("exclud listening", "exclude"),
    ("stat established", "state"), ("prot = 80", "port"), ("rt '>' 1ms", "rtt"),
    ("proces = nginx", "process"), ("RECV-Q '>' 0", "recv_q"),
])
def test_a_mistyped_word_gets_the_nearest(sockq, words, meant):
    assert f'did you mean "{meant}"?' in sockq(*shlex.split(words), status=1).stderr


def test_a_lone_name_is_taken_for_a_process(sockq):
    assert 'write "process = nginx"' in sockq("--why", "nginx", status=1).stderr
    assert "--list-fields" in sockq("nginx = 1", status=1).stderr


@pytest.mark.parametrize("moment", ["5min", "1h", "0x10", "14:02"])
def test_a_duration_is_not_a_time(sockq, moment):
    assert "is not a time" in sockq("-t", f"time > {moment}", status=1).stderr
