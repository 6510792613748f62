/* One pass over the sockets, from source to sink. */
#include "app/sampler.h"
#include "name_questions.h"

/* Rows wait for their owners up to this size; past it, finding every owner costs no more. */
enum {
	HOLD_LIMIT = 1 << 20
};

struct listing {
	struct session *session;
	struct sink *sink;
	uint32_t pending; /* the lookups that rows must wait for: enum need */
	struct batch_store held;
	VEC(uint32_t) inodes;
	struct name_questions names;
};

/* -q stops at its first row, which must therefore be beyond doubt. */
static bool passes_filter(struct session *session, const struct row *row)
{
	bool in_doubt = doubts_weigh_row(session, row);
	bool matches = filter_matches(session->query.filter, row);

	session->doubts.sure_match |= matches && !in_doubt;
	return matches && !(in_doubt && session->options->quiet);
}

static int pass_on(void *context, const struct batch *batch, struct error *err)
{
	struct listing *listing = context;
	const struct query *query = &listing->session->query;
	struct row row = { .host = listing->session->host };

	BATCH_FOR_EACH(msg, batch) {
		int result = row_decode(&row, batch, msg, err);

		if (!result && selection_has(&query->selection, &row.sock) &&
		    (!query->filter || passes_filter(listing->session, &row)))
			result = listing->sink->add(listing->sink, &row, err);
		if (result)
			return result;
	}
	return 0;
}

static bool are_owned(struct host *host, const struct owner_search *search)
{
	for (size_t i = 0; i < search->count; i++)
		if (!host->holders(host, search->inodes[i]).count)
			return false;
	return true;
}

static int release_held(struct listing *listing, bool dump_ended, struct error *err)
{
	struct host *host = listing->session->host;
	struct owner_search search = {
		.inodes = dump_ended ? listing->inodes.items : NULL,
		.count = dump_ended ? listing->inodes.len : 0,
		.threads = listing->pending & NEED_THREADS,
	};
	int result = 0;

	if (listing->pending & NEED_OWNERS && host->find_owners && (search.count || !dump_ended))
		result = host->find_owners(host, &search, err);
	listing->session->all_owned =
		dump_ended && listing->pending & NEED_OWNERS && are_owned(host, &search);
	name_questions_settle(&listing->names, host);
	listing->pending = 0;
	return result ? result : batch_store_emit(&listing->held, pass_on, listing, err);
}

static int take_batch(void *context, const struct batch *batch, struct error *err)
{
	struct listing *listing = context;
	const struct query *query = &listing->session->query;
	struct row row = { .host = listing->session->host };

	/* A recording also yields the events that came before its sample. */
	if (batch->origin != ORIGIN_DUMP && batch->origin != ORIGIN_PROC)
		return 0;
	if (!listing->pending)
		return pass_on(listing, batch, err);
	BATCH_FOR_EACH(msg, batch) {
		struct batch one = batch_of_message(batch, msg);
		int result = row_decode(&row, batch, msg, err);

		if (result)
			return result;
		if (!selection_has(&query->selection, &row.sock) ||
		    !filter_may_match(query->filter, &row))
			continue;
		batch_store_add(&listing->held, &one);
		if (row.sock.inode)
			*VEC_PUSH(&listing->inodes) = row.sock.inode;
		if (listing->pending & NEED_HOSTNAMES)
			name_questions_add(&listing->names, &row.sock);
	}
	/* Names have one deadline between them, so all rows wait for those. */
	if (listing->held.bytes.len > HOLD_LIMIT && !(listing->pending & NEED_HOSTNAMES))
		return release_held(listing, false, err);
	return 0;
}

static int list_directly(struct session *session, struct sink *sink, int64_t *time,
			 struct error *err)
{
	const struct request *request = &session->plan.request;
	struct source *source = session->source;
	struct listing listing = {
		.session = session,
		.sink = sink,
		.pending = request->needs & (NEED_OWNERS | NEED_THREADS | NEED_HOSTNAMES),
	};
	struct moment now = clock_now();
	int result = source->advance ? source->advance(source, &now, err) : 1;

	*time = now.wall;
	if (result <= 0)
		return result;
	if (session->host->refresh)
		session->host->refresh(session->host);
	result = source->dump(source, request, take_batch, &listing, err);
	if (!result && listing.pending)
		result = release_held(&listing, true, err);
	doubts_tell(session);
	batch_store_free(&listing.held);
	free(listing.inodes.items);
	name_questions_free(&listing.names);
	return MIN(result, 0);
}

static int list_tracked(struct session *session, struct sink *sink, int64_t *time,
			struct error *err)
{
	struct sampler_limits limits = { .samples = 1 };
	struct sampler sampler;

	if (session->plan.request.needs & NEED_PAST)
		limits.samples = session->source->advance ? 0 : 2;
	sampler_init(&sampler, session);

	int result = sampler_run(&sampler, limits, NULL, NULL, err);

	*time = sampler.tracker.time.wall;
	doubts_weigh_sample(session, &sampler.tracker);
	if (!result)
		result = sampler_emit(&sampler, sink, err);
	sampler_free(&sampler);
	return result;
}

int session_list(struct session *session, struct sink *sink, int64_t *time, struct error *err)
{
	if (session->plan.request.needs & (NEED_PAST | NEED_PEERS | NEED_VERDICT))
		return list_tracked(session, sink, time, err);
	return list_directly(session, sink, time, err);
}
