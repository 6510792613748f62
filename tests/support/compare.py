"""Compares sockq, which prints what ss 7.1 does, with the ss 6.1 of Debian 12."""

import re
import time

import pytest

from . import TIMEOUT

# Applied to both outputs, once each socket is on one line and blanks are single.
_ALLOWANCES = [(re.compile(pattern), replacement) for pattern, replacement in (
    # Clocks run on between two listings, and unanswered segments are sent again.
    (r"timer:\((\w+),[^)]*\)", r"timer:(\1)"),
    (r" timer:\((delack|unknown)\)", ""),
    (r" (lastsnd|lastrcv|lastack|busy|last_data_sent|last_data_recv|last_ack_recv):\w+", ""),
    # 6.1 has a Process heading even without -p.
    (r"(Address:Port) ?Process$", r"\1"),
    # Tokens that 6.1 lacks.
    (r" (rcv_wnd|rehash|local_addr_used|local_addr_max|subflows_total|endp_laminar_max):\d+", ""),
    (r"( rcv_nxt:\w+)( (csum_enabled|retransmits|bytes_\w+):\d+)+", r"\1"),
    # 6.1 prints these MPTCP numbers in hexadecimal.
    (r" (write_seq|snd_una|rcv_nxt|seq|sfseq|ssnoff|maplen):\w+", r" \1"),
    # Departures: the real device of a unix socket's file, and no exponent in a rate.
    (r" dev:\d+/\d+", " dev"),
    (r"1e\+03kbps", "1Mbps"), (r"1e\+03Mbps", "1Gbps"), (r"1e\+03Gbps", "1Tbps"),
)]
# Each program's own sock_diag socket.
_OWN_SOCKET = re.compile(r"(nl )?(UNCONN )?\d+ \d+ (4|tcpdiag):(?!kernel |0 )\S+ \*")

# The raw sockets of host.py.
_RAW = re.compile(r":(icmp|ipv6-icmp|ipproto-200|1|58|200) \S+:\*( |$)")


def require_known_version(ss):
    version = ss("-V").stdout.strip()
    if "iproute2-6.1." not in version:
        pytest.skip(f"the comparison allows for ss 6.1, and this is {version}")


def records(result):
    """One sorted line for each socket and for the header, less what may rightly differ."""
    found = []
    for record in re.split(r"\n(?!\t)", result.stdout):
        record = " ".join(record.split())
        for pattern, replacement in _ALLOWANCES:
            record = pattern.sub(replacement, record)
        repeat = record in found and re.match(r"nl |UNCONN \d+ \d+ \w+:\S+ \*( |$)", record)
        if record and not repeat and not _OWN_SOCKET.match(record):
            found.append(record)
    return sorted(found)


def _has_raw_diag(ss):
    return "icmp6 " in ss("-Han", "-A", "raw,udp").stdout


def assert_same(sockq, ss, *args, ss_args=None, env=None):
    """Both programs must print the same records, which are returned.  ss_args defaults to args.

    A live socket can change between the two runs, as at each retransmission.  So a difference must
    show several times between two runs of ss that agree.
    """
    __tracebackhide__ = True
    require_known_version(ss)
    deadline = time.monotonic() + 3 * TIMEOUT
    before, differences = None, 0
    while differences < 5 and time.monotonic() < deadline:
        time.sleep(0.05 * differences)
        ours, theirs = records(sockq(*args, env=env)), records(ss(*(ss_args or args), env=env))
        if ours != theirs and _has_raw_diag(ss):
            # That handler ignores the selected states, and so does ss.
            theirs = [record for record in theirs if record in ours or not _RAW.search(record)]
        if ours == theirs:
            return ours
        differences += theirs == before
        before = theirs
    pytest.fail("\n".join([
        f"sockq and ss differ on {args} ({len(ours)} and {len(theirs)} records)",
        *(f"only sockq: {record}" for record in ours if record not in theirs),
        *(f"only ss:    {record}" for record in theirs if record not in ours)]))
