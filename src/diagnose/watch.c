#include "watch.h"

/* How far back lost and sent segments are remembered. */
#define LOSS_MEMORY MSEC(10000)
/* A reader that goes on for this long without a pause has recovered. */
#define BURST_MAX MSEC(3000)
/* BBR keeps a full bottleneck's round trip just under twice the minimum. */
#define QUEUED_RTT_FACTOR 1.5
#define PATH_QUEUE_DELAY MSEC(5)
/* With fewer segments in flight, a delayed ACK inflates the round trip as a queue would. */
#define PATH_QUEUE_SEGMENTS 4
/* TCP small queues keep a queue on this host short. */
#define LOCAL_QUEUE_DELAY MSEC(2)
/* Every other ACK is 40 ms late, so the smoothed round trip grows by about 20 ms. */
#define NAGLE_DELAY MSEC(10)

static void read_timer(struct side *side)
{
	const struct inet_diag_msg *head = sock_head(side->sock);

	side->timer = MIN(head->idiag_timer, TIMER_UNKNOWN);
	side->retries = head->idiag_retrans;
	side->expires = MSEC(head->idiag_expires);
}

static void read_watch(struct side *side, const struct watch *watch, int64_t now)
{
	const struct tally *older = &watch->older, *newer = &watch->newer;

	for (int i = 0; i < SUM_COUNT; i++)
		side->recent.sums[i] = older->sums[i] + newer->sums[i];
	for (int i = 0; i < SIGN_COUNT; i++)
		side->recent.signs[i] = older->signs[i] + newer->signs[i];
	side->recent.sightings = older->sightings + newer->sightings;
	side->watched_for = now - watch->began_at;
	side->unsent_for = now - watch->sent_at;
	side->unread_for = now - watch->read_at;
}

void side_read(struct side *side, const struct tracked *entry, const struct watch *watch,
	       int64_t now)
{
	*side = (struct side){ .entry = entry, .sock = &entry->row.sock, .watch = watch };
	sock_read_part(side->sock, PART_SKMEM, &side->mem, sizeof(side->mem));
	if (side->sock->table == TABLE_TCP) {
		side->tcp_len =
			sock_read_part(side->sock, PART_TCP_INFO, &side->tcp, sizeof(side->tcp));
		read_timer(side);
	}
	if (watch)
		read_watch(side, watch, now);
	else if (side->sock->recv_q && entry->past.elapsed)
		side->unread_for = MAX(entry->past.elapsed, TALLY_SPAN); /* a read starts a watch */
}

static bool is_backlogged(const struct sock *sock, const struct skmem *mem)
{
	return sock->recv_q && mem->rcvbuf && mem->rmem >= mem->rcvbuf / 2;
}

static bool has_dropped(const struct tracked *entry, const struct skmem *mem)
{
	return entry->past.elapsed && entry->past.vitals && mem->drops != entry->past.vitals->drops;
}

static bool tcp_has_moved(const struct tracked *entry)
{
	const struct vitals *before = entry->past.vitals;

	return entry->past.elapsed && before &&
	       (entry->row.sock.recv_q != before->recv_q || tracked_has_carried(entry));
}

static bool tcp_is_active(const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;
	const struct inet_diag_msg *head = sock_head(sock);
	struct skmem mem;

	if (sock->state == STATE_TIME_WAIT || sock->state == STATE_SYN_RECV ||
	    sock->state == STATE_CLOSE)
		return false;
	if (sock->send_q || head->idiag_retrans || tcp_has_moved(entry))
		return true;
	if (!sock->recv_q)
		return false;
	sock_read_part(sock, PART_SKMEM, &mem, sizeof(mem));
	return !mem.rcvbuf || is_backlogged(sock, &mem) ||
	       (sock->state == STATE_ESTABLISHED && sock->inode && entry_is_accepted(entry));
}

bool entry_is_active(const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;
	struct skmem mem;

	if (sock->table == TABLE_TCP && sock->state != STATE_LISTEN)
		return tcp_is_active(entry);
	if (sock->table == TABLE_UNIX && sock->state != STATE_LISTEN)
		return sock->send_q || sock->recv_q ||
		       (sock->proto == PROTO_UNIX_DGRAM && entry->row.peer &&
			entry->row.peer->sock.recv_q);
	if (sock->table != TABLE_TCP && sock->table != TABLE_UDP && sock->table != TABLE_UNIX)
		return false;
	sock_read_part(sock, PART_SKMEM, &mem, sizeof(mem));
	return sock->recv_q || has_dropped(entry, &mem) ||
	       (sock->table == TABLE_UDP && sock->dport == DNS_PORT);
}

struct watch *watch_new(const struct tracked *entry, const struct tracker *tracker)
{
	struct watch *watch = MEM_NEW(struct watch);

