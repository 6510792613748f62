"""Made-up inet diag messages, for values that no real socket shows on demand.

    path.write_bytes(dump(inet("10.0.0.1", 80, "10.0.0.2", 5000, attrs=[tcp_info(rtt=1500)])))
    sockq("-tni", env={"TCPDIAG_FILE": path})
"""

import itertools
import re
import socket
import struct

from .sockets import family_of

NLMSG_ERROR, NLMSG_DONE, SOCK_DIAG_BY_FAMILY, NLM_F_MULTI = 2, 3, 20, 2
(ESTAB, SYN_SENT, SYN_RECV, FIN_WAIT_1, FIN_WAIT_2, TIME_WAIT, UNCONN, CLOSE_WAIT, LAST_ACK,
 LISTEN, CLOSING) = range(1, 12)
(MEMINFO, INFO, VEGASINFO, CONG, TOS, TCLASS, SKMEMINFO, SHUTDOWN, DCTCPINFO, PROTOCOL, SKV6ONLY,
 LOCALS, PEERS, PAD, MARK, BBRINFO, CLASS_ID, MD5SIG, ULP_INFO, SK_BPF_STORAGES, CGROUP_ID,
 SOCKOPT) = range(1, 23)

# The members of struct tcp_info in order, by format.  wscale and flags hold the bit fields.
_TCP_INFO = [(name, code) for code, names in (
    ("B", "state ca_state retransmits probes backoff options wscale flags"),
    ("I", "rto ato snd_mss rcv_mss unacked sacked lost retrans fackets last_data_sent "
          "last_ack_sent last_data_recv last_ack_recv pmtu rcv_ssthresh rtt rttvar snd_ssthresh "
          "snd_cwnd advmss reordering rcv_rtt rcv_space total_retrans"),
    ("Q", "pacing_rate max_pacing_rate bytes_acked bytes_received"),
    ("I", "segs_out segs_in notsent_bytes min_rtt data_segs_in data_segs_out"),
    ("Q", "delivery_rate busy_time rwnd_limited sndbuf_limited"),
    ("I", "delivered delivered_ce"),
    ("Q", "bytes_sent bytes_retrans"),
    ("I", "dsack_dups reord_seen rcv_ooopack snd_wnd rcv_wnd rehash"),
    ("H", "total_rto total_rto_recoveries"),
    ("I", "total_rto_time received_ce delivered_e1_bytes delivered_e0_bytes delivered_ce_bytes "
          "received_e1_bytes received_e0_bytes received_ce_bytes ecn_flags"),
) for name in names.split()]
_SKMEM = [(name, "I") for name in
          "rmem rcvbuf wmem sndbuf fwd_alloc wmem_queued optmem backlog drops".split()]

_cookies = itertools.count(1)


def _padded(data):
    return data + bytes(-len(data) % 4)


def _pack(members, values):
    data = b"".join(struct.pack(code, values.pop(name, 0)) for name, code in members)
    assert not values, f"unknown members: {values}"
    return data


def attribute(kind, payload):
    return _padded(struct.pack("HH", 4 + len(payload), kind) + payload)


def message(payload, kind=SOCK_DIAG_BY_FAMILY):
    return _padded(struct.pack("IHHII", 16 + len(payload), kind, NLM_F_MULTI, 123456, 0) + payload)


def tcp_info(length=None, **members):
    """The INFO attribute; length cuts it as an older kernel would.  Other members are 0."""
    return attribute(INFO, _pack(_TCP_INFO, members)[:length])


def skmem(**members):
    return attribute(SKMEMINFO, _pack(_SKMEM, members))


def congestion(name):
    return attribute(CONG, name.encode() + b"\0")


def inet(src="127.0.0.1", sport=80, dst="127.0.0.1", dport=40000, *, state=ESTAB, recv_q=0,
         send_q=0, timer=0, expires=0, retrans=0, uid=0, inode=0, ifindex=0, cookie=None, attrs=()):
    """One socket's message.  Each gets a cookie of its own unless one is given."""
    family = family_of(src)
    cookie = next(_cookies) if cookie is None else cookie
    return message(
        struct.pack("4B", family, state, timer, retrans)
        + struct.pack("!HH16s16s", sport, dport, *(socket.inet_pton(family, a) for a in (src, dst)))
        + struct.pack("8I", ifindex, cookie & 0xffffffff, cookie >> 32, expires, recv_q, send_q,
                      uid, inode)
        + b"".join(attrs))


def done(errno=0):
    """The end of a dump, which may carry an error."""
    return message(struct.pack("i", -errno), NLMSG_DONE)


def error(errno):
    return message(struct.pack("i16x", -errno), NLMSG_ERROR)


def dump(*messages):
    return b"".join(messages) + done()


def inet_requests(log):
    """The `ext` and `states` of each inet_diag request in a log of `strace -ewrite=all`."""
    layouts = {18: "3xB48xI", 20: "2xBxI"}  # inet_diag_req and inet_diag_req_v2, by message type
    requests = []
    for lines in re.findall(r"sendto\(.*\n((?: \| .*\n){5,})", log):
        sent = bytes.fromhex("".join(line[10:59] for line in lines.splitlines()))
        if layout := layouts.get(struct.unpack_from("H", sent, 4)[0]):
            requests.append(dict(zip(("ext", "states"), struct.unpack_from(layout, sent, 16))))
    return requests
