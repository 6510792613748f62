/* TCP events from tracepoints. The structures name only the members in use; CO-RE finds them. */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "source/trace_abi.h"

enum {
	FAMILY_INET = 2,
	FAMILY_INET6 = 10,
	PROTOCOL_TCP = 6
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct ns_common {
	unsigned int inum;
};
struct net {
	struct ns_common ns;
};
typedef struct {
	struct net *net;
} possible_net_t;
struct in6_addr {
	union {
		__be32 u6_addr32[4];
	} in6_u;
};
struct sock_common {
	__be32 skc_daddr, skc_rcv_saddr;
	__be16 skc_dport;
	unsigned short skc_family;
	unsigned char skc_state;
	int skc_bound_dev_if;
	possible_net_t skc_net;
	struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
};
struct inode {
	unsigned long i_ino;
};
struct file {
	struct inode *f_inode;
};
struct socket {
	struct file *file;
};
typedef struct {
	int owned;
} socket_lock_t;
typedef struct {
	unsigned int val;
} kuid_t;
struct sock {
	struct sock_common __sk_common;
	socket_lock_t sk_lock;
	struct socket *sk_socket;
	kuid_t sk_uid;
	__u16 sk_protocol;
};
struct inet_sock {
	__be16 inet_sport;
};
struct inet_connection_sock {
	struct inet_sock icsk_inet;
};
struct tcp_options_received {
	__u16 snd_wscale : 4;
};
struct tcp_sock {
	struct inet_connection_sock inet_conn;
	struct tcp_options_received rx_opt;
	__u64 bytes_acked, bytes_received;
	__u32 snd_cwnd, snd_ssthresh, snd_wnd, rcv_wnd, srtt_us, mss_cache, total_retrans;
	__u32 snd_una, snd_nxt, rcv_nxt, copied_seq, write_seq;
};
struct net_device {
	possible_net_t nd_net;
};
struct sk_buff {
	struct net_device *dev;
	char cb[48];
	unsigned int len;
	__u16 transport_header, network_header;
	unsigned char *head, *data;
};
struct tcp_skb_cb {
	__u32 seq;
	__u16 tcp_gso_segs;
};
/* It exists where the tracepoint also reports retransmissions that failed. */
struct trace_event_raw_tcp_retransmit_skb {
	int err;
};
#pragma clang attribute pop

struct tcp_header {
	__be16 source, dest;
	__be32 seq, ack_seq;
	__u8 offset, flags;
	__be16 window;
};

struct memory {
	__u64 opened_at, entered_at; /* 0 if that was before the trace */
	__u32 cwnd, ssthresh, zero_windows;
	__u32 total_retrans, knows_retrans; /* as of the last event */
	__u32 pid, inode;
	char comm[16];
};

const volatile struct trace_settings settings;
__u64 lost;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 16 << 20);
} records SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct memory);
} memories SEC(".maps");

#define COMMON(tp) (((struct sock *)(tp))->__sk_common)

static __always_inline int wanted(enum trace_kind kind)
{
	return settings.kinds >> kind & 1;
}

static __always_inline int in_scope(__u32 netns, __be16 sport, __be16 dport)
{
	__u16 local = bpf_ntohs(sport);
	__u16 peer = bpf_ntohs(dport);

	if (settings.netns && netns != settings.netns)
		return 0;
	for (__u32 i = 0; i < PORT_BOXES_MAX && i < settings.ports.count; i++)
		if (local >= settings.ports.items[i].low[0] &&
		    local <= settings.ports.items[i].high[0] &&
		    peer >= settings.ports.items[i].low[1] &&
		    peer <= settings.ports.items[i].high[1])
			return 1;
	return 0;
}

static __always_inline __u32 netns_of(struct tcp_sock *tp)
{
	return COMMON(tp).skc_net.net->ns.inum;
}

/* skc_num is already 0 when the socket closes. */
static __always_inline __be16 sport_of(struct tcp_sock *tp)
{
	return tp->inet_conn.icsk_inet.inet_sport;
}

static __always_inline int socket_in_scope(struct tcp_sock *tp)
{
	return in_scope(netns_of(tp), sport_of(tp), COMMON(tp).skc_dport);
}

static __always_inline __u32 current_pid(void)
{
	struct bpf_pidns_info ids;

	if (!settings.pidns_inode)
		return bpf_get_current_pid_tgid() >> 32;
	if (bpf_get_ns_current_pid_tgid(settings.pidns_dev, settings.pidns_inode, &ids,
					sizeof(ids)))
		return 0;
	return ids.tgid;
}

