/*
 * A digest of each TCP connection in the caller's namespace, which changes whenever anything but
 * the clocks of its diag message would. It only reads, and takes no lock: a socket that moves
 * meanwhile may be missed or repeated, as in a dump. Needs Linux 6.6.
 */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "source/survey_abi.h"

enum {
	FAMILY_INET = 2,
	TIME_WAIT = 6,
	NEW_SYN_RECV = 12,
	BUCKETS_PER_STEP = 8,
	/* Bounds the time of one run, whoever the sockets belong to. */
	STEPS_PER_RUN = 4096,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
typedef struct {
	int counter;
} atomic_t;
typedef struct {
	__s64 counter;
} atomic64_t;
typedef struct refcount_struct {
	atomic_t refs;
} refcount_t;
typedef struct {
	unsigned int val;
} kuid_t;
struct inet_hashinfo {
	struct inet_ehash_bucket *ehash;
	unsigned int ehash_mask;
};
struct inet_timewait_death_row {
	struct inet_hashinfo *hashinfo;
};
struct netns_ipv4 {
	struct inet_timewait_death_row tcp_death_row;
};
struct net {
	struct netns_ipv4 ipv4;
};
struct nsproxy {
	struct net *net_ns;
};
struct task_struct {
	struct nsproxy *nsproxy;
};
typedef struct {
	struct net *net;
} possible_net_t;
struct hlist_nulls_node {
	struct hlist_nulls_node *next;
};
struct in6_addr {
	union {
		__be32 u6_addr32[4];
	} in6_u;
};
struct hlist_node {
	struct hlist_node **pprev;
};
struct timer_list {
	struct hlist_node entry;
	unsigned long expires;
};
struct sock_common {
	__be32 skc_daddr, skc_rcv_saddr;
	__be16 skc_dport;
	__u16 skc_num;
	unsigned short skc_family;
	unsigned char skc_state;
	int skc_bound_dev_if;
	possible_net_t skc_net;
	struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
	atomic64_t skc_cookie;
	struct hlist_nulls_node skc_nulls_node;
};
struct inet_timewait_sock {
	unsigned char tw_substate;
	struct timer_list tw_timer;
};
struct sock_cgroup_data {
	__u32 classid;
};
struct sock {
	struct sock_common __sk_common;
	struct {
		atomic_t rmem_alloc;
		int len;
	} sk_backlog;
	atomic_t sk_drops, sk_omem_alloc;
	refcount_t sk_wmem_alloc;
	int sk_rcvbuf, sk_sndbuf, sk_forward_alloc, sk_wmem_queued;
	unsigned long sk_pacing_rate, sk_max_pacing_rate;
	__u32 sk_priority, sk_mark;
	kuid_t sk_uid;
	__u8 sk_shutdown;
	struct socket *sk_socket;
	struct timer_list sk_timer;
	struct sock_cgroup_data sk_cgrp_data;
};
struct ipv6_pinfo {
	__u8 tclass;
};
struct inet_sock {
	struct sock sk;
	struct ipv6_pinfo *pinet6;
	unsigned long inet_flags;
	__u8 tos;
};
struct inet_connection_sock {
	struct inet_sock icsk_inet;
	struct timer_list icsk_keepalive_timer;
	__u32 icsk_rto, icsk_pmtu_cookie;
	const struct tcp_congestion_ops *icsk_ca_ops;
	const struct tcp_ulp_ops *icsk_ulp_ops;
	__u8 icsk_pending, icsk_probes_out;
	struct {
		__u8 pending;
		__u32 lrcvtime;
	} icsk_ack;
};
struct tcp_sock {
	struct inet_connection_sock inet_conn;
	__u32 segs_in, segs_out, rcv_nxt, copied_seq, write_seq, snd_una;
	__u32 snd_cwnd, snd_ssthresh, rcv_ssthresh, mss_cache;
	struct tcp_md5sig_info *md5sig_info;
};
struct range {
	__u64 start;
};
#pragma clang attribute pop

/* Allows plain loads from any address. Unlike calls of a helper, their cache misses overlap. */
extern void *bpf_rdonly_cast(const void *object, __u32 type) __ksym;
#define VIEW(type, address) \
	((const type *)bpf_rdonly_cast((const void *)(address), bpf_core_type_id_kernel(type)))

struct survey_mark marks[SURVEY_MARKS];

struct walker {
	__u64 table, net;
	__u32 buckets;
	__u32 bucket;	     /* the next whose chain is to be walked */
	__u32 marks;	     /* so far */
	__u32 whole_buckets; /* `bucket` and `marks` as they were when the last chain had ended */
	__u32 whole_marks;
	__u32 strangers;
	__u32 now;  /* in jiffies */
	__u64 node; /* the next of the chain; odd at its end */
};

/* The verifier allows no arithmetic on a pointer, so this reads one as the number of a range. */
static __always_inline __u64 address_in(const void *member)
{
	return VIEW(struct range, member)->start;
}

#define ADD(digest, value) ((digest) = (digest)*0x9e3779b97f4a7c15ULL + (__u64)(value))

static __always_inline __u64 add_timer(__u64 digest, const struct timer_list *timer)
{
	return ADD(digest, timer->entry.pprev ? timer->expires : 0);
}

/* What a process or the system can change without a segment. */
static __always_inline __u64 add_settings(__u64 digest, const struct tcp_sock *tcp)
{
	const struct inet_connection_sock *connection = &tcp->inet_conn;
	const struct inet_sock *inet = &connection->icsk_inet;
	const struct sock *sk = &inet->sk;

	ADD(digest, sk->sk_socket != NULL);
	ADD(digest, sk->sk_uid.val);
	ADD(digest, sk->sk_shutdown);
	ADD(digest, sk->sk_rcvbuf);
	ADD(digest, sk->sk_sndbuf);
	ADD(digest, sk->sk_pacing_rate);
	ADD(digest, sk->sk_max_pacing_rate);
	ADD(digest, sk->sk_priority);
	ADD(digest, sk->sk_mark);
	ADD(digest, inet->inet_flags);
	ADD(digest, inet->tos);
	ADD(digest, connection->icsk_rto);
	ADD(digest, connection->icsk_pmtu_cookie);
	ADD(digest, address_in(&connection->icsk_ca_ops));
	ADD(digest, tcp->snd_cwnd);
	ADD(digest, tcp->snd_ssthresh);
	ADD(digest, tcp->rcv_ssthresh);
	ADD(digest, tcp->mss_cache);
	if (sk->__sk_common.skc_family != FAMILY_INET)
		ADD(digest, inet->pinet6->tclass);
	if (bpf_core_field_exists(sk->sk_cgrp_data.classid))
		ADD(digest, sk->sk_cgrp_data.classid);
	/* Older kernels keep the time of the next keepalive in sk_timer. */
	if (bpf_core_field_exists(connection->icsk_keepalive_timer))
		return add_timer(digest, &connection->icsk_keepalive_timer);
	return add_timer(digest, &sk->sk_timer);
}

static __always_inline __u64 add_traffic(__u64 digest, const struct tcp_sock *tcp)
{
	const struct sock *sk = &tcp->inet_conn.icsk_inet.sk;

	ADD(digest, tcp->segs_in);
	ADD(digest, tcp->segs_out);
	ADD(digest, tcp->rcv_nxt);
	ADD(digest, tcp->copied_seq);
	ADD(digest, tcp->write_seq);
	ADD(digest, tcp->inet_conn.icsk_probes_out);
	ADD(digest, sk->sk_backlog.rmem_alloc.counter);
	ADD(digest, sk->sk_backlog.len);
	ADD(digest, sk->sk_wmem_alloc.refs.counter);
	ADD(digest, sk->sk_wmem_queued);
	ADD(digest, sk->sk_forward_alloc);
	ADD(digest, sk->sk_omem_alloc.counter);
	return ADD(digest, sk->sk_drops.counter);
}

/* Data to send makes busy_time run. MPTCP, TLS and MD5 keep what they report elsewhere. */
static __always_inline int is_unsteady(const struct tcp_sock *tcp)
{
	const struct inet_connection_sock *connection = &tcp->inet_conn;

	return tcp->write_seq != tcp->snd_una || connection->icsk_pending ||
	       connection->icsk_ack.pending || connection->icsk_ulp_ops ||
	       (bpf_core_field_exists(tcp->md5sig_info) && tcp->md5sig_info);
}

/* Also reads the clock, which is of use only where the digest stands. */
static __always_inline __u64 digest_of(__u64 address, const struct sock_common *common, __u32 now,
				       __u32 *clock)
{
	__u64 digest = common->skc_state;

	if (digest == NEW_SYN_RECV)
		return SURVEY_UNSTEADY;
	if (digest == TIME_WAIT) {
		const struct inet_timewait_sock *waiting = VIEW(struct inet_timewait_sock, address);
		__s32 left = (__s32)((__u32)waiting->tw_timer.expires - now);

		*clock = left > 0 ? (__u32)left : 0;
		return add_timer(ADD(digest, waiting->tw_substate), &waiting->tw_timer);
	}

	const struct tcp_sock *tcp = VIEW(struct tcp_sock, address);
	__u32 received_at = tcp->inet_conn.icsk_ack.lrcvtime;

	*clock = now - received_at;
	ADD(digest, received_at);
	ADD(digest, common->skc_bound_dev_if);
	digest = add_settings(add_traffic(digest, tcp), tcp);
	return is_unsteady(tcp) ? SURVEY_UNSTEADY : digest;
}

static __always_inline void identify(struct survey_mark *mark, const struct sock_common *common)
{
	__u64 cookie = common->skc_cookie.counter;

	mark->ipv6 = common->skc_family != FAMILY_INET;
	mark->id = (struct inet_diag_sockid){
		.idiag_sport = bpf_htons(common->skc_num),
		.idiag_dport = common->skc_dport,
		.idiag_src = { common->skc_rcv_saddr },
		.idiag_dst = { common->skc_daddr },
		.idiag_if = common->skc_bound_dev_if,
		.idiag_cookie = { (__u32)cookie, (__u32)(cookie >> 32) },
	};
	if (!mark->ipv6)
		return;
	bpf_core_read(mark->id.idiag_src, sizeof(mark->id.idiag_src), &common->skc_v6_rcv_saddr);
	bpf_core_read(mark->id.idiag_dst, sizeof(mark->id.idiag_dst), &common->skc_v6_daddr);
}

/* Moves to the head of the next chain, if there is one among the next few buckets. */
static __always_inline void find_chain(struct walker *walker)
{
	__u64 heads[BUCKETS_PER_STEP];
	__u32 first = walker->bucket / BUCKETS_PER_STEP * BUCKETS_PER_STEP;

	bpf_probe_read_kernel(heads, sizeof(heads), (const __u64 *)walker->table + first);
	for (__u32 i = 0; i < BUCKETS_PER_STEP; i++) {
		if (first + i < walker->bucket)
			continue;
		walker->bucket++;
		walker->node = heads[i];
		if (!(heads[i] & 1))
			return;
	}
}

static long take_step(__u32 index, struct walker *walker)
{
	if (walker->node & 1) {
		walker->whole_buckets = walker->bucket;
		walker->whole_marks = walker->marks;
		if (walker->bucket >= walker->buckets)
			return 1;
		find_chain(walker);
		if (walker->node & 1)
			return 0;
	}

	__u64 address =
		walker->node - bpf_core_field_offset(struct sock_common, skc_nulls_node.next);
	const struct sock_common *common = VIEW(struct sock_common, address);
	__u32 at = walker->marks;

	if (at >= SURVEY_MARKS)
		return 1;
	walker->node = address_in((const void *)walker->node) ?: 1;
	if (address_in(&common->skc_net.net) != walker->net) {
		walker->strangers++;
		return 0;
	}
	marks[at].digest = digest_of(address, common, walker->now, &marks[at].clock);
	identify(&marks[at], common);
	walker->marks++;
	return 0;
}

SEC("syscall")
int survey(struct survey_progress *progress)
{
	struct net *net =
		BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), nsproxy, net_ns);
	struct inet_hashinfo *tables = BPF_CORE_READ(net, ipv4.tcp_death_row.hashinfo);
	struct walker walker = {
		.table = (__u64)BPF_CORE_READ(tables, ehash),
		.net = (__u64)net,
		.buckets = BPF_CORE_READ(tables, ehash_mask) + 1,
		.bucket = progress->bucket,
		.now = (__u32)bpf_jiffies64(),
		.node = 1,
	};

	bpf_loop(STEPS_PER_RUN, take_step, &walker, 0);
	/* A chain is walked within one run, since it may be gone by the next. */
	if (walker.whole_buckets == progress->bucket || walker.buckets < BUCKETS_PER_STEP)
		progress->outcome = SURVEY_FAILED;
	else
		progress->outcome =
			walker.whole_buckets < walker.buckets ? SURVEY_MORE : SURVEY_DONE;
	progress->bucket = walker.whole_buckets;
	progress->marks = walker.whole_marks;
	progress->strangers = walker.strangers;
	return 0;
}

char licence[] SEC("license") = "Dual MIT/GPL";
