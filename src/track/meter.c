#include "track/meter.h"

static struct reading reading_of(const struct tracked *entry)
{
	struct vitals vitals = tracked_totals(entry);

	return (struct reading){ vitals.bytes_acked, vitals.bytes_received, vitals.total_retrans };
}

struct traffic meter_read(struct meter *meter, const struct tracker *tracker,
			  const struct tracked *entry)
{
	while (meter->readings.len <= entry->id)
		*VEC_PUSH(&meter->readings) = (struct reading){ 0 };

	struct reading now = reading_of(entry);
	struct reading before = meter->readings.items[entry->id];

	if (entry->first_sample == tracker->sample) {
		bool began_now = entry->short_lived || !entry->past.age;

		before = began_now && tracker->elapsed ? (struct reading){ 0 } : now;
	}
	meter->readings.items[entry->id] = now;
	/* A listener's counters are not those of a connection. */
	if (entry->row.sock.state == STATE_LISTEN)
		return (struct traffic){ 0 };
	return (struct traffic){ counter_rise(now.acked, before.acked),
				 counter_rise(now.received, before.received),
				 counter_rise32(now.retransmits, before.retransmits) };
}

void meter_free(struct meter *meter)
{
	free(meter->readings.items);
}

void openings_add(struct openings *openings, const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;
	bool is_remnant =
		sock->state == STATE_TIME_WAIT || (sock->state == STATE_FIN_WAIT_2 && !sock->inode);

	if (entry->row.event == EVENT_OPENED && is_remnant)
		openings->lingering++;
	else if (entry->row.event == EVENT_OPENED)
		openings->alive++;
	else if (entry->short_lived && entry->row.event == EVENT_CLOSED)
		openings->heard++;
}

/*
 * A short connection may leave both a close event and a TIME-WAIT socket, and nothing links them.
 * They come in one sample or in two that follow each other.
 */
uint32_t openings_take(struct openings *openings)
{
	uint32_t heard = openings->heard - MIN(openings->heard, openings->lingering_alone);
	uint32_t lingering = openings->lingering - MIN(openings->lingering, openings->heard_alone);
	uint32_t both = MIN(heard, lingering);
	uint32_t count = openings->alive + MAX(heard, lingering);

	*openings = (struct openings){ .heard_alone = heard - both,
				       .lingering_alone = lingering - both };
	return count;
}
