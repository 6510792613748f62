/*
 * One moment of a sampler, as the view needs it. Keys are answered while the next sample is being
 * taken, at the end of which the conclusions are replaced, so the scene keeps copies of them.
 */
#pragma once

#include "base/arena.h"
#include "diagnose/diagnose.h"
#include "view/series.h"

struct problem {
	struct finding finding; /* without members and evidence */
	const char *evidence;
	const uint64_t *members; /* their keys */
	size_t member_count;
	uint64_t lead;	 /* the member that stands for them all */
	bool recovering; /* a stall that the latest sample no longer shows; it is held a while */
};

/* A rate of the whole selection or namespace. */
struct meter {
	char label[32];
	enum type type;
	bool trouble;
	bool of_netns; /* a counter of sockq's own namespace */
	struct trend trend;
};

enum {
	METERS_MAX = 24
};

struct scene {
	const struct tracker *tracker;
	struct diagnosis *diagnosis;
	/* If set, a tracker that has run for longer, and knows better which socket came first. */
	const struct tracker *elder;

	bool settled; /* no sample is under way, so the diagnosis may be asked */
	uint32_t version;
	uint32_t left_out; /* idle connections that the tracker was spared: see view_reach() */
	int64_t time;	   /* wall clock; 0 before the first sample */
	VEC(struct problem) problems; /* worst first */
	struct meter meters[METERS_MAX];
	size_t meter_count;
	struct series_pool series;

	/* Private */
	struct map memberships;
	struct arena memory;
};

/* Before each sample. */
static inline void scene_unsettle(struct scene *scene)
{
	scene->settled = false;
}

/* After each sample. */
void scene_update(struct scene *scene, const struct conclusions *conclusions);
/* Forgets the past, as after a jump in time. This also frees all that the scene holds. */
void scene_clear(struct scene *scene);

/* NULL if the socket is in none. at_fault may be NULL. */
const struct problem *scene_problem_of(const struct scene *scene, uint64_t key, bool *at_fault);

/* A quick test: false for a socket with nothing queued and no traffic in the last interval. */
bool entry_has_moved(const struct tracked *entry);
