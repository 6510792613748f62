#include "decoder.h"

#include "delta.h"
#include "model/clocks.h"

/* A record's time is at most this far from its sample's, so that sums of times cannot overflow. */
#define TIME_SPREAD_MAX (INT64_C(1) << 56)

struct decoding {
	struct decoder *decoder;
	struct reader sections[SECTION_COUNT];
	struct moment sample_time;
	int64_t passed, drift;
	uint64_t cursor;
	uint32_t tick;
	struct record blank; /* what the steps so far say about the next record */
};

const struct nlmsghdr *record_message(struct record *record)
{
	if (!record->ticks)
		return record->msg;

	size_t len = record->msg->nlmsg_len;
	size_t attrs_at = MIN(NLMSG_LENGTH(sizeof(struct inet_diag_msg)), len);
	struct str attrs = { (const char *)record->msg + attrs_at, len - attrs_at };

	clocks_advance(record->msg, record->table, attr_find(attrs, INET_DIAG_INFO), record->ticks);
	record->ticks = 0;
	return record->msg;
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

static bool add_changed(struct decoding *decoding)
{
	struct record *record = carry_over(decoding);

	if (!record)
		return false;
	record_message(record);
	return delta_apply(record->msg, &decoding->sections[SECTION_CHANGES]);
}

static int64_t read_birth(struct reader *ages, int64_t now)
{
	uint64_t age = reader_has_more(ages) ? read_number(ages) : AGE_UNSAID;

	if (age < AGE_KNOWN)
		return age == AGE_OLD ? -1 : 0;
	return now > 0 && age - AGE_KNOWN < (uint64_t)now ? now - (int64_t)(age - AGE_KNOWN) : -1;
}

static bool add_new(struct decoding *decoding)
{
	struct decoder *decoder = decoding->decoder;
	struct reader *shapes = &decoding->sections[SECTION_SHAPES];
	uint64_t back = read_number(shapes);

	if (back > decoder->records.len)
		return false;

	const struct nlmsghdr *model =
		back ? record_message(&decoder->records.items[decoder->records.len - back]) : NULL;
	uint64_t len = model ? model->nlmsg_len : read_number(shapes);

	if (shapes->overrun || len <= BODY_OFFSET || len > SOCK_MESSAGE_MAX || !spend(decoder, len))
		return false;

	size_t size = NLMSG_ALIGN(len);
	struct nlmsghdr *msg = arena_alloc(&decoder->memory, size);
	struct record *record = VEC_PUSH(&decoder->records);

	if (model) {
		memcpy(msg, model, size);
	} else {
		memset(msg, 0, size);
		*msg = (struct nlmsghdr){ (uint32_t)len, (uint16_t)read_number(shapes),
					  NLM_F_MULTI };
	}
	*record = decoding->blank;
	record->msg = msg;
	record->born = read_birth(&decoding->sections[SECTION_AGES], record->time.mono);
	return delta_apply(msg, &decoding->sections[SECTION_ARRIVALS]);
}

static bool add_run(struct decoding *decoding, enum step step, uint64_t count)
{
	if (count > RECORDS_MAX - decoding->decoder->records.len)
		return false;
	for (; count; count--)
		if (!(step == STEP_IDLE	     ? add_idle(decoding)
		      : step == STEP_CHANGED ? add_changed(decoding)
					     : add_new(decoding)))
			return false;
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
	facts_free(&decoder->facts);
	arena_free(&decoder->memory);
}
