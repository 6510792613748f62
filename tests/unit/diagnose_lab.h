/* Made-up TCP sockets that go through the tracker and the diagnosis, sample by sample. */
#pragma once

#include <arpa/inet.h>
#include <linux/sock_diag.h>

#include "diagnose/chronicle.h"
#include "model/tcp_info.h"
#include "unit.h"

#define MS(n) ((int64_t)(n)*USEC_PER_MSEC)

enum {
	LAB_SOCKETS = 400,
	MSS = 1448,
	FIRST_PID = 100,
};

struct fake {
	struct nlmsghdr header;
	struct inet_diag_msg head;
	struct nlattr mem_attr;
	struct skmem mem;
	struct nlattr padding; /* an empty attribute, which aligns tcp to eight bytes */
	struct nlattr tcp_attr;
	struct tcp_stats tcp;
	/* Not part of the message */
	struct holder owner;
	uint32_t netns;
	size_t tcp_len;
	bool from_proc, gone, unselected;
	bool heard; /* it is a close event */
	/* Added for each second that passes. */
	struct {
		uint64_t acked, received, busy, rwnd_limited, sndbuf_limited;
		uint32_t segs_out, segs_in, retrans, dsacks, drops;
	} rate;
};

struct lab {
	struct host host;
	struct tracker tracker;
	struct diagnosis *diagnosis;
	const struct conclusions *now;
	struct fake fakes[LAB_SOCKETS];
	size_t count;
	int64_t time, interval;
	struct buf log; /* a line for each event */
	const char *tw_reuse, *tcp_wmem;
	const char *doing, *activity, *fd_limit; /* of every process */
	uint32_t ancestor;
	uint64_t overflows;
	char answer[FMT_MAX];
};

static inline const char *lab_ask(struct host *host, const struct question *question)
{
	struct lab *lab = CONTAINER_OF(host, struct lab, host);

	if (question->fact == FACT_PROCESS_IS_ANCESTOR)
		return question->key == lab->ancestor ? "1" : NULL;
	if (question->fact == FACT_COUNTER && !strcmp(question->name, "TcpExtListenOverflows")) {
		*fmt_u64(lab->answer, lab->overflows) = '\0';
		return lab->answer;
	}
	if (question->fact == FACT_PROCESS_DOING)
		return lab->doing;
	if (question->fact == FACT_PROCESS_ACTIVITY)
		return lab->activity;
	if (question->fact == FACT_PROCESS_FD_LIMIT)
		return lab->fd_limit;
	if (question->fact != FACT_SYSCTL)
		return NULL;
	if (!strcmp(question->name, "net/ipv4/ip_local_port_range"))
		return "40000\t40299";
	if (!strcmp(question->name, "net/ipv4/tcp_wmem"))
		return lab->tcp_wmem;
	return strcmp(question->name, "net/ipv4/tcp_tw_reuse") != 0 ? NULL : lab->tw_reuse;
}

static inline struct holders lab_holders(struct host *host, uint32_t inode)
{
	struct lab *lab = CONTAINER_OF(host, struct lab, host);

	return (struct holders){ &lab->fakes[inode - 1].owner, 1 };
}

static inline int lab_open(void **state)
{
	struct lab *lab = *state = MEM_NEW(struct lab);

	lab->host = (struct host){ .ask = lab_ask, .holders = lab_holders };
	lab->tracker.host = &lab->host;
	lab->tracker.knows_age = true;
	lab->diagnosis = diagnosis_new();
	lab->time = MS(1000000);
	lab->interval = MS(200);
	return 0;
}

static inline int lab_close(void **state)
{
	struct lab *lab = *state;

	diagnosis_free(lab->diagnosis);
	tracker_clear(&lab->tracker);
	buf_free(&lab->log);
	free(lab);
	return 0;
}

