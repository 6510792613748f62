#include "view/scene.h"

#include "meters.h"
static const char *keep(struct scene *scene, const char *text)
{
	return arena_dup(&scene->memory, text, strlen(text));
}

/* One at fault if there is any, and the same one from sample to sample. */
static uint64_t lead_of(const struct finding *finding)
{
	uint64_t lead = finding->member_count ? UINT64_MAX : finding->key;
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
	/* The attempt that failed last stands for a lapsed finding. */
	if (!finding->member_count) {
		members[0] = finding->key;
		map_add(&scene->memberships, finding->key, position << 1);
	}
	finding_put_evidence(&evidence, finding, false);
	*VEC_PUSH(&scene->problems) = (struct problem){
		.finding = {
			.id = finding->id,
			.verdict = finding->verdict,
			.certain = finding->certain,
			.by_example = finding->by_example,
			.since_is_bound = finding->since_is_bound,
			.since = finding->since,
			.until = finding->until,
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
		.member_count = MAX(finding->member_count, 1),
		.lead = lead_of(finding),
		.recovering = verdict_severity(finding->verdict) == SEVERITY_STUCK &&
			      finding->member_count && finding->until < scene->time,
	};
}

/* With the lapsed ones in their places, or they would blink with every attempt. */
static void copy_findings(struct scene *scene, const struct conclusions *conclusions)
{
	size_t next = 0;

	for (size_t i = 0; i < conclusions->finding_count; i++) {
		while (next < conclusions->lapsed_count &&
		       finding_compare(conclusions->lapsed[next], conclusions->findings[i]) < 0)
			copy_finding(scene, conclusions->lapsed[next++]);
		copy_finding(scene, conclusions->findings[i]);
	}
	while (next < conclusions->lapsed_count)
		copy_finding(scene, conclusions->lapsed[next++]);
}

bool entry_has_moved(const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;

	return sock->recv_q || (sock->send_q && sock->state != STATE_LISTEN) ||
	       tracked_has_carried(entry);
}

void scene_update(struct scene *scene, const struct conclusions *conclusions)
{
	scene->settled = true;
	scene->version++;
	scene->time = scene->tracker->time.wall;
	scene->problems.len = 0;
	map_clear(&scene->memberships);
	arena_free(&scene->memory);
	copy_findings(scene, conclusions);
	meters_update(scene, conclusions);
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

const struct problem *scene_problem_of(const struct scene *scene, uint64_t key, bool *at_fault)
{
	uint32_t membership = map_get(&scene->memberships, key);

	if (at_fault)
		*at_fault = membership != MAP_NONE && membership & 1;
	return membership == MAP_NONE ? NULL : &scene->problems.items[membership >> 1];
}
