#include "payload.h"

#include "delta.h"

void payload_begin(struct payload *payload, struct moment time, const struct about *about)
{
	struct buf *out = &payload->sections[SECTION_ABOUT];

	for (size_t i = 0; i < SECTION_COUNT; i++)
		payload->sections[i].len = 0;
	payload->state = (struct payload_state){ .time = time };
	put_number(out, (uint64_t)about->interval);
	put_number(out, about->protos);
	put_number(out, about->states);
	put_number(out, about->lost);
	put_number(out, (about->closes_shed ? ABOUT_CLOSES_SHED : 0) |
				(about->all_netns ? ABOUT_ALL_NETNS : 0) |
				(about->filtered ? ABOUT_FILTERED : 0));
	put_number(out, about->trace_kinds);
	if (about->skipped)
		put_number(out, about->skipped);
}

static void end_run(struct payload *payload)
{
	struct payload_state *state = &payload->state;

	if (state->run_length)
		put_number(&payload->sections[SECTION_STEPS],
			   (uint64_t)state->run_length << STEP_BITS | state->run_step);
	state->run_length = 0;
}

static void put_step(struct payload *payload, enum step step, uint64_t operand)
{
	end_run(payload);
	put_number(&payload->sections[SECTION_STEPS], operand << STEP_BITS | step);
}

static void extend_run(struct payload *payload, enum step step)
{
	if (payload->state.run_step != step)
		end_run(payload);
	payload->state.run_step = step;
	payload->state.run_length++;
	payload->state.records++;
}

void payload_set_time(struct payload *payload, struct moment time)
{
	int64_t passed = time.mono - payload->state.time.mono;
	int64_t drift = time.wall - payload->state.time.wall - passed;

	if (passed)
		put_step(payload, STEP_TIME, zigzag(passed));
	if (drift)
		put_step(payload, STEP_WALL, zigzag(drift));
	payload->state.time = time;
}

void payload_set_missed(struct payload *payload, bool missed)
{
	if (missed != payload->state.missed)
		put_step(payload, STEP_MISSED, missed);
	payload->state.missed = missed;
}

void payload_set_tick(struct payload *payload, uint32_t tick)
{
	if (tick != payload->state.tick)
		put_step(payload, STEP_TICK, zigzag((int32_t)(tick - payload->state.tick)));
	payload->state.tick = tick;
}

static void take_position(struct payload *payload, uint32_t position)
{
	if (position != payload->state.cursor)
		put_step(payload, STEP_MOVE, zigzag((int64_t)position - payload->state.cursor));
	payload->state.cursor = position + 1;
}

void payload_add_idle(struct payload *payload, uint32_t position)
{
	take_position(payload, position);
	extend_run(payload, STEP_IDLE);
}

void payload_add_changed(struct payload *payload, uint32_t position, const char *delta, size_t len)
{
	take_position(payload, position);
	extend_run(payload, STEP_CHANGED);
	delta_scatter(&payload->sections[SECTION_CHANGES], delta, len);
}

/* Returns the latest new record that looks like this one, or NULL, and takes its place. */
static const struct nlmsghdr *put_shape(struct payload *payload, const struct sock *sock)
{
	const struct nlmsghdr *msg = sock->msg;
	struct buf *out = &payload->sections[SECTION_SHAPES];
	/* Clients differ from servers in much, and usually have the higher port. */
	uint32_t likeness = msg->nlmsg_len * 32 + sock->state * 2U + (sock->sport > sock->dport);
	struct model *slot = &payload->state.models[likeness % MODELS];
	struct model model = *slot;

	*slot = (struct model){ msg, payload->state.records };
	if (model.msg && model.msg->nlmsg_len == msg->nlmsg_len &&
	    model.msg->nlmsg_type == msg->nlmsg_type) {
		put_number(out, slot->record - model.record);
		return model.msg;
	}
	put_number(out, 0);
	put_number(out, msg->nlmsg_len);
	put_number(out, msg->nlmsg_type);
	return NULL;
}

void payload_add_new(struct payload *payload, const struct sock *sock, uint64_t age)
{
	struct payload_state *state = &payload->state;
	uint32_t kind = (uint32_t)sock->origin << 8 | sock->table;

	if (kind != state->kind)
		put_step(payload, STEP_KIND, kind);
	if (sock->netns != state->netns)
		put_step(payload, STEP_NETNS, sock->netns);
	state->kind = kind;
	state->netns = sock->netns;
	payload->scratch.len = 0;
	delta_put(&payload->scratch, put_shape(payload, sock), sock->msg);
	delta_scatter(&payload->sections[SECTION_ARRIVALS], payload->scratch.data,
		      sock->msg->nlmsg_len);
	put_number(&payload->sections[SECTION_AGES], age);
	extend_run(payload, STEP_NEW);
	state->memory += sock->msg->nlmsg_len;
}

void payload_put_owners(struct payload *payload, struct holders holders)
{
	struct payload_state *state = &payload->state;
	struct buf *out = &payload->sections[SECTION_OWNERS];

	put_number(out, state->records - 1 - state->owners_until);
	put_number(out, holders.count);
	for (size_t i = 0; i < holders.count; i++) {
		const struct holder *holder = &holders.items[i];

		put_number(out, holder->pid);
		put_number(out, holder->tid - holder->pid);
		put_text(out, str_of(holder->name));
		put_number(&payload->sections[SECTION_DESCRIPTORS], (uint32_t)holder->fd);
	}
	state->owners_until = state->records;
	state->memory += holders.count * HOLDER_COST;
}

struct pieces payload_end(struct payload *payload)
{
	struct pieces all = { payload->pieces };
	char *heading = buf_reserve(&payload->scratch, ARRAY_LEN(payload->pieces) * VARINT_MAX);
	size_t next = 0;

	end_run(payload);
	for (size_t i = 0; i < SECTION_COUNT; i++) {
		struct str content = buf_str(&payload->sections[i]);

		if (!content.len)
			continue;

		char *end = varint_write(varint_write(heading, i - next), content.len);

		payload->pieces[all.count++] = (struct str){ heading, (size_t)(end - heading) };
		payload->pieces[all.count++] = content;
		all.len += (size_t)(end - heading) + content.len;
		heading = end;
		next = i + 1;
	}
	return all;
}

void payload_free(struct payload *payload)
{
	for (size_t i = 0; i < SECTION_COUNT; i++)
		buf_free(&payload->sections[i]);
	buf_free(&payload->scratch);
}
