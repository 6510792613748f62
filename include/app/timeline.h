/*
 * The samples that a run can go back to: a live run's history, of bounded size, or the recording
 * that it replays.
 */
#pragma once

#include "app/sampler.h"
#include "record/mark.h"

struct timeline;

/*
 * Call it after sampler_init() and before the first sample. In a live run it hooks into the
 * sampler, whose host it replaces, and with --record it creates the file. In a replay it leaves the
 * sampler alone: use timeline_show() instead of sampler_take().
 */
int timeline_open(struct timeline **timeline, struct session *session, struct sampler *sampler,
		  struct error *err);
/* Takes NULL. Afterwards its samplers can only be freed. */
void timeline_close(struct timeline *timeline);

/*
 * Live, after every sampler_take(): keeps the sample, and writes it to the --record file. If that
 * fails, the error comes once, the file is closed and the history goes on. Calls the breather,
 * which must not call timeline_show().
 */
int timeline_add(struct timeline *timeline, struct error *err);

/* A descriptor to poll while a recording arrives through a pipe; else -1, also after its end. */
int timeline_fd(const struct timeline *timeline);
/* When that is readable: takes in what has come, without blocking. The extent may grow. */
int timeline_receive(struct timeline *timeline, struct error *err);

struct extent timeline_extent(struct timeline *timeline);
/* The last sample taken at or before a monotonic time, or else the first. Number 0 if none. */
struct mark timeline_at_time(struct timeline *timeline, int64_t mono);
/* The same by number, as for the time at which the next sample is due. */
struct mark timeline_at_number(struct timeline *timeline, uint64_t number);
/* A time as --at takes it. */
int timeline_parse_time(struct timeline *timeline, const char *text, struct mark *mark,
			struct error *err);
/* Where a replay opens: the sample of --at, or else the first. */
struct mark timeline_start(struct timeline *timeline);

/*
 * Makes `sampler` hold the sample of that number, or the nearest, with rates and verdicts. It comes
 * from sampler_init(), is not the live one, and gets a source and a host of its own, which last as
 * long as the timeline. The sample after the one it holds costs one step. Any other, or the same
 * again (as after a change of filter), clears its tracker and replays the few before.
 * Returns 1 and sets *shown, 0 if there is no sample, or -errno.
 */
int timeline_show(struct timeline *timeline, struct sampler *sampler, uint64_t number,
		  struct mark *shown, struct error *err);
/*
 * From now on this sampler is spared the connections that are idle in the sample of that number,
 * but for the sockets whose keys are in `keep`; or none, if that is NULL or few are idle.
 * Returns 1 if any are, 0 or -errno. Clear its tracker next.
 */
int timeline_abridge(struct timeline *timeline, const struct sampler *sampler, uint64_t number,
		     const struct map *keep, struct error *err);
/* How many selected sockets the sampler has been spared, in the sample that it holds. */
uint32_t timeline_left_out(const struct timeline *timeline, const struct sampler *sampler);
/* Frees what timeline_show() keeps for this sampler, whose tracker must have been cleared. */
void timeline_release(struct timeline *timeline, const struct sampler *sampler);

/* Writes all that is held as a new recording. -EEXIST if the path is taken. */
int timeline_save(struct timeline *timeline, const char *path, struct error *err);
