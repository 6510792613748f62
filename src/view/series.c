#include "view/series.h"

enum {
	MOVERS_MAX = 1024,
	SERIES_MAX = MOVERS_MAX + 512, /* the rest is kept for rows on screen */
};

const enum field_id measure_fields[MEASURE_COUNT] = {
	[MEASURE_RECV_Q] = F_recv_q, [MEASURE_SEND_Q] = F_send_q, [MEASURE_RX] = F_rx_rate,
	[MEASURE_TX] = F_tx_rate,    [MEASURE_CWND] = F_cwnd,	  [MEASURE_RTT] = F_rtt,
};

static void extend(struct series *series, const struct tracked *entry)
{
	for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
		struct value value = field_get(measure_fields[measure], &entry->row);

		trend_add(&series->trends[measure], value.present ? (double)value.u : -1);
	}
}

static void drop(struct series_pool *pool, size_t position)
{
	struct series *series = pool->all.items[position];
	struct series *last = pool->all.items[--pool->all.len];

	pool->all.items[position] = last;
	map_set(&pool->positions, last->key, (uint32_t)position);
	map_remove(&pool->positions, series->key);
	free(series);
}

void series_advance(struct series_pool *pool, const struct tracker *tracker)
{
	pool->sample++;
	for (size_t i = pool->all.len; i--;) {
		struct series *series = pool->all.items[i];
		const struct tracked *entry = tracker_find(tracker, series->key);

		if (!entry || pool->sample - series->wanted_at > TREND_POINTS)
			drop(pool, i);
		else if (entry->sighting != SIGHTING_CLOSED)
			extend(series, entry);
	}
}

static struct series *find(const struct series_pool *pool, const struct tracked *entry)
{
	uint32_t position = map_get(&pool->positions, entry->key);

	return position == MAP_NONE ? NULL : pool->all.items[position];
}

static struct series *start(struct series_pool *pool, const struct tracked *entry)
{
	struct series *series = MEM_NEW(struct series);

	series->key = entry->key;
	extend(series, entry);
	map_set(&pool->positions, entry->key, (uint32_t)pool->all.len);
	*VEC_PUSH(&pool->all) = series;
	return series;
}

void series_note_movement(struct series_pool *pool, const struct tracked *entry)
{
	struct series *series = find(pool, entry);

	if (!series && pool->all.len < MOVERS_MAX)
		series = start(pool, entry);
	if (series)
		series->wanted_at = pool->sample;
}

static size_t longest_unseen(const struct series_pool *pool)
{
	size_t oldest = 0;

	for (size_t i = 1; i < pool->all.len; i++)
		if (pool->all.items[i]->showing < pool->all.items[oldest]->showing)
			oldest = i;
	return oldest;
}

const struct series *series_show(struct series_pool *pool, const struct tracked *entry)
{
	struct series *series = find(pool, entry);

	if (!series && pool->all.len == SERIES_MAX)
		drop(pool, longest_unseen(pool));
	if (!series)
		series = start(pool, entry);
	series->wanted_at = pool->sample;
	series->showing = ++pool->showings;
	return series;
}

void series_free(struct series_pool *pool)
{
	for (size_t i = 0; i < pool->all.len; i++)
		free(pool->all.items[i]);
	free(pool->all.items);
	map_free(&pool->positions);
	*pool = (struct series_pool){ 0 };
}
