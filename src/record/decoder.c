#include "decoder.h"

#include "delta.h"
#include "model/clocks.h"

/* A record's time is at most this far from its sample's, so that sums of times cannot overflow. */
#define TIME_SPREAD_MAX (INT64_C(1) << 56)

enum {
	RECORDS_PER_BREATH = 4096
};

struct decoding {
	struct decoder *decoder;
	struct reader sections[SECTION_COUNT];
	struct moment sample_time;
	int64_t passed, drift;
	uint64_t cursor;
	uint32_t tick;
	struct record blank; /* what the steps so far say about the next record */
};

struct nlmsghdr *record_put(struct buf *out, const struct record *record)
{
	const struct nlmsghdr *from = record->has_changed ? record->msg : record->patch->base;
	size_t len = from->nlmsg_len;
	struct nlmsghdr *msg = memcpy(buf_reserve(out, NLMSG_ALIGN(len)), from, NLMSG_ALIGN(len));
	size_t attrs_at = MIN(NLMSG_LENGTH(sizeof(struct inet_diag_msg)), len);
	struct str attrs = { (const char *)msg + attrs_at, len - attrs_at };

	out->len += NLMSG_ALIGN(len);
	if (!record->has_changed)
		delta_patch(msg, (struct str){ record->patch->delta, record->patch->len });
	if (record->ticks)
		clocks_advance(msg, record->table, attr_find(attrs, INET_DIAG_INFO), record->ticks);
	return msg;
}

static bool spend(struct decoder *decoder, uint64_t bytes)
{
	decoder->spent += bytes;
	return decoder->spent <= CHAIN_MEMORY_MAX;
}

static bool split_sections(struct reader *sections, struct str payload)
{
	struct reader reader = reader_of(payload);

	for (size_t i = 0; i < SECTION_COUNT; i++)
		sections[i] = reader_of(str_of(""));
	for (uint64_t next = 0; reader_has_more(&reader) && !reader.overrun; next++) {
		uint64_t gap = read_number(&reader);
		struct str bytes = read_text(&reader);

		next += MIN(gap, SECTION_COUNT);
		if (next < SECTION_COUNT)
			sections[next] = reader_of(bytes);
	}
	return !reader.overrun;
}

static void read_about(struct about *about, struct reader *reader)
{
	uint64_t interval = read_number(reader);

	about->interval = (int64_t)MIN(interval, TIME_SPREAD_MAX);
	about->protos = (uint32_t)read_number(reader);
	about->states = (uint32_t)read_number(reader);
	about->lost = read_number(reader);

	uint64_t flags = read_number(reader);

	about->closes_shed = flags & ABOUT_CLOSES_SHED;
	about->all_netns = flags & ABOUT_ALL_NETNS;
	about->filtered = flags & ABOUT_FILTERED;
	about->trace_kinds = (uint32_t)read_number(reader);
	about->skipped = reader_has_more(reader) ? read_number(reader) : 0;
}

/* A record of the sample before can be taken once only, since its message is changed in place. */
static struct record *carry_over(struct decoding *decoding)
{
	struct decoder *decoder = decoding->decoder;

	if (decoding->cursor >= decoder->earlier.len)
		return NULL;

	struct record *earlier = &decoder->earlier.items[decoding->cursor++];

	if (!earlier->msg)
		return NULL;

	struct record *record = VEC_PUSH(&decoder->records);

	*record = *earlier;
	record->time = decoding->blank.time;
	record->missed = decoding->blank.missed;
	earlier->msg = NULL;
	return record;
}

static bool add_idle(struct decoding *decoding)
{
	struct record *record = carry_over(decoding);

	if (record)
		record->ticks += decoding->tick;
	return record;
}

static struct nlmsghdr *keep_message(struct decoder *decoder)
{
	return memcpy(arena_alloc(&decoder->memory, decoder->message.len), decoder->message.data,
		      decoder->message.len);
}

