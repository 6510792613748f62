#include "diagnose/chronicle.h"

const enum field_id member_fields[] = {
	F_proto,      F_state,	F_src,	  F_sport,   F_dst, F_dport, F_path,  F_inode,
	F_peer_inode, F_recv_q, F_send_q, F_process, F_pid, F_fd,    F_netns,
};
const size_t member_field_count = ARRAY_LEN(member_fields);

static const char *copy_text(struct arena *memory, const char *text)
{
	return arena_dup(memory, text, strlen(text));
}

static struct value copy_value(struct arena *memory, enum type type, struct value value)
{
	if (value.present && type_is_text(type))
		value.text.ptr = arena_dup(memory, value.text.ptr, value.text.len);
	return value;
}

static const struct row *copy_row(struct arena *memory, const struct row *row)
{
	struct cell *cells = arena_alloc(memory, member_field_count * sizeof(*cells));
	struct row *copy = arena_alloc(memory, sizeof(*copy));

	*copy = (struct row){ .time = row->time, .cells = cells, .verdict = row->verdict };
	for (size_t i = 0; i < member_field_count; i++) {
		enum field_id id = member_fields[i];
		struct value value = field_get(id, row);

		if (value.present)
			cells[copy->cell_count++] =
				(struct cell){ id, copy_value(memory, fields[id]->type, value) };
	}
	return copy;
}

static void copy_finding(struct episode *episode, const struct finding *from)
{
	struct arena *memory = &episode->memory;
	struct finding *to = &episode->finding;
	const char **texts[] = { &to->process, &to->subject, &to->phrase,
				 &to->summary, &to->next,    &to->command };

	arena_free(memory);
	*to = *from;
	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		*texts[i] = copy_text(memory, *texts[i]);
	for (size_t i = 0; i < to->evidence_count; i++)
		to->evidence[i].value =
			copy_value(memory, to->evidence[i].type, to->evidence[i].value);
	to->member_count = MIN(from->member_count, MEMBERS_SHOWN);

	struct member *members = arena_alloc(memory, to->member_count * sizeof(*members));

	for (size_t i = 0; i < to->member_count; i++) {
		members[i] = from->members[i];
		members[i].row = copy_row(memory, from->members[i].row);
	}
	to->members = members;
}

static void add_finding(struct chronicle *chronicle, const struct finding *finding)
{
	uint32_t at = map_add(&chronicle->open, finding->id, (uint32_t)chronicle->episodes.len);
	struct episode *episode;

	if (at == MAP_NONE)
		*(episode = VEC_PUSH(&chronicle->episodes)) = (struct episode){ 0 };
	else
		episode = &chronicle->episodes.items[at];
	/* A finding that is merely held keeps its words, but its sockets have moved on. */
	if (at == MAP_NONE ||
	    (finding->count >= episode->finding.count && finding->until > episode->finding.until))
		copy_finding(episode, finding);
	episode->finding.until = finding->until;
}

/* A stall that other sockets still show stays. */
static bool proved_a_pause(const struct finding *stall, const struct conclusions *conclusions)
{
	bool explained = false;

	if (!verdict_is_reader_stall(stall->verdict) || stall->until - stall->since > PAUSE_MAX)
		return false;
	for (size_t i = 0; i < conclusions->finding_count; i++) {
		const struct finding *finding = conclusions->findings[i];

		if (finding->id == stall->id)
			return false;
		explained |= finding->explains_stalls && finding_has_member(finding, stall->key);
	}
	return explained;
}

static void withdraw(struct chronicle *chronicle, size_t at)
{
	struct episode *episodes = chronicle->episodes.items;

	map_remove(&chronicle->open, episodes[at].finding.id);
	arena_free(&episodes[at].memory);
	for (chronicle->episodes.len--; at < chronicle->episodes.len; at++) {
		episodes[at] = episodes[at + 1];
		if (!episodes[at].ended)
			map_set(&chronicle->open, episodes[at].finding.id, (uint32_t)at);
	}
}

/* They are short, so they began lately. */
static void withdraw_pauses(struct chronicle *chronicle, const struct conclusions *conclusions)
{
	for (size_t at = chronicle->episodes.len; at-- > 0;) {
		const struct episode *episode = &chronicle->episodes.items[at];

		if (conclusions->time - episode->finding.until > 2 * PAUSE_MAX)
			return;
		if (!episode->ended && proved_a_pause(&episode->finding, conclusions))
			withdraw(chronicle, at);
	}
}

void chronicle_add(struct chronicle *chronicle, const struct conclusions *conclusions)
{
	for (size_t i = 0; i < conclusions->finding_count; i++)
		add_finding(chronicle, conclusions->findings[i]);
	withdraw_pauses(chronicle, conclusions);
	for (size_t i = 0; i < conclusions->event_count; i++) {
		const struct finding_event *event = &conclusions->events[i];
		uint32_t at = map_get(&chronicle->open, event->finding->id);

		if (event->turn != TURN_ENDED || at == MAP_NONE)
			continue;
		chronicle->episodes.items[at].ended = true;
		map_remove(&chronicle->open, event->finding->id);
	}
}

void chronicle_free(struct chronicle *chronicle)
{
	for (size_t i = 0; i < chronicle->episodes.len; i++)
		arena_free(&chronicle->episodes.items[i].memory);
	free(chronicle->episodes.items);
	map_free(&chronicle->open);
	*chronicle = (struct chronicle){ 0 };
}
