/* The wishes of keys. They only take note, so they may come during a sample. */
#include "deck.h"

static const int64_t intervals_msec[] = { 10,	20,   50,   100,   200,	  500,
					  1000, 2000, 5000, 10000, 30000, 60000 };

/* From this many sockets, a key is acknowledged before the moment that it asks for is ready. */
enum {
	SLOW_TO_REBUILD = 5000
};

static uint64_t number_shown(const struct deck *deck)
{
	return deck->wanted ? deck->wanted : deck->front.at.number;
}

void deck_show(struct deck *deck, uint64_t number)
{
	deck->seeking_finding = false;
	if (!number)
		return;
	if (number != number_shown(deck) &&
	    MAX(deck->front.sampler.tracker.list.len, deck->back.sampler.tracker.list.len) >=
		    SLOW_TO_REBUILD)
		deck->status.sought = timeline_at_number(deck->timeline, number).time.wall;
	deck->wanted = number;
	deck->status.paused = true;
}

void deck_toggle_pause(struct deck *deck)
{
	struct extent extent = timeline_extent(deck->timeline);

	if (!deck->status.paused) {
		deck_show(deck, number_shown(deck));
		return;
	}
	deck->status.paused = false;
	deck->status.sought = 0;
	deck->seeking_finding = false;
	if (deck->status.feed != FEED_FILE) {
		deck->wanted = 0;
		deck->status.scene = &deck->front.scene;
	} else if (deck->wanted >= extent.last.number) {
		deck->wanted = extent.first.number;
	} else {
		deck_schedule_play(deck);
	}
}

void deck_step(struct deck *deck, int64_t samples)
{
	struct extent extent = timeline_extent(deck->timeline);
	uint64_t number = number_shown(deck);

	if (samples < 0 && number <= extent.first.number)
		deck_say(deck, "This is the oldest sample held.");
	else if (samples > 0 && number >= extent.last.number)
		deck_say(deck, "This is the newest sample.");
	else
		deck_show(deck, number + (uint64_t)samples);
}

/* The two clocks drift apart, so a first guess is corrected from where it lands. */
void deck_seek(struct deck *deck, int64_t wall)
{
	struct mark mark = timeline_extent(deck->timeline).last;

	for (int tries = 0; tries < 2; tries++)
		mark = timeline_at_time(deck->timeline,
					mark.time.mono + (wall - mark.time.wall) + USEC_PER_MSEC);
	deck_show(deck, mark.number);
}

void deck_seek_finding(struct deck *deck, bool forward)
{
	int64_t now = timeline_at_number(deck->timeline, number_shown(deck)).time.wall;
	const struct note *note = journal_next_finding(&deck->journal, now, forward);
	bool unread = forward && deck->status.scanned < deck->status.last;

	if (note && note->time >= deck->status.first) {
		deck_seek(deck, note->time);
		notify(&deck->session->console->notifier, NOTICE_HINT, "%s %s", note->subject,
		       note->text);
	} else if (unread && !deck->seeking_finding) {
		deck_show(deck, number_shown(deck));
		deck_say(deck, "Reading ahead for the next finding...");
	} else if (!unread) {
		deck_say(deck, forward ? "No finding begins after this."
				       : "No finding begins before this.");
	}
	deck->seeking_finding = !note && unread;
}

void deck_change_pace(struct deck *deck, bool up)
{
	struct view_status *status = &deck->status;
	int64_t interval = status->interval;

	if (status->feed == FEED_STREAM) {
		deck_say(deck, "The interval is that of the sender.");
	} else if (status->feed == FEED_FILE) {
		status->speed = up ? MIN(status->speed * 2, 4096) : MAX(status->speed / 2, 0.125);
		deck_schedule_play(deck);
	} else {
		for (size_t i = 0; i < ARRAY_LEN(intervals_msec); i++) {
			int64_t step = intervals_msec[i] * USEC_PER_MSEC;

			if (up ? step > interval && status->interval == interval : step < interval)
				status->interval = step;
		}
		status->stretched = status->stretched > status->interval ? status->stretched : 0;
		deck_apply_interval(deck);
	}
}
