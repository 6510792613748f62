/* Sinks that stop early. */
#include "query/sinks.h"

struct limit {
	struct sink sink;
	struct sink *next;
	uint64_t top, taken;
	bool renewed;
};

static int limit_add(struct sink *sink, const struct row *row, struct error *err)
{
	struct limit *limit = CONTAINER_OF(sink, struct limit, sink);

	if (limit->taken == limit->top)
		return 1;

	int result = limit->next->add(limit->next, row, err);

	limit->taken++;
	return result ? result : limit->taken == limit->top;
}

static int limit_flush(struct sink *sink, int64_t time, struct error *err)
{
	struct limit *limit = CONTAINER_OF(sink, struct limit, sink);

	if (limit->renewed)
		limit->taken = 0;
	return limit->next->flush(limit->next, time, err);
}

static void limit_free(struct sink *sink)
{
	struct limit *limit = CONTAINER_OF(sink, struct limit, sink);

	limit->next->free(limit->next);
	free(limit);
}

struct sink *limit_new(uint64_t top, bool renewed, struct sink *next)
{
	struct limit *limit = MEM_NEW(struct limit);

	*limit = (struct limit){
		.sink = { limit_add, limit_flush, limit_free },
		.next = next,
		.top = top,
		.renewed = renewed,
	};
	return &limit->sink;
}

struct quiet {
	struct sink sink;
	bool *matched;
};

static int quiet_add(struct sink *sink, const struct row *row, struct error *err)
{
	*CONTAINER_OF(sink, struct quiet, sink)->matched = true;
	return 1;
}

static int quiet_flush(struct sink *sink, int64_t time, struct error *err)
{
	return 0;
}

static void quiet_free(struct sink *sink)
{
	free(CONTAINER_OF(sink, struct quiet, sink));
}

struct sink *quiet_new(bool *matched)
{
	struct quiet *quiet = MEM_NEW(struct quiet);

	*quiet = (struct quiet){ { quiet_add, quiet_flush, quiet_free }, matched };
	return &quiet->sink;
}
