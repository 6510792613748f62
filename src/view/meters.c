#include "meters.h"

#include <stdio.h>

/* Sets the latest point of a meter. One that has never moved does not exist. */
static void set_meter(struct scene *scene, const char *label, enum type type,
		      const struct counter_rate *counter, double rate)
{
	struct meter *meter = scene->meters;
	const struct meter *end = scene->meters + scene->meter_count;

	while (meter < end && strncmp(meter->label, label, sizeof(meter->label) - 1) != 0)
		meter++;
	if (meter == scene->meters + METERS_MAX || (meter == end && rate <= 0))
		return;
	if (meter == end) {
		*meter = (struct meter){ .type = type,
					 .trouble = counter && counter->trouble,
					 .of_netns = counter };
		snprintf(meter->label, sizeof(meter->label), "%s", label);
		scene->meter_count++;
	} else {
		meter->trend.count--;
	}
	trend_add(&meter->trend, rate);
}

static void follow_traffic(struct scene *scene)
{
	double received = 0;
	double sent = 0;

	series_advance(&scene->series, scene->tracker);
	TRACKER_FOR_EACH(entry, scene->tracker) {
		if (entry->sighting != SIGHTING_SEEN || !entry_has_moved(entry))
			continue;
		series_note_movement(&scene->series, entry);
		/* MPTCP's bytes are already counted on its subflows. */
		if (entry->selected && entry->row.sock.table == TABLE_TCP) {
			received += (double)field_get(F_rx_rate, &entry->row).u;
			sent += (double)field_get(F_tx_rate, &entry->row).u;
		}
	}
	set_meter(scene, "in", TYPE_BYTE_RATE, NULL, received);
	set_meter(scene, "out", TYPE_BYTE_RATE, NULL, sent);
}

void meters_update(struct scene *scene, const struct conclusions *conclusions)
{
	const struct tracker *tracker = scene->tracker;

	for (size_t i = 0; i < scene->meter_count; i++)
		trend_add(&scene->meters[i].trend, 0);
	follow_traffic(scene);
	if (tracker->elapsed > 0)
		set_meter(scene, "short-lived", TYPE_EVENT_RATE, NULL,
			  (double)short_lived_count(tracker) * USEC_PER_SEC /
				  (double)tracker->elapsed);
	for (size_t i = 0; i < conclusions->counter_count; i++) {
		const struct counter_rate *counter = &conclusions->counters[i];

		if (!counter->netns)
			set_meter(scene, counter->label, TYPE_EVENT_RATE, counter, counter->rate);
	}
}
