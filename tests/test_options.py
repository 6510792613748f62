"""The command line itself."""

import re

import pytest

from support import PROJECT


@pytest.mark.parametrize("short, full", [
    ("--li", "--listening"), ("--re", "--resolve"), ("--su", "--summary"), ("--a", "--all"),
    ("--to", "--tos"), ("--qu=tcp", "--query=tcp"), ("--js", "--json"), ("-v", "-V"),
])
def test_abbreviations_of_ss_win(sockq, sockets, short, full):
    sockets.listen(8080)
    assert sockq("-tl", short).lines[-1] == sockq("-tl", full).lines[-1]


@pytest.mark.parametrize("args, message", [
    (["--no"], "ambiguous: --no-header --no-queues"),
    (["--colums", "rtt"], "did you mean --columns"),
    (["-y"], "unknown option -y"),
    (["--sort"], "--sort needs"),
    (["--tcp=1"], "takes no value"),
    (["--wait", "30s"], "--wait=30s"),
    (["--trace", "ack"], "--trace=ack"),
    (["--trace=akc"], '"akc" is none of'),
    (["-I", "1ms"], "the least is 10ms"),
    (["--top", "1.5"], "not a whole number"),
    (["--top", "0"], "too small"),
    (["--format", "xml"], '"xml" is none of'),
    (["--at", "+1s"], "--at needs --replay"),
    (["-s", "--count"], "-s alone has none"),
    (["-ts", "--format", "csv"], "holds one table"),
    (["-sj", "sport = 80"], "holds one table"),
    (["--list-fields", "-C", "rtt"], "cannot be combined with --columns"),
    (["--list-fields", "rtt"], "takes no table or filter"),
    (["--dry-run"], "--dry-run needs -K"),
    (["--why", "--count"], "cannot be combined"),
    (["--bpf-maps", "--bpf-map-id=1"], "cannot be combined"),
])
def test_bad_usage_says_why(sockq, args, message):
    result = sockq(*args, status=255)
    assert message in result.stderr and not result.stdout


def test_options_may_follow_the_filter_unless_posix_says_no(sockq, sockets):
    sockets.listen(8080)
    assert len(sockq("sport", "=", ":8080", "-Htln").lines) == 1
    assert sockq("sport", "=", ":8080", "-Htln", env={"POSIXLY_CORRECT": 1}, status=None).status


def test_help_fits_the_screen(sockq):
    assert max(map(len, sockq("--help").lines)) <= 80


def test_a_tie_between_suggestions_goes_to_the_common_field(sockq):
    assert 'did you mean "rtt"' in sockq("-C", "rt", status=None).stderr


def test_every_format_is_documented(sockq):
    formats = sockq("--complete", "formats").lines
    (help_line,) = [line for line in sockq("--help").lines if "--format FORMAT" in line]
    manual = (PROJECT / "docs/sockq.1.scd").read_text().split("*--format* _FORMAT_")[1]
    for text in help_line, manual.split("\n\n")[0]:
        assert formats and set(formats) <= set(re.findall(r"\w+", text))


def test_a_mode_refuses_a_format_that_it_lacks(sockq):
    result = sockq("--diff", "normal.sockq", "--format", "prometheus", status=255)
    assert "--diff cannot be combined with --format prometheus" in result.stderr
