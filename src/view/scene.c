#include "view/scene.h"

#include <stdio.h>

#include "model/tcp_info.h"

static const char *keep(struct scene *scene, const char *text)
{
	return arena_dup(&scene->memory, text, strlen(text));
}

/* One at fault if there is any, and the same one from sample to sample. */
static uint64_t lead_of(const struct finding *finding)
{
	uint64_t lead = UINT64_MAX;
	bool at_fault = false;

	for (size_t i = 0; i < finding->member_count; i++) {
		bool blamed = finding->members[i].at_fault;

		if (blamed > at_fault || (blamed == at_fault && finding->members[i].key < lead)) {
			lead = finding->members[i].key;
			at_fault = blamed;
		}
	}
	return lead;
}

static void copy_finding(struct scene *scene, const struct finding *finding)
{
	uint64_t *members = arena_alloc(&scene->memory, (finding->member_count + 1) * 8);
	uint32_t position = (uint32_t)scene->problems.len;
	AUTO_BUF evidence = { 0 };

	for (size_t i = 0; i < finding->member_count; i++) {
		members[i] = finding->members[i].key;
		map_add(&scene->memberships, members[i],
			position << 1 | finding->members[i].at_fault);
	}
	finding_put_evidence(&evidence, finding, false);
	*VEC_PUSH(&scene->problems) = (struct problem){
		.finding = {
			.id = finding->id,
			.verdict = finding->verdict,
			.certain = finding->certain,
			.since_is_bound = finding->since_is_bound,
			.since = finding->since,
			.count = finding->count,
			.process = keep(scene, finding->process),
			.subject = keep(scene, finding->subject),
			.phrase = keep(scene, finding->phrase),
			.summary = keep(scene, finding->summary),
			.next = keep(scene, finding->next),
			.command = keep(scene, finding->command),
		},
		.evidence = keep(scene, buf_cstr(&evidence)),
		.members = members,
		.member_count = finding->member_count,
		.lead = lead_of(finding),
	};
}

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

bool entry_has_moved(const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;
	const struct vitals *before = &entry->past.vitals;
	struct str info = sock_part(sock, PART_TCP_INFO);

	if (sock->recv_q || (sock->send_q && sock->state != STATE_LISTEN))
		return true;
	if (!(before->has & VITALS_BYTES))
		return false;
	if (info.len < TCP_STATS_END(bytes_received))
		return sock_has_part(sock, PART_MPTCP_INFO);
	return load_u64(info.ptr + offsetof(struct tcp_stats, bytes_acked)) !=
		       before->bytes_acked ||
	       load_u64(info.ptr + offsetof(struct tcp_stats, bytes_received)) !=
		       before->bytes_received;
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

static uint64_t hash_end(const struct sock *sock, enum end end)
{
	struct str address = address_unmapped(sock_address(sock, end));

	return hash_bytes(end == END_LOCAL ? sock->sport : sock->dport, address.ptr, address.len);
}

static bool was_short_lived(const struct tracker *tracker, const struct tracked *entry)
{
	return entry->short_lived && entry->first_sample == tracker->sample &&
	       entry->row.sock.table == TABLE_TCP;
}

/* A connection within this host closes twice, and counts once. */
static uint32_t count_short_lived(const struct tracker *tracker)
{
	struct map connections = { 0 };
	struct map peer_ports = { 0 };
	uint32_t count = 0;

	if (!tracker->short_lived)
		return 0;
	TRACKER_FOR_EACH(entry, tracker) {
		const struct sock *sock = &entry->row.sock;

		if (!was_short_lived(tracker, entry) || !sock->dport)
			continue;
		map_add(&peer_ports, sock->dport, 0);
		count += map_add(&connections, hash_end(sock, END_LOCAL) + hash_end(sock, END_PEER),
				 0) == MAP_NONE;
	}
	/* An end that aborts forgets its peer's port, so its own must do to find the other. */
	TRACKER_FOR_EACH(entry, tracker) {
		if (was_short_lived(tracker, entry) && !entry->row.sock.dport)
			count += map_get(&peer_ports, entry->row.sock.sport) == MAP_NONE;
	}
	map_free(&connections);
	map_free(&peer_ports);
	return count;
}

static void update_meters(struct scene *scene, const struct conclusions *conclusions)
{
	const struct tracker *tracker = scene->tracker;

	for (size_t i = 0; i < scene->meter_count; i++)
		trend_add(&scene->meters[i].trend, 0);
	follow_traffic(scene);
	if (tracker->elapsed > 0)
		set_meter(scene, "short-lived", TYPE_EVENT_RATE, NULL,
			  (double)count_short_lived(tracker) * USEC_PER_SEC /
				  (double)tracker->elapsed);
	for (size_t i = 0; i < conclusions->counter_count; i++) {
		const struct counter_rate *counter = &conclusions->counters[i];

		if (!counter->netns)
			set_meter(scene, counter->label, TYPE_EVENT_RATE, counter, counter->rate);
	}
}

void scene_update(struct scene *scene, const struct conclusions *conclusions)
{
	scene->settled = true;
	scene->version++;
	scene->time = scene->tracker->time.wall;
	scene->problems.len = 0;
	map_clear(&scene->memberships);
	arena_free(&scene->memory);
	for (size_t i = 0; i < conclusions->finding_count; i++)
		copy_finding(scene, conclusions->findings[i]);
	update_meters(scene, conclusions);
}

void scene_clear(struct scene *scene)
{
	free(scene->problems.items);
	series_free(&scene->series);
	map_free(&scene->memberships);
	arena_free(&scene->memory);
	memset(&scene->problems, 0, sizeof(scene->problems));
	scene->meter_count = 0;
	scene->settled = false;
	scene->version++;
}

struct row scene_prompt_row(const struct scene *scene, const struct row *row)
{
	struct row prompt = *row;

	if (scene->prompt_host)
		prompt.host = scene->prompt_host;
	return prompt;
}

const struct problem *scene_problem_of(const struct scene *scene, uint64_t key, bool *at_fault)
{
	uint32_t membership = map_get(&scene->memberships, key);

	if (at_fault)
		*at_fault = membership != MAP_NONE && membership & 1;
	return membership == MAP_NONE ? NULL : &scene->problems.items[membership >> 1];
}