static bool add_changed(struct decoding *decoding)
{
	struct decoder *decoder = decoding->decoder;
	struct record *record = carry_over(decoding);

	if (!record)
		return false;
	if (!record->has_changed || record->ticks) {
		decoder->message.len = 0;
		record_put(&decoder->message, record);
		record->msg = record->has_changed ? memcpy(record->msg, decoder->message.data,
							   decoder->message.len)
						  : keep_message(decoder);
		record->has_changed = true;
		record->ticks = 0;
	}
	return delta_apply(record->msg, &decoding->sections[SECTION_CHANGES]);
}

/* Of the message at hand. Without a base, that becomes its own. */
static const struct patch *keep_patch(struct decoder *decoder, const struct nlmsghdr *base)
{
	decoder->delta.len = 0;
	if (base)
		delta_put(&decoder->delta, base, (const void *)decoder->message.data);

	struct patch *patch = arena_alloc(&decoder->memory, sizeof(*patch) + decoder->delta.len);

	patch->base = base ? base : keep_message(decoder);
	patch->len = (uint32_t)decoder->delta.len;
	if (base)
		memcpy(patch->delta, decoder->delta.data, patch->len);
	return patch;
}

static int64_t read_birth(struct reader *ages, int64_t now)
{
	uint64_t age = reader_has_more(ages) ? read_number(ages) : AGE_UNSAID;

	if (age < AGE_KNOWN)
		return age == AGE_OLD ? -1 : 0;
	return now > 0 && age - AGE_KNOWN < (uint64_t)now ? now - (int64_t)(age - AGE_KNOWN) : -1;
}

/* Makes the message at hand that of the model, or else zeros. NULL if its shape is unsound. */
static struct nlmsghdr *start_message(struct decoder *decoder, const struct record *model,
				      struct reader *shapes)
{
	decoder->message.len = 0;
	if (model)
		return record_put(&decoder->message, model);

	uint64_t len = read_number(shapes);

	if (len <= BODY_OFFSET || len > SOCK_MESSAGE_MAX)
		return NULL;
	buf_fill(&decoder->message, 0, NLMSG_ALIGN(len));

	struct nlmsghdr *msg = (void *)decoder->message.data;

	*msg = (struct nlmsghdr){ (uint32_t)len, (uint16_t)read_number(shapes), NLM_F_MULTI };
	return msg;
}

static bool add_new(struct decoding *decoding)
{
	struct decoder *decoder = decoding->decoder;
	struct reader *shapes = &decoding->sections[SECTION_SHAPES];
	uint64_t back = read_number(shapes);

	if (back > decoder->records.len)
		return false;

	const struct record *model =
		back ? &decoder->records.items[decoder->records.len - back] : NULL;
	struct nlmsghdr *msg = start_message(decoder, model, shapes);
	struct record record = decoding->blank;

	if (!msg || shapes->overrun || !spend(decoder, msg->nlmsg_len) ||
	    !delta_apply(msg, &decoding->sections[SECTION_ARRIVALS]))
		return false;
	record.patch =
		keep_patch(decoder, model && !model->has_changed ? model->patch->base : NULL);
	record.born = read_birth(&decoding->sections[SECTION_AGES], record.time.mono);
	*VEC_PUSH(&decoder->records) = record;
	return true;
}

static bool add_run(struct decoding *decoding, enum step step, uint64_t count)
{
	if (count > RECORDS_MAX - decoding->decoder->records.len)
		return false;
	for (; count; count--) {
		if (!(step == STEP_IDLE	     ? add_idle(decoding)
		      : step == STEP_CHANGED ? add_changed(decoding)
					     : add_new(decoding)))
			return false;
		if (decoding->decoder->records.len % RECORDS_PER_BREATH == 0)
			breathe(decoding->decoder->breather);
	}
	return true;
}

static bool move_time(struct decoding *decoding, int64_t *offset, int64_t change)
{
	*offset += change;
	decoding->blank.time = (struct moment){
		.wall = decoding->sample_time.wall + decoding->passed + decoding->drift,
		.mono = decoding->sample_time.mono + decoding->passed,
	};
	return llabs(*offset) <= TIME_SPREAD_MAX;
}

