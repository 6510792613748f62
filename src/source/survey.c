#include "survey.h"

#include "inet.h"
#include "survey_program.h"

enum {
	/* Fewer would take minutes to earn the 30 ms that loading the program costs. */
	SOCKETS_MIN = 2000,
	/* A lookup costs as much as the digests of six sockets save. */
	SOCKETS_PER_LOOKUP = 6,
	/* Passing another namespace's socket costs a little more than it does in a dump. */
	STRANGERS_PER_SOCKET = 4,
	/* In dumps. The rest doubles while surveys keep failing. */
	REST_MIN = 8,
	REST_MAX = 512,
};

struct survey {
	struct survey_program *program;
	bool unavailable;
	size_t sockets;	    /* that the last dump's survey saw; 0 if it had none */
	bool overran;	    /* and too many of them had changed */
	unsigned rest;	    /* plain dumps before the next try */
	unsigned next_rest; /* after the next failure */
};

struct survey *survey_new(void)
{
	struct survey *survey = MEM_NEW(struct survey);

	/* A first dump has nothing to compare with, and may be the only one. */
	*survey = (struct survey){ .rest = 1, .next_rest = REST_MIN };
	return survey;
}

void survey_free(struct survey *survey)
{
	survey_program_free(survey->program);
	free(survey);
}

/* The program sees every connection, in the table's own order. */
static bool suits(const struct request *request)
{
	const struct selection *selection = &request->selection;

	return request->recall && request->needs & NEED_INFO && !request->ordered &&
	       !request->bytecode.len && !request->bpf_storage && selection->ipv4 &&
	       selection->ipv6 && (selection->states | BIT(STATE_BOUND_INACTIVE)) == STATES_ALL;
}

static bool is_due(struct survey *survey, const struct request *request)
{
	if (survey->unavailable || !suits(request))
		return false;
	if (survey->rest) {
		survey->rest--;
		return false;
	}
	if ((survey->sockets ? survey->sockets : tcp_estimate_count(STATES_ALL)) < SOCKETS_MIN) {
		survey->rest = REST_MIN;
		return false;
	}
	if (!survey->program)
		survey->program = survey_program_load();
	survey->unavailable = !survey->program;
	return survey->program;
}

struct round {
	const struct dump *dump;
	struct glimpse glimpse;
	uint32_t jiffies_per_sec;
	size_t lookups_left;
	size_t sockets, strangers;
};

static int take_answer(void *context, const struct batch *batch, struct error *err)
{
	struct round *round = context;
	struct batch dated = *batch;

	/* One time for a whole run of the program keeps recordings small. */
	dated.time = round->glimpse.time;
	return round->dump->emit(round->dump->context, &dated, err);
}

/* Their last words are enough, and alike for IPv4 and its mapped form. */
static bool may_have_same_addresses(const struct survey_mark *a, const struct survey_mark *b)
{
	size_t in_a = a->ipv6 ? 3 : 0, in_b = b->ipv6 ? 3 : 0;

	return a->id.idiag_src[in_a] == b->id.idiag_src[in_b] &&
	       a->id.idiag_dst[in_a] == b->id.idiag_dst[in_b];
}

/* Whether a lookup would stop at a twin before it. Twins share a chain, and so a run. */
static bool is_shadowed(const struct survey_mark *marks, const struct survey_mark *mark)
{
	for (const struct survey_mark *twin = marks; twin < mark; twin++)
		if (twin->id.idiag_sport == mark->id.idiag_sport &&
		    twin->id.idiag_dport == mark->id.idiag_dport &&
		    may_have_same_addresses(twin, mark) &&
		    (!twin->id.idiag_if || twin->id.idiag_if == mark->id.idiag_if))
			return true;
	return false;
}

static int take_mark(struct round *round, const struct survey_mark *marks, size_t at,
		     struct error *err)
{
	const struct survey_mark *mark = &marks[at];
	const struct dump *dump = round->dump;
	const struct recall *recall = dump->request->recall;
	struct glimpse *glimpse = &round->glimpse;

	glimpse->key = sock_key_of_cookie(sock_cookie_of(mark->id.idiag_cookie), dump->label.netns);
	/* A message that has other attributes is another message. */
	glimpse->digest = mark->digest == SURVEY_UNSTEADY ? 0 : mark->digest + dump->request->needs;
	glimpse->clock = (uint32_t)(mark->clock * UINT64_C(1000) / round->jiffies_per_sec);
	if (recall->offer(recall->context, glimpse) || !glimpse->may_stand)
		return 0;
	if (!round->lookups_left-- || is_shadowed(marks, mark)) {
		glimpse->may_stand = false;
		return 0;
	}

	AUTO_BUF out = { 0 };
	const struct nlmsghdr *request =
		inet_lookup_request(&out, dump, mark->ipv6 ? AF_INET6 : AF_INET, mark->id);

	int result = diag_converse(dump->diag, request, &dump->label, take_answer, round, err);

	return result == -ENOENT ? 0 : result;
}

static int take_marks(struct survey *survey, struct round *round, struct error *err)
{
	struct survey_progress progress = { .outcome = SURVEY_MORE };
	int result = 0;

	while (!result && progress.outcome == SURVEY_MORE) {
		const struct survey_mark *marks = survey_program_run(survey->program, &progress);

		round->glimpse.time = clock_now();
		round->sockets += progress.marks;
		round->strangers += progress.strangers;
		for (size_t i = 0; i < progress.marks && !result; i++)
			result = take_mark(round, marks, i, err);
	}
	round->glimpse.may_stand &= progress.outcome == SURVEY_DONE;
	return result;
}

static int dump_unconnected(const struct dump *dump, struct error *err)
{
	int result = inet_walk(dump, &(struct walk){ AF_UNSPEC, BIT(STATE_LISTEN) }, err);

	if (result || !(dump->request->selection.states & BIT(STATE_BOUND_INACTIVE)))
		return result;
	return bound_walk_finish(bound_walk_start(dump, AF_UNSPEC), 0, err);
}

/*
 * One overrun may be a burst, such as a broadcast. The first survey is always followed by a dump.
 */
static void take_stock(struct survey *survey, const struct round *round)
{
	bool overran = survey->sockets && !round->glimpse.may_stand;

	if ((overran && survey->overran) ||
	    round->strangers > STRANGERS_PER_SOCKET * round->sockets) {
		survey->rest = survey->next_rest;
		survey->next_rest = MIN(2 * survey->next_rest, REST_MAX);
	} else if (round->glimpse.may_stand) {
		survey->next_rest = REST_MIN;
	}
	survey->overran = overran;
	survey->sockets = round->sockets;
}

/* The coarse clock moves by one jiffy at a time. */
static uint32_t jiffies_per_sec(void)
{
	struct timespec jiffy = { .tv_nsec = 1 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &jiffy);
	return (uint32_t)((1000 * USEC_PER_SEC + jiffy.tv_nsec / 2) / jiffy.tv_nsec);
}

int survey_dump(struct survey *survey, const struct dump *dump, struct error *err)
{
	if (!is_due(survey, dump->request)) {
		survey->sockets = 0;
		return inet_dump(dump, err);
	}

	struct round round = {
		.dump = dump,
		.glimpse.may_stand = survey->sockets,
		.jiffies_per_sec = jiffies_per_sec(),
		.lookups_left = survey->sockets / SOCKETS_PER_LOOKUP,
	};
	int result = round.glimpse.may_stand ? dump_unconnected(dump, err) : 0;

	if (!result)
		result = take_marks(survey, &round, err);
	take_stock(survey, &round);
	return result || round.glimpse.may_stand ? result : inet_dump(dump, err);
}