	watch->began_at = tracker->time.mono - entry->past.elapsed;
	watch->sent_at = watch->began_at;
	watch->read_at = watch->began_at;
	watch->from_start = entry->past.age < 0 && tracker->sample - entry->first_sample <= 1;
	return watch;
}

static void measure(float *sums, const struct vitals *now, const struct vitals *before,
		    int64_t elapsed)
{
	sums[SUM_SPAN] = (float)elapsed;
	sums[SUM_DROPS] = counter_rise32(now->drops, before->drops);
	if (!(now->has & before->has & VITALS_BYTES)) {
		sums[SUM_READ] = counter_rise(before->recv_q, now->recv_q);
		return;
	}
	sums[SUM_BUSY] = counter_rise(now->busy_time, before->busy_time);
	sums[SUM_RWND_LIMITED] = counter_rise(now->rwnd_limited, before->rwnd_limited);
	sums[SUM_SNDBUF_LIMITED] = counter_rise(now->sndbuf_limited, before->sndbuf_limited);
	sums[SUM_ACKED] = counter_rise(now->bytes_acked, before->bytes_acked);
	sums[SUM_RECEIVED] = counter_rise(now->bytes_received, before->bytes_received);
	sums[SUM_READ] = counter_rise(now->bytes_received + before->recv_q,
				      before->bytes_received + now->recv_q);
	sums[SUM_SEGS_OUT] = counter_rise32(now->data_segs_out, before->data_segs_out);
	sums[SUM_SEGS_IN] = counter_rise32(now->data_segs_in, before->data_segs_in);
	sums[SUM_RETRANS] = counter_rise32(now->total_retrans, before->total_retrans) -
			    counter_rise32(now->dsack_dups, before->dsack_dups);
}

static void note_tcp_signs(uint16_t *signs, const struct side *side)
{
	const struct tcp_stats *tcp = &side->tcp;
	int64_t delay = (int64_t)tcp->rtt - tcp->min_rtt;
	bool full_segment = tcp->notsent_bytes >= tcp->snd_mss;
	/* A blocked writer is woken once a third of the buffer is free. */
	bool buffer_full = side->mem.sndbuf && side->mem.wmem_queued >= side->mem.sndbuf / 3 * 2;

	signs[SIGN_ALL_SENT] +=
		buffer_full && !full_segment && tcp->unacked && tcp->unacked < tcp->snd_cwnd;
	signs[SIGN_PATH_QUEUE] += full_segment && tcp->unacked >= PATH_QUEUE_SEGMENTS &&
				  delay >= PATH_QUEUE_DELAY &&
				  tcp->rtt >= QUEUED_RTT_FACTOR * tcp->min_rtt;
	signs[SIGN_LOCAL_QUEUE] +=
		side->mem.wmem_alloc && tcp->notsent_bytes && delay >= LOCAL_QUEUE_DELAY;
	signs[SIGN_NAGLE] += tcp->notsent_bytes && !full_segment && tcp->unacked == 1 &&
			     !tcp->retransmits && tcp->snd_cwnd > 1 && delay >= NAGLE_DELAY &&
			     (!SIDE_HAS(side, snd_wnd) || tcp->snd_wnd >= side->sock->send_q);
}

/* A writer's memory is freed a whole write at a time, so a stream's reader shows more. */
static void note_unix_signs(uint16_t *signs, const struct side *side)
{
	const struct tracked *self = side->entry, *peer = entry_peer(self);
	bool by_reader = peer && side->sock->proto != PROTO_UNIX_DGRAM;
	uint32_t queued = by_reader ? peer->row.sock.recv_q : side->sock->send_q;
	uint32_t before = by_reader ? row_vitals_before(&peer->row).recv_q
				    : row_vitals_before(&self->row).send_q;

	signs[SIGN_UNWRITABLE] += side->sock->send_q > side->mem.sndbuf / 4;
	signs[SIGN_DRAINING] += self->past.elapsed && queued < before;
	signs[SIGN_FILLING] += self->past.elapsed && queued > before;
}

static void note_signs(struct tally *tally, const struct side *side)
{
	const struct sock *sock = side->sock;

	/* Two tallies are added up, and a recording may hold samples that take no time. */
	if (tally->sightings == UINT16_MAX / 2)
		return;
	tally->sightings++;
	tally->sums[SUM_RECV_Q] += (float)sock->recv_q;
	tally->sums[SUM_RTT] += (float)side->tcp.rtt;
	tally->signs[SIGN_UNREAD] += sock->recv_q > 0;
	tally->signs[SIGN_BACKLOG] += is_backlogged(sock, &side->mem);
	if (SIDE_HAS(side, data_segs_out))
		note_tcp_signs(tally->signs, side);
	if (sock->table == TABLE_UNIX)
		note_unix_signs(tally->signs, side);
}