static __always_inline struct memory *recall(struct tcp_sock *tp)
{
	struct memory *memory = bpf_sk_storage_get(&memories, tp, 0, BPF_SK_STORAGE_GET_F_CREATE);
	struct sock *sk = (struct sock *)tp;

	if (!memory)
		return memory;
	if (!memory->inode)
		memory->inode = sk->sk_socket->file->f_inode->i_ino;
	/* In a softirq the current task is a bystander; one that holds the lock is the user. */
	if (!memory->pid && memory->inode && sk->sk_lock.owned) {
		memory->pid = current_pid();
		bpf_get_current_comm(memory->comm, sizeof(memory->comm));
	}
	return memory;
}

static __always_inline struct trace_record *begin_record(enum trace_kind kind)
{
	struct trace_record *record = bpf_ringbuf_reserve(&records, sizeof(*record), 0);

	if (!record) {
		__sync_fetch_and_add(&lost, 1);
		return record;
	}
	__builtin_memset(record, 0, sizeof(*record));
	record->event.kind = kind;
	record->event.fd = -1;
	record->event.time = bpf_ktime_get_ns() / 1000;
	record->event.state_time = TRACE_UNKNOWN_TIME;
	record->event.age = TRACE_UNKNOWN_TIME;
	return record;
}

/* Waking the reader would cost more than all the rest; it comes by on a timer. */
static __always_inline void submit(struct trace_record *record)
{
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
}

#define COPY_ADDRESS6(to, from)                      \
	do {                                         \
		(to)[0] = (from).in6_u.u6_addr32[0]; \
		(to)[1] = (from).in6_u.u6_addr32[1]; \
		(to)[2] = (from).in6_u.u6_addr32[2]; \
		(to)[3] = (from).in6_u.u6_addr32[3]; \
	} while (0)

static __always_inline void describe_identity(struct inet_diag_msg *head, struct tcp_sock *tp)
{
	__u64 cookie = bpf_get_socket_cookie(tp);

	head->idiag_family = COMMON(tp).skc_family;
	head->idiag_state = COMMON(tp).skc_state;
	head->idiag_uid = ((struct sock *)tp)->sk_uid.val;
	head->id.idiag_sport = sport_of(tp);
	head->id.idiag_dport = COMMON(tp).skc_dport;
	head->id.idiag_if = COMMON(tp).skc_bound_dev_if;
	head->id.idiag_cookie[0] = cookie;
	head->id.idiag_cookie[1] = cookie >> 32;
	if (head->idiag_family == FAMILY_INET) {
		head->id.idiag_src[0] = COMMON(tp).skc_rcv_saddr;
		head->id.idiag_dst[0] = COMMON(tp).skc_daddr;
	} else if (bpf_core_field_exists(COMMON(tp).skc_v6_daddr)) {
		COPY_ADDRESS6(head->id.idiag_src, COMMON(tp).skc_v6_rcv_saddr);
		COPY_ADDRESS6(head->id.idiag_dst, COMMON(tp).skc_v6_daddr);
	}
}

static __always_inline struct trace_record *describe(enum trace_kind kind, struct tcp_sock *tp,
						     const struct memory *memory)
{
	struct trace_record *record = begin_record(kind);

	if (!record)
		return record;

	struct trace_event *event = &record->event;

	record->netns = netns_of(tp);
	describe_identity(&record->head, tp);
	record->head.idiag_rqueue = tp->rcv_nxt - tp->copied_seq;
	record->head.idiag_wqueue = tp->write_seq - tp->snd_una;
	event->flags = TRACE_HAS_SOCKET;
	event->bytes_acked = tp->bytes_acked;
	event->bytes_received = tp->bytes_received;
	event->cwnd = tp->snd_cwnd;
	event->ssthresh = tp->snd_ssthresh;
	event->snd_wnd = tp->snd_wnd;
	event->rcv_wnd = tp->rcv_wnd;
	event->rtt = tp->srtt_us >> 3;
	event->mss = tp->mss_cache;
	event->total_retrans = tp->total_retrans;
	event->snd_una = tp->snd_una;
	event->snd_nxt = tp->snd_nxt;
	event->rcv_nxt = tp->rcv_nxt;
	if (!memory)
		return record;
	record->head.idiag_inode = memory->inode;
	event->pid = memory->pid;
	event->tid = memory->pid;
	for (int i = 0; i < sizeof(event->comm); i += 4)
		*(__u32 *)(event->comm + i) = *(const __u32 *)(memory->comm + i);
	if (memory->opened_at)
		event->age = event->time - memory->opened_at;
	return record;
}

