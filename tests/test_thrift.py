"""A run asks the kernel and /proc only for what it shows, sorts or tests, as strace sees it."""

import re

import pytest

from support import diag, require

INFO, CONG, SKMEM = {1}, {2, 3}, {6}
ESTABLISHED, CLOSE_WAIT, LISTEN = 1, 8, 10


@pytest.fixture
def calls(sockq, sockets, tmp_path):
    """calls(words) gives the system calls of one run, on a listener and a connection."""
    sockets.connect(sockets.listen(80))
    log = tmp_path / "log"

    def run(words):
        # The leak checker cannot work under ptrace.
        sockq(*words.split(), env={"ASAN_OPTIONS": "detect_leaks=0"},
              wrapper=[require("strace"), "-fo", log, "-ewrite=all", "-etrace=%network,%file,bpf"])
        return log.read_text()

    return run


def asked(log, member):
    """The bits of `ext` or `states` in all inet_diag requests together."""
    values = diag.inet_requests(log)
    assert values
    return {bit for value in values for bit in range(32) if value[member] >> bit & 1}


@pytest.mark.parametrize("words, extensions", [
    ("-tn", set()),
    ("-tj", set()),
    ("-t -C rtt", INFO),
    ("-t -C cc", CONG),
    ("-t --sort rmem", SKMEM),
    ("-t --count rtt > 1ms", INFO),
    ("-t --group-by dst -C drops", SKMEM),
    ("-timq", set()),
    ("-tim --count", set()),
    ("-tim -C sport", set()),
])
def test_only_the_needed_parts_are_requested(calls, words, extensions):
    assert asked(calls(words), "ext") == extensions


@pytest.mark.parametrize("words, states", [
    ("-t state = listen", {LISTEN}),
    ("-t --wait state = listen and :80", {LISTEN}),
    ("-t state = estab or state = close-wait", {ESTABLISHED, CLOSE_WAIT}),
])
def test_only_the_states_that_can_match_are_requested(calls, words, states):
    assert asked(calls(words), "states") == states


@pytest.mark.parametrize("words, looks", [
    ("-t -C process", True),
    ("-t --count pid > 0", True),
    ("-t -C all -n sport = 1", False),
    ("-tp --count", False),
    ("-tj", False),
    ("-t --count recv_q > 1G and process = nginx", False),
])
def test_owners_are_sought_only_for_rows_that_need_them(calls, words, looks):
    assert bool(re.search(r'"[^"]*\bfd"|bpf\(', calls(words))) == looks
