#include "recorder.h"

#include "replay.h"

int recorder_open(struct recorder *recorder, struct session *session, struct sampler *sampler,
		  struct error *err)
{
	const struct options *options = session->options;

	*recorder = (struct recorder){
		.session = session,
		.preamble = preamble_new(sampler ? CONTENT_SAMPLES : CONTENT_TRACE),
		.chain_bytes = HISTORY_BYTES / 4,
	};
	recorder->encoder =
		encoder_new(&recorder->preamble, session->host, options->show.secrets, err);
	if (!recorder->encoder)
		return -ENOENT;
	if (sampler) {
		sampler->host = encoder_host(recorder->encoder);
		encoder_follow(recorder->encoder, &sampler->tracker);
	}
	if (!options->record)
		return 0;
	/* A replay may be asked for what -e and --tos show. */
	session->plan.request.needs |= NEED_UID | NEED_DETAILS | NEED_TOS;

	int result = replay_check_output(session, options->record, err);

	if (!result)
		result = spool_open(&recorder->spool, options->record, &recorder->preamble,
				    options->max_size, options->force, err);
	recorder->spooling = !result;
	if (!result)
		recorder->chain_bytes =
			MIN(recorder->chain_bytes, spool_chain_bytes(&recorder->spool));
	return result;
}

static int stop_spooling(struct recorder *recorder, struct error *err)
{
	bool was_spooling = recorder->spooling;

	recorder->spooling = false;
	return was_spooling ? spool_close(&recorder->spool, err) : 0;
}

int recorder_close(struct recorder *recorder, struct error *err)
{
	if (recorder->encoder)
		encoder_free(recorder->encoder);
	return stop_spooling(recorder, err);
}

int recorder_take(struct recorder *recorder, const struct sampler *sampler, struct moment time,
		  struct error *err)
{
	const struct session *session = recorder->session;
	const struct query *query = sampler ? sampler->query : &session->query;
	struct encoding encoding = {
		.time = time,
		.about = { .interval = sampler ? sampler->interval : 0,
			   .protos = query->selection.protos,
			   .states = query->selection.states,
			   .lost = session->source->lost,
			   .skipped = session->source->skipped,
			   .trace_kinds = session->options->trace_kinds,
			   .all_netns = session->options->all_netns,
			   .filtered = query->filter,
			   .closes_shed = sampler && sampler->closes_shed },
		.chain_bytes = recorder->chain_bytes,
		.breather = sampler ? &sampler->breather : NULL,
	};
	struct error ignored;
	int result = encoder_finish(recorder->encoder, &encoding, &recorder->frame, err);

	if (!result && recorder->spooling)
		result = spool_write(&recorder->spool, recorder->frame, err);
	if (result)
		stop_spooling(recorder, &ignored);
	return result;
}