/*
 * The kernel skips a program at times, and older ones report no retransmission that fails on this
 * host. The socket counts them all, so one event stands for those before the `reported` segments.
 */
static __always_inline void make_up_retransmits(struct tcp_sock *tp, struct memory *memory,
						__u32 reported)
{
	__u32 total = tp->total_retrans;
	int missing = memory->knows_retrans ? (int)(total - reported - memory->total_retrans) : 0;
	struct trace_record *record = missing > 0 ? describe(TRACE_RETRANSMIT, tp, memory) : 0;

	memory->total_retrans = total;
	memory->knows_retrans = 1;
	if (!record)
		return;
	record->event.total_retrans = total - reported;
	record->event.segments = missing;
	submit(record);
}

SEC("tp_btf/inet_sock_set_state")
int on_state(__u64 *args)
{
	struct tcp_sock *tp = bpf_skc_to_tcp_sock((void *)args[0]);
	int old_state = args[1];
	int new_state = args[2];

	if (!tp || old_state == new_state || (settings.netns && netns_of(tp) != settings.netns))
		return 0;

	/* A socket that starts to connect has no port yet, so any of them may come into scope. */
	int shown = socket_in_scope(tp);

	if (!shown && new_state != BPF_TCP_SYN_SENT)
		return 0;

	struct memory *memory = recall(tp);
	int opening = old_state == BPF_TCP_CLOSE || new_state == BPF_TCP_SYN_RECV;

	if (memory && wanted(TRACE_RETRANSMIT)) {
		/* An accepted socket starts with the count of its SYN-ACKs, which are no events. */
		if (opening || old_state == BPF_TCP_SYN_RECV)
			memory->knows_retrans = 0;
		make_up_retransmits(tp, memory, 0);
	}

	struct trace_record *record =
		shown && wanted(TRACE_STATE) ? describe(TRACE_STATE, tp, memory) : 0;
	__u64 now = record ? record->event.time : bpf_ktime_get_ns() / 1000;

	if (record) {
		record->head.idiag_state = new_state;
		record->event.old_state = old_state;
		if (opening)
			record->event.age = 0;
		else if (memory && memory->entered_at)
			record->event.state_time = now - memory->entered_at;
		submit(record);
	}
	if (memory) {
		memory->entered_at = now;
		if (opening)
			memory->opened_at = now;
	}
	return 0;
}

SEC("tp_btf/tcp_retransmit_skb")
int on_retransmit(__u64 *args)
{
	struct tcp_sock *tp = bpf_skc_to_tcp_sock((void *)args[0]);
	struct sk_buff *skb = (void *)args[1];

	if (!tp || !socket_in_scope(tp))
		return 0;

	struct memory *memory = recall(tp);
	struct tcp_skb_cb *control = (void *)&skb->cb;
	int failed =
		bpf_core_type_exists(struct trace_event_raw_tcp_retransmit_skb) && (int)args[2];
	__u32 segments = failed ? 0 : BPF_CORE_READ(control, tcp_gso_segs);

	if (memory)
		make_up_retransmits(tp, memory, segments);

	struct trace_record *record = failed ? 0 : describe(TRACE_RETRANSMIT, tp, memory);

	if (!record)
		return 0;
	record->event.flags |= TRACE_HAS_SEGMENT;
	record->event.seq = BPF_CORE_READ(control, seq);
	record->event.segments = segments;
	record->event.length = skb->len;
	submit(record);
	return 0;
}

static __always_inline void report_reset(struct tcp_sock *tp, enum trace_flags flags)
{
	struct trace_record *record =
		socket_in_scope(tp) ? describe(TRACE_RESET, tp, recall(tp)) : 0;

	if (!record)
		return;
	record->event.flags |= flags;
	submit(record);
}