/* An idle connection that has carried a megabyte each way. */
static inline struct fake *add(struct lab *lab, const char *process, const char *src, int sport,
			       const char *dst, int dport)
{
	struct fake *fake = &lab->fakes[lab->count++];
	uint32_t number = (uint32_t)lab->count;
	uint8_t family = strchr(src, ':') ? AF_INET6 : AF_INET;

	*fake = (struct fake){
		.head = { .idiag_family = family,
			  .idiag_state = STATE_ESTABLISHED,
			  .id = { htons(sport), htons(dport), .idiag_cookie = { number } },
			  .idiag_inode = process ? number : 0 },
		.mem = { .rcvbuf = 131072, .sndbuf = 87040 },
		.tcp = { .snd_mss = MSS,
			 .rcv_mss = MSS,
			 .rto = 204000,
			 .rtt = 50,
			 .min_rtt = 9,
			 .snd_cwnd = 10,
			 .snd_wnd = 65536,
			 .rcv_wnd = 65536,
			 .pmtu = 1500,
			 .max_pacing_rate = UINT64_MAX,
			 .bytes_acked = 1000000,
			 .bytes_sent = 1000000,
			 .bytes_received = 1000000,
			 .delivered = 700,
			 .data_segs_out = 700,
			 .data_segs_in = 700,
			 .busy_time = 5000000 },
		.owner.pid = FIRST_PID + number,
		.tcp_len = sizeof(fake->tcp),
	};
	memccpy(fake->owner.name, process ? process : "", 0, sizeof(fake->owner.name) - 1);
	assert_int_equal(inet_pton(family, src, fake->head.id.idiag_src), 1);
	assert_int_equal(inet_pton(family, dst, fake->head.id.idiag_dst), 1);
	return fake;
}

static inline void elapse(struct fake *fake, int64_t usec)
{
	struct tcp_stats *tcp = &fake->tcp;
	uint32_t ms = (uint32_t)(usec / USEC_PER_MSEC);

	tcp->bytes_acked += fake->rate.acked * ms / 1000;
	tcp->bytes_sent += fake->rate.acked * ms / 1000;
	tcp->bytes_received += fake->rate.received * ms / 1000;
	tcp->busy_time += fake->rate.busy * ms / 1000;
	tcp->rwnd_limited += fake->rate.rwnd_limited * ms / 1000;
	tcp->sndbuf_limited += fake->rate.sndbuf_limited * ms / 1000;
	tcp->data_segs_out += fake->rate.segs_out * ms / 1000;
	tcp->data_segs_in += fake->rate.segs_in * ms / 1000;
	tcp->total_retrans += fake->rate.retrans * ms / 1000;
	tcp->dsack_dups += fake->rate.dsacks * ms / 1000;
	fake->mem.drops += fake->rate.drops * ms / 1000;
	tcp->last_data_sent = fake->rate.acked ? 0 : tcp->last_data_sent + ms;
	tcp->last_ack_recv = fake->rate.acked ? 0 : tcp->last_ack_recv + ms;
	tcp->last_data_recv = fake->rate.received ? 0 : tcp->last_data_recv + ms;
}

static inline struct sock decode(struct fake *fake)
{
	struct batch batch = { .netns = fake->netns,
			       .table = TABLE_TCP,
			       .origin = fake->heard	   ? ORIGIN_CLOSED
					 : fake->from_proc ? ORIGIN_PROC
							   : ORIGIN_DUMP };
	size_t len = fake->from_proc ? offsetof(struct fake, mem_attr)
				     : offsetof(struct fake, tcp) + fake->tcp_len;
	struct error err;
	struct sock sock;

	fake->header = (struct nlmsghdr){ (uint32_t)len, SOCK_DIAG_BY_FAMILY };
	fake->mem_attr = (struct nlattr){ NLA_HDRLEN + sizeof(fake->mem), INET_DIAG_SKMEMINFO };
	fake->padding = (struct nlattr){ NLA_HDRLEN, INET_DIAG_PAD };
	fake->tcp_attr = (struct nlattr){ (uint16_t)(NLA_HDRLEN + fake->tcp_len), INET_DIAG_INFO };
	assert_int_equal(sock_decode(&sock, &batch, &fake->header, &err), 0);
	return sock;
}

static inline struct tracked *entry_of(struct lab *lab, struct fake *fake)
{
	struct sock sock = decode(fake);

	return tracker_find(&lab->tracker, sock_key(&sock));
}

/* Up to the conclusions, which a filter on the verdict would come before. */
static inline void update(struct lab *lab)
{
	struct moment time = { lab->time, lab->time };

	tracker_begin(&lab->tracker, time);
	for (struct fake *fake = lab->fakes; fake < lab->fakes + lab->count; fake++) {
		struct sock sock = decode(fake);

		if (fake->gone)
			continue;
		tracker_add(&lab->tracker, &sock, time);
		entry_of(lab, fake)->selected = !fake->unselected;
		if (sock.inode)
			entry_of(lab, fake)->past.owner = fake->owner;
	}
	TRACKER_FOR_EACH(entry, &lab->tracker)
		tracker_settle(&lab->tracker, entry, true);
	tracker_end(&lab->tracker);
	diagnose_join(&lab->tracker, NULL);
	diagnosis_update(lab->diagnosis, &lab->tracker, NULL);
}

