#include "view/journal.h"

enum {
	SHIFTS_MAX = 16384
};

const struct note *journal_note(const struct journal *journal, uint64_t number)
{
	if (number >= journal->count || journal->count - number > NOTES_MAX)
		return NULL;
	return &journal->notes[number % NOTES_MAX];
}

/* The finding that an event leaves its socket with, if any: an end need not be a recovery. */
static const struct finding *outcome_of(const struct finding_event *event,
					const struct conclusions *conclusions)
{
	if (event->turn == TURN_BEGAN)
		return event->finding;
	for (size_t i = 0; i < conclusions->finding_count; i++)
		if (finding_has_member(conclusions->findings[i], event->finding->key))
			return conclusions->findings[i];
	return NULL;
}

/* An end is known only after its hold, and is dated back to before notes that came meanwhile. */
static void settle_latest(struct journal *journal)
{
	for (uint64_t number = journal->count - 1; journal_note(journal, number - 1); number--) {
		struct note *note = &journal->notes[number % NOTES_MAX];
		struct note *before = &journal->notes[(number - 1) % NOTES_MAX];
		struct note moved = *note;

		if (before->time <= moved.time)
			return;
		*note = *before;
		*before = moved;
	}
}

static void add_note(struct journal *journal, const struct finding_event *event,
		     const struct finding *outcome)
{
	if (!journal->notes)
		journal->notes = mem_alloc(NOTES_MAX, sizeof(*journal->notes));

	struct note *note = &journal->notes[journal->count % NOTES_MAX];

	free(note->subject);
	free(note->text);
	*note = (struct note){
		.time = event->time,
		.key = event->finding->key,
		.subject = mem_strdup(event->finding->subject),
		.text = mem_strdup(event->text),
		.mark = outcome ? finding_mark(outcome) : "ok",
		.severity = outcome ? verdict_severity(outcome->verdict) : SEVERITY_NONE,
		.turn = event->turn,
		.closed = event->closed && !outcome,
	};
	journal->count++;
	if (event->turn == TURN_ENDED)
		settle_latest(journal);
}

/* Halves the detail rather than the reach, and never hides trouble. */
static void merge_shifts(struct journal *journal)
{
	struct shift *shifts = journal->shifts.items;

	journal->shifts.len /= 2;
	for (size_t i = 0; i < journal->shifts.len; i++)
		shifts[i] = (struct shift){ shifts[2 * i].time, MAX(shifts[2 * i].severity,
								    shifts[2 * i + 1].severity) };
}

void journal_add(struct journal *journal, const struct conclusions *conclusions, int64_t time)
{
	enum severity worst = SEVERITY_NONE;
	size_t shifts = journal->shifts.len;

	for (size_t i = 0; i < conclusions->event_count; i++)
		add_note(journal, &conclusions->events[i],
			 outcome_of(&conclusions->events[i], conclusions));
	if (conclusions->finding_count)
		worst = verdict_severity(conclusions->findings[0]->verdict);
	if (conclusions->lapsed_count)
		worst = MAX(worst, verdict_severity(conclusions->lapsed[0]->verdict));
	if (shifts && journal->shifts.items[shifts - 1].severity == worst)
		return;
	if (shifts == SHIFTS_MAX)
		merge_shifts(journal);
	*VEC_PUSH(&journal->shifts) = (struct shift){ time, worst };
}

const struct note *journal_next_finding(const struct journal *journal, int64_t time, bool forward)
{
	const struct note *nearest = NULL;
	const struct note *note;

	for (uint64_t number = journal->count; (note = journal_note(journal, --number));) {
		if (note->turn != TURN_BEGAN || (forward ? note->time <= time : note->time >= time))
			continue;
		if (forward || !nearest)
			nearest = note;
	}
	return nearest;
}

void journal_free(struct journal *journal)
{
	for (size_t i = 0; i < MIN(journal->count, NOTES_MAX); i++) {
		free(journal->notes[i].subject);
		free(journal->notes[i].text);
	}
	free(journal->notes);
	free(journal->shifts.items);
	*journal = (struct journal){ 0 };
}