static void note_loss(struct watch *watch, const float *sums)
{
	float span = watch->loss_span + sums[SUM_SPAN];
	float kept = span > LOSS_MEMORY ? (float)LOSS_MEMORY / span : 1;

	watch->lost = (watch->lost + sums[SUM_RETRANS]) * kept;
	watch->sent = (watch->sent + sums[SUM_SEGS_OUT]) * kept;
	watch->loss_span = span * kept;
	if (watch->since_loss > 2 * TALLY_SPAN)
		watch->losing_for = 0;
	watch->since_loss += sums[SUM_SPAN];
	if (sums[SUM_RETRANS] > 0) {
		watch->losing_for += watch->losing_for > 0 ? watch->since_loss : sums[SUM_SPAN];
		watch->since_loss = 0;
	}
}

static void note_progress(struct watch *watch, const struct vitals *now,
			  const struct vitals *before, const float *sums, int64_t time)
{
	bool counted = now->has & VITALS_BYTES;

	if (counted ? !now->send_q || !before->send_q || sums[SUM_ACKED] > 0
		    : now->send_q != before->send_q)
		watch->sent_at = time;
	if (!now->recv_q || !before->recv_q || sums[SUM_READ] > 0) {
		watch->read_at = time;
		watch->was_read = true;
	}
}

/* `told_ms` is how long the kernel says that nothing has moved, for the first sighting. */
static void note_bursts(struct bursts *bursts, bool full, float moved, int64_t elapsed,
			uint32_t told_ms)
{
	if (full && moved <= 0) {
		bursts->pause += elapsed > 0 ? elapsed : MSEC(told_ms);
		bursts->flowing = 0;
		return;
	}
	if (bursts->pause >= STALL_TIME)
		bursts->longest = MAX(bursts->longest, bursts->pause);
	bursts->flowing += elapsed;
	bursts->span += bursts->pause + elapsed;
	bursts->bytes += (uint64_t)MIN(moved, (float)UINT32_MAX);
	bursts->pause = 0;
	/* One that is still behind has not recovered: its pauses may just fall between samples. */
	if (!bursts->longest || bursts->longest > PAUSE_MAX ||
	    bursts->flowing > (full ? PAUSE_MAX : BURST_MAX))
		*bursts = (struct bursts){ 0 };
}

static void note_pauses(struct watch *watch, const struct side *side, const float *sums)
{
	const struct tcp_stats *tcp = &side->tcp;
	int64_t elapsed = MAX(side->entry->past.elapsed, 0);

	if (!SIDE_HAS(side, snd_wnd))
		return;
	note_bursts(&watch->sending, tcp->snd_wnd < MIN(tcp->snd_mss, side->sock->send_q),
		    sums[SUM_ACKED], elapsed, tcp->last_data_sent);
	note_bursts(&watch->reading, is_backlogged(side->sock, &side->mem), sums[SUM_READ], elapsed,
		    tcp->last_data_recv);
}

void watch_observe(struct watch *watch, const struct tracked *entry, int64_t now)
{
	float sums[SUM_COUNT] = { 0 };
	struct vitals vitals;
	struct side side;

	if (watch->newer.sums[SUM_SPAN] >= TALLY_SPAN) {
		watch->older = watch->newer;
		watch->newer = (struct tally){ 0 };
	}
	side_read(&side, entry, NULL, now);
	note_signs(&watch->newer, &side);
	if (entry->past.elapsed <= 0) {
		note_pauses(watch, &side, sums);
		return;
	}

	struct vitals before = row_vitals_before(&entry->row);

	vitals_read(&vitals, side.sock);
	measure(sums, &vitals, &before, entry->past.elapsed);
	for (int i = 0; i < SUM_COUNT; i++)
		watch->newer.sums[i] += sums[i];
	note_loss(watch, sums);
	note_pauses(watch, &side, sums);
	note_progress(watch, &vitals, &before, sums, now);
}

static bool tally_is_idle(const struct tally *tally)
{
	return tally->sums[SUM_ACKED] + tally->sums[SUM_RECEIVED] + tally->sums[SUM_READ] +
		       tally->sums[SUM_DROPS] <=
	       0;
}

bool watch_is_spent(const struct watch *watch)
{
	return !watch->standing.rule && tally_is_idle(&watch->older) &&
	       tally_is_idle(&watch->newer);
}

void watch_forget(struct watch *watch)
{
	watch->older = watch->newer = (struct tally){ 0 };
	watch->lost = watch->sent = watch->loss_span = watch->losing_for = 0;
}