static inline void conclude(struct lab *lab)
{
	lab->now = diagnosis_conclude(lab->diagnosis);
	for (size_t i = 0; i < lab->now->event_count; i++)
		buf_printf(&lab->log, "%s %s\n", lab->now->events[i].finding->subject,
			   lab->now->events[i].text);
}

static inline void pass_interval(struct lab *lab)
{
	lab->time += lab->interval;
	for (size_t i = 0; i < lab->count; i++)
		elapse(&lab->fakes[i], lab->interval);
}

static inline void run(struct lab *lab, int64_t usec)
{
	if (!lab->tracker.sample) {
		update(lab);
		conclude(lab);
	}
	for (; usec > 0; usec -= lab->interval) {
		pass_interval(lab);
		update(lab);
		conclude(lab);
	}
}

static inline void expect_silence(struct lab *lab)
{
	run(lab, MS(5000));
	assert_string_equal(buf_cstr(&lab->log), "");
}

/* After the two seconds of a plain --why. */
static inline const struct finding *expect(struct lab *lab, enum verdict verdict)
{
	run(lab, MS(2000));
	assert_int_equal(lab->now->finding_count, 1);
	assert_string_equal(verdict_names[lab->now->findings[0]->verdict], verdict_names[verdict]);
	return lab->now->findings[0];
}

static inline void assert_holds(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("\"%s\" is not in \"%s\"", part, text);
}

#define LAB_TEST(test) cmocka_unit_test_setup_teardown(test, lab_open, lab_close)

/* Conditions, with the numbers that real sockets showed in them. */

static inline struct fake *add_sender(struct lab *lab)
{
	return add(lab, "sse", "10.0.0.1", 8080, "10.0.0.2", 47520);
}

static inline struct fake *add_reader(struct lab *lab)
{
	return add(lab, "curl", "10.0.0.2", 47520, "10.0.0.1", 8080);
}

static inline struct fake *add_listener(struct lab *lab, const char *address, uint32_t backlog)
{
	struct fake *fake =
		add(lab, "sse", address, 8080, strchr(address, ':') ? "::" : "0.0.0.0", 0);

	fake->head.idiag_state = STATE_LISTEN;
	fake->head.idiag_wqueue = backlog;
	return fake;
}

static inline struct fake *close_window(struct fake *sender)
{
	sender->head.idiag_wqueue = sender->tcp.notsent_bytes = 81512;
	sender->head.idiag_timer = TIMER_PERSIST;
	sender->tcp.snd_wnd = sender->tcp.unacked = 0;
	sender->tcp.backoff = 3;
	sender->rate = (__typeof__(sender->rate)){ .busy = 1000000, .rwnd_limited = 1000000 };
	return sender;
}

static inline struct fake *fill_buffer(struct fake *reader)
{
	reader->head.idiag_rqueue = 99488;
	reader->mem.rmem = 126112;
	reader->tcp.rcv_wnd = 0;
	reader->rate.received = 0;
	return reader;
}

static inline struct fake *send_bulk(struct fake *sender, uint64_t rate)
{
	sender->head.idiag_wqueue = 897760;
	sender->tcp.notsent_bytes = 890000;
	sender->tcp.unacked = 2;
	sender->tcp.snd_wnd = 386048;
	sender->tcp.backoff = 0;
	sender->mem.sndbuf = sender->mem.wmem_queued = 1000000;
	sender->rate = (__typeof__(sender->rate)){ .acked = rate,
						   .busy = 1000000,
						   .segs_out = (uint32_t)(rate / MSS) };
	return sender;
}

static inline struct fake *receive_bulk(struct fake *reader, uint64_t rate)
{
	reader->head.idiag_rqueue = reader->mem.rmem = 0;
	reader->tcp.rcv_wnd = 386048;
	reader->rate.received = rate;
	reader->rate.segs_in = (uint32_t)(rate / MSS);
	return reader;
}

static inline struct fake *retransmit(struct fake *sender)
{
	sender->head.idiag_wqueue = 123 * MSS;
	sender->head.idiag_timer = TIMER_RETRANSMIT;
	sender->head.idiag_retrans = sender->tcp.retransmits = sender->tcp.backoff = 3;
	sender->head.idiag_expires = 1536;
	sender->tcp.rto = 1632000;
	sender->tcp.unacked = 123;
	sender->tcp.last_ack_recv = 1596;
	return sender;
}