static bool take_step(struct decoding *decoding, enum step step, uint64_t operand)
{
	switch (step) {
	case STEP_IDLE:
	case STEP_CHANGED:
	case STEP_NEW:
		return add_run(decoding, step, operand);
	case STEP_MOVE:
		decoding->cursor += (uint64_t)unzigzag(operand);
		return true;
	case STEP_TICK:
		decoding->tick += (uint32_t)unzigzag(operand);
		return true;
	case STEP_TIME:
		return move_time(decoding, &decoding->passed, unzigzag(operand));
	case STEP_WALL:
		return move_time(decoding, &decoding->drift, unzigzag(operand));
	case STEP_KIND:
		decoding->blank.table = (uint8_t)operand;
		decoding->blank.origin = (uint8_t)(operand >> 8);
		return true;
	case STEP_NETNS:
		decoding->blank.netns = (uint32_t)operand;
		return true;
	case STEP_MISSED:
		decoding->blank.missed = operand & 1;
		return true;
	}
	return false;
}

static bool read_holders(struct decoding *decoding, struct record *record)
{
	struct reader *owners = &decoding->sections[SECTION_OWNERS];
	struct reader *descriptors = &decoding->sections[SECTION_DESCRIPTORS];
	uint64_t count = read_number(owners);

	if (count > (size_t)(descriptors->end - descriptors->at) ||
	    !spend(decoding->decoder, count * HOLDER_COST))
		return false;

	struct holder *holders =
		count ? arena_alloc(&decoding->decoder->memory, count * sizeof(*holders)) : NULL;

	for (size_t i = 0; i < count; i++) {
		struct holder *holder = &holders[i];

		*holder = (struct holder){ .pid = (uint32_t)read_number(owners) };
		holder->tid = holder->pid + (uint32_t)read_number(owners);
		holder->fd = (int32_t)read_number(descriptors);

		struct str name = read_text(owners);

		memcpy(holder->name, name.ptr, MIN(name.len, sizeof(holder->name) - 1));
	}
	record->holders = holders;
	record->holder_count = (uint32_t)count;
	return !owners->overrun && !descriptors->overrun;
}

static bool read_owners(struct decoding *decoding)
{
	struct reader *owners = &decoding->sections[SECTION_OWNERS];
	const record_list *records = &decoding->decoder->records;

	for (size_t next = 0; reader_has_more(owners); next++) {
		uint64_t gap = read_number(owners);

		if (gap >= records->len - next)
			return false;
		next += gap;
		if (!read_holders(decoding, &records->items[next]))
			return false;
	}
	return true;
}

static bool read_sections(struct decoding *decoding)
{
	struct decoder *decoder = decoding->decoder;
	struct reader *steps = &decoding->sections[SECTION_STEPS];
	struct reader *facts = &decoding->sections[SECTION_FACTS];

	read_about(&decoder->about, &decoding->sections[SECTION_ABOUT]);
	while (reader_has_more(facts))
		if (!spend(decoder, facts_read(&decoder->facts, facts, decoder->sample)))
			return false;
	while (reader_has_more(steps)) {
		uint64_t step = read_number(steps);

		if (!take_step(decoding, step & (BIT(STEP_BITS) - 1), step >> STEP_BITS))
			return false;
	}
	for (size_t i = 0; i < SECTION_COUNT; i++)
		if (decoding->sections[i].overrun)
			return false;
	return read_owners(decoding);
}

bool decoder_apply(struct decoder *decoder, const struct frame *frame, struct str payload)
{
	struct decoding decoding = {
		.decoder = decoder,
		.sample_time = frame->mark.time,
		.blank.time = frame->mark.time,
	};
	record_list spare = decoder->earlier;

	decoder->earlier = decoder->records;
	decoder->records = spare;
	decoder->records.len = 0;
	decoder->sample++;
	if (!frame->since_key) {
		decoder->earlier.len = 0;
		decoder->spent = 0;
		facts_free(&decoder->facts);
		arena_free(&decoder->memory);
	}
	if (split_sections(decoding.sections, payload) && read_sections(&decoding))
		return true;
	decoder->records.len = 0;
	facts_free(&decoder->facts);
	return false;
}

void decoder_free(struct decoder *decoder)
{
	free(decoder->records.items);
	free(decoder->earlier.items);
	buf_free(&decoder->message);
	buf_free(&decoder->delta);
	facts_free(&decoder->facts);
	arena_free(&decoder->memory);
}
