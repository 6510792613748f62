#include "output/report.h"
#include "unit.h"

static void a_curve_keeps_its_peaks_and_its_mean(void **state)
{
	AUTO_FREE struct curve *curve = MEM_NEW(struct curve);
	const int64_t week = USEC_PER_SEC * 3600 * 24 * 7;
	double sum = 0;
	uint64_t count = 0;
	size_t peak = 0;

	for (int64_t time = 0; time < week; time += USEC_PER_SEC)
		curve_add(curve, 1000 + time, time == week / 3 ? 5000 : 10);
	for (size_t i = 0; i < CURVE_BUCKETS; i++) {
		const struct bucket *bucket = &curve->buckets[i];

		sum += (double)bucket->mean * bucket->count;
		count += bucket->count;
		if (bucket->count && bucket->high == 5000)
			peak = i;
	}
	assert_int_equal(count, week / USEC_PER_SEC);
	assert_in_range(sum, count * 10 + 4900, count * 10 + 5100);
	assert_in_range(curve_time(curve, peak), week / 3 - curve->width, week / 3 + curve->width);
}

/* Every bucket is filled, as far from its neighbour as can be. */
static void fill_curves(struct curve *curves, size_t count, int64_t length)
{
	for (size_t i = 0; i < count; i++)
		for (int64_t step = 0; step < 2 * CURVE_BUCKETS; step++)
			curve_add(&curves[i], step * length / (2 * CURVE_BUCKETS),
				  (step / 2 % 2 ? 1e9 : 0) + (double)(step % 2) * 1e8);
}

static struct story *longest_story(uint64_t key, const char *name, int64_t length)
{
	struct story *story = MEM_NEW(struct story);
	struct buf *names[] = { &story->local,	      &story->peer,  &story->process,
				&story->peer_process, &story->netns, &story->cc };

	story->key = key;
	story->proto = "tcp";
	story->last = length;
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		buf_puts(names[i], name);
	fill_curves(story->curves, STORY_CURVES, length);
	return story;
}

static void the_worst_case_stays_under_five_megabytes(void **state)
{
	const int64_t length = (int64_t)CURVE_BUCKETS << 32;
	AUTO_FREE struct highlights *highlights = MEM_NEW(struct highlights);
	struct member members[RANKING_KINDS * STORIES_MAX] = { 0 };
	struct chronicle chronicle = { 0 };
	AUTO_BUF name = { 0 };
	AUTO_BUF page = { 0 };

	buf_fill(&name, '<', 60000);

	const char *text = buf_cstr(&name);

	highlights->occasion.last = (struct moment){ length, length };
	fill_curves(highlights->totals, TOTAL_CURVES, length);
	for (size_t i = 0; i < ARRAY_LEN(members); i++) {
		struct league *league = &highlights->leagues[i % RANKING_KINDS];

		members[i].key = i;
		league->stories[league->count++] = longest_story(i, text, length);
	}
	for (int64_t i = 0; i < 5000; i++)
		*VEC_PUSH(&chronicle.episodes) = (struct episode){ {
			.verdict = VERDICT_READER_STOPPED,
			.since = i * USEC_PER_SEC,
			.until = length - i,
			.process = text,
			.subject = text + i % 24,
			.phrase = text,
			.summary = text,
			.next = text,
			.command = text,
			.members = members,
			.member_count = ARRAY_LEN(members),
		} };
	report_put(&page,
		   &(struct report){ highlights, &chronicle, text, text, REPORT_STORIES_MAX });
	assert_in_range(page.len, 2000000, 5000000);
	assert_null(strstr(buf_cstr(&page), "<<"));
	free(chronicle.episodes.items);
	highlights_free(highlights);
}

static struct episode episode_of(enum verdict verdict, const struct member *members, size_t count)
{
	return (struct episode){ {
		.verdict = verdict,
		.explains_stalls = verdict == VERDICT_PEER_WINDOW,
		.until = USEC_PER_SEC,
		.subject = "",
		.phrase = "",
		.summary = "",
		.next = "",
		.command = "",
		.members = members,
		.member_count = count,
	} };
}

/* Of a socket with the key 7 that has once had a zero window. */
static void put_report_of_stall(struct buf *page, struct episode *episodes, size_t count)
{
	AUTO_FREE struct highlights *highlights = MEM_NEW(struct highlights);
	struct league *worst = &highlights->leagues[RANKING_WORST];
	struct chronicle chronicle = { .episodes = { episodes, count, count } };

	worst->stories[worst->count++] = longest_story(7, "curl", USEC_PER_SEC);
	worst->stories[0]->verdict = VERDICT_ZERO_WINDOW;
	page->len = 0;
	report_put(page, &(struct report){ highlights, &chronicle, NULL, "", REPORT_STORIES });
	highlights_free(highlights);
}

static void a_verdict_that_was_taken_back_is_not_shown(void **state)
{
	struct episode episode = episode_of(VERDICT_PEER_WINDOW, &(struct member){ .key = 7 }, 1);
	AUTO_BUF page = { 0 };

	put_report_of_stall(&page, &episode, 1);
	assert_non_null(strstr(buf_cstr(&page), "peer-window</span>curl"));
	assert_null(strstr(buf_cstr(&page), "zero-window"));
}

static void a_crowd_takes_back_the_stalls_of_members_that_it_does_not_list(void **state)
{
	const struct member others[MEMBERS_SHOWN] = { 0 };
	struct episode episodes[] = { episode_of(VERDICT_PEER_WINDOW, others, MEMBERS_SHOWN),
				      episode_of(VERDICT_ZERO_WINDOW, others, MEMBERS_SHOWN) };
	AUTO_BUF page = { 0 };

	put_report_of_stall(&page, episodes, 1);
	assert_non_null(strstr(buf_cstr(&page), "peer-window</span>curl"));
	put_report_of_stall(&page, episodes, 2);
	assert_non_null(strstr(buf_cstr(&page), "zero-window</span>curl"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_curve_keeps_its_peaks_and_its_mean),
		cmocka_unit_test(the_worst_case_stays_under_five_megabytes),
		cmocka_unit_test(a_verdict_that_was_taken_back_is_not_shown),
		cmocka_unit_test(a_crowd_takes_back_the_stalls_of_members_that_it_does_not_list),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