/* No connection owns the packet, so its own headers say whom the reset answers. */
static __always_inline void report_refusal(struct sock *sk, struct sk_buff *skb)
{
	unsigned char *head = BPF_CORE_READ(skb, head);
	unsigned char *ip = head + BPF_CORE_READ(skb, network_header);
	__u32 netns = BPF_CORE_READ(sk, __sk_common.skc_net.net, ns.inum);
	struct tcp_header tcp;
	__u8 version;

	if (!netns)
		netns = BPF_CORE_READ(skb, dev, nd_net.net, ns.inum);
	if (bpf_probe_read_kernel(&tcp, sizeof(tcp), head + BPF_CORE_READ(skb, transport_header)) ||
	    bpf_probe_read_kernel(&version, 1, ip) || !in_scope(netns, tcp.dest, tcp.source))
		return;

	struct trace_record *record = begin_record(TRACE_RESET);

	if (!record)
		return;

	struct inet_diag_sockid *id = &record->head.id;

	record->netns = netns;
	record->head.idiag_state = BPF_TCP_CLOSE;
	id->idiag_sport = tcp.dest;
	id->idiag_dport = tcp.source;
	if (version >> 4 == 4) {
		record->head.idiag_family = FAMILY_INET;
		bpf_probe_read_kernel(id->idiag_dst, 4, ip + 12);
		bpf_probe_read_kernel(id->idiag_src, 4, ip + 16);
	} else {
		record->head.idiag_family = FAMILY_INET6;
		bpf_probe_read_kernel(id->idiag_dst, 16, ip + 8);
		bpf_probe_read_kernel(id->idiag_src, 16, ip + 24);
	}
	submit(record);
}

/*
 * The verifier allows no arithmetic on a pointer that may be NULL, even for a read that may fail.
 */
static __always_inline void *untracked(void *pointer)
{
	void *plain = 0;

	bpf_probe_read_kernel(&plain, sizeof(plain), &pointer);
	return plain;
}

SEC("tp_btf/tcp_send_reset")
int on_reset_sent(__u64 *args)
{
	struct sock *sk = (void *)args[0];
	struct sk_buff *skb = (void *)args[1];
	struct tcp_sock *tp = sk ? bpf_skc_to_tcp_sock(sk) : 0;

	if (tp && COMMON(tp).skc_state != BPF_TCP_LISTEN)
		report_reset(tp, 0);
	else
		report_refusal(untracked(sk), untracked(skb));
	return 0;
}

SEC("tp_btf/tcp_receive_reset")
int on_reset_received(__u64 *args)
{
	struct tcp_sock *tp = bpf_skc_to_tcp_sock((void *)args[0]);

	if (tp)
		report_reset(tp, TRACE_RECEIVED);
	return 0;
}

static __always_inline int window_moved(struct memory *memory, struct tcp_sock *tp, __u32 snd_wnd)
{
	__u32 zero_windows = !snd_wnd | !tp->rcv_wnd << 1;
	int moved = memory->cwnd != tp->snd_cwnd || memory->ssthresh != tp->snd_ssthresh ||
		    memory->zero_windows != zero_windows;

	memory->cwnd = tp->snd_cwnd;
	memory->ssthresh = tp->snd_ssthresh;
	memory->zero_windows = zero_windows;
	return moved;
}

static __always_inline void report_segment(enum trace_kind kind, struct tcp_sock *tp,
					   const struct memory *memory, __u32 snd_wnd, __u32 seq,
					   __u32 length)
{
	struct trace_record *record = describe(kind, tp, memory);

	if (!record)
		return;
	record->event.snd_wnd = snd_wnd;
	if (kind == TRACE_ACK) {
		record->event.flags |= TRACE_HAS_SEGMENT;
		record->event.seq = seq;
		record->event.length = length;
	}
	submit(record);
}

SEC("tp_btf/tcp_probe")
int on_segment(__u64 *args)
{
	struct tcp_sock *tp = bpf_skc_to_tcp_sock((void *)args[0]);
	struct sk_buff *skb = (void *)args[1];
	struct tcp_header tcp;

	if (!tp || !socket_in_scope(tp) || bpf_probe_read_kernel(&tcp, sizeof(tcp), skb->data))
		return 0;

	/*
	 * The socket has not seen this segment yet, and after a zero window none may follow soon.
	 */
	/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): inside libbpf's macro */
	__u32 snd_wnd = bpf_ntohs(tcp.window) << BPF_CORE_READ_BITFIELD(tp, rx_opt.snd_wscale);
	__u32 length = skb->len - (tcp.offset >> 4) * 4;
	struct memory *memory = recall(tp);

	if (wanted(TRACE_CWND) && memory && window_moved(memory, tp, snd_wnd))
		report_segment(TRACE_CWND, tp, memory, snd_wnd, 0, 0);
	if (wanted(TRACE_ACK))
		report_segment(TRACE_ACK, tp, memory, snd_wnd, bpf_ntohl(tcp.seq), length);
	return 0;
}

/* The kernel lets only GPL-compatible programs use tracepoints. */
char licence[] SEC("license") = "Dual MIT/GPL";
