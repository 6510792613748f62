/* Joining the ends, folding crowds, and the life of a finding. */
#include "diagnose_lab.h"

static const struct row *peer_of(struct lab *lab, struct fake *fake)
{
	run(lab, MS(400));
	return entry_of(lab, fake)->row.peer;
}

static struct fake *in_netns(struct fake *fake, uint32_t netns)
{
	fake->netns = netns;
	return fake;
}

static void mapped_address_joins_plain_ipv4(void **state)
{
	struct fake *listener = add_listener(*state, "::", 5), *client = add_reader(*state);
	struct fake *server = add(*state, "sse", "::ffff:10.0.0.1", 8080, "::ffff:10.0.0.2", 47520);
	const struct row *peer = peer_of(*state, client);

	assert_ptr_equal(peer, &entry_of(*state, server)->row);
	assert_ptr_equal(entry_of(*state, server)->listener, entry_of(*state, listener));
	assert_ptr_equal(entry_of(*state, client)->listener, entry_of(*state, listener));
}

static void own_namespace_comes_first(void **state)
{
	struct fake *stranger = in_netns(add_reader(*state), 2);
	struct fake *sender = in_netns(add_sender(*state), 1);

	in_netns(add_reader(*state), 1);
	assert_int_equal(peer_of(*state, sender)->sock.netns, 1);
	assert_null(peer_of(*state, stranger));
}

static void loopback_never_crosses(void **state)
{
	in_netns(add(*state, "a", "127.0.0.1", 80, "127.0.0.2", 5000), 1);
	assert_null(peer_of(*state, add(*state, "b", "127.0.0.2", 5000, "127.0.0.1", 80)));
}

static void twins_are_joined_only_if_their_bytes_tell_them_apart(void **state)
{
	struct fake *sender = in_netns(add_sender(*state), 1);
	struct fake *other = in_netns(add_reader(*state), 2);

	in_netns(add_reader(*state), 3);
	assert_null(peer_of(*state, sender));
	other->tcp.bytes_received = 5;
	assert_int_equal(peer_of(*state, sender)->sock.netns, 3);
	assert_null(peer_of(*state, other));
}

static void syn_to_another_host_has_no_local_listener(void **state)
{
	struct fake *client = add_reader(*state);

	add_listener(*state, "0.0.0.0", 5);
	client->head.idiag_state = STATE_SYN_SENT;
	run(*state, 0);
	assert_null(entry_of(*state, client)->listener);
}

static void full_queue_in_another_namespace_explains_a_syn(void **state)
{
	struct fake *listener = in_netns(add_listener(*state, "0.0.0.0", 0), 1);
	struct fake *queued = in_netns(add(*state, NULL, "10.0.0.1", 8080, "10.0.0.9", 5000), 1);
	struct fake *client = add_reader(*state);

	listener->head.idiag_rqueue = 1;
	queued->tcp.last_data_sent = 4000;
	client->head.idiag_state = STATE_SYN_SENT;
	client->head.idiag_wqueue = 1;
	client->head.idiag_retrans = 3;
	assert_int_equal(expect(*state, VERDICT_ACCEPT_QUEUE_FULL)->count, 2);
	assert_int_equal(entry_of(*state, client)->row.verdict, VERDICT_ACCEPT_QUEUE_FULL);
}

static void unaccepted_connection_is_no_stopped_reader(void **state)
{
	add_listener(*state, "0.0.0.0", 128)->head.idiag_rqueue = 1;
	fill_buffer(add(*state, NULL, "10.0.0.1", 8080, "10.0.0.2", 47520));
	close_window(add_reader(*state));
	expect(*state, VERDICT_ACCEPT_STALLED);
}

static void other_end_is_named_though_it_is_not_selected(void **state)
{
	struct lab *lab = *state;
	struct fake *sender = close_window(add_sender(lab)), *reader = fill_buffer(add_reader(lab));

	sender->tcp.last_data_sent = 6000;
	reader->unselected = true;
	assert_holds(expect(lab, VERDICT_READER_STOPPED)->summary,
		     "curl (102) stopped reading 8.0 s ago, so sse (101) cannot send");
	assert_true(lab->now->findings[0]->members[1].at_fault);
	assert_false(lab->now->findings[0]->members[0].at_fault);

	struct bottleneck way = diagnosis_bottleneck(lab->diagnosis, entry_of(lab, reader));

	assert_ptr_equal(way.sender, entry_of(lab, sender));
	assert_int_equal(way.stage, STAGE_READER);
}

static void crowd_is_one_finding_that_names_its_destination(void **state)
{
	add_listener(*state, "0.0.0.0", 128);
	for (int i = 0; i < 40; i++)
		close_window(add(*state, "sse", "10.0.0.1", 8080, i < 2 ? "10.0.0.8" : "10.0.0.7",
				 50000 + i));

	const struct finding *finding = expect(*state, VERDICT_ZERO_WINDOW);

	assert_int_equal(finding->count, 40);
	assert_holds(finding->summary, "38 of 40 go to 10.0.0.7");
}

static void findings_of_one_verdict_are_bounded(void **state)
{
	struct lab *lab = *state;
	uint32_t total = 0;

	for (int i = 0; i < 200; i++) {
		struct fake *fake =
			retransmit(add(lab, "crawler", "10.0.0.1", 40000 + i, "10.1.0.0", 443));

		((uint8_t *)fake->head.id.idiag_dst)[3] = (uint8_t)i;
	}
	run(lab, MS(2000));
	assert_int_equal(lab->now->finding_count, 11);
	for (size_t i = 0; i < lab->now->finding_count; i++)
		total += lab->now->findings[i]->count;
	assert_int_equal(total, 200);
}

static void filter_on_the_verdict_narrows_the_findings(void **state)
{
	struct lab *lab = *state;
	struct fake *stalled = close_window(add_sender(lab));

	retransmit(add(lab, "backup", "10.0.0.1", 40000, "10.0.0.7", 22));
	for (int i = 0; i < 10; i++) {
		update(lab);
		entry_of(lab, stalled)->selected = false;
		conclude(lab);
		pass_interval(lab);
	}
	assert_string_equal(buf_cstr(&lab->log),
			    "backup -> 10.0.0.7:22 stalled: no ACK from the peer\n");
}

static void stall_and_recover(struct lab *lab)
{
	struct fake *sender = send_bulk(add_sender(lab), 1000000);
	struct fake *reader = receive_bulk(add_reader(lab), 1000000);

	run(lab, MS(3000));
	close_window(sender);
	fill_buffer(reader);
	run(lab, MS(5000));
	send_bulk(sender, 1000000);
	receive_bulk(reader, 1000000);
	run(lab, MS(8000));
}

static void stall_is_two_events_at_any_interval(void **state)
{
	static const int intervals[] = { 10, 50, 200, 1000 };

	for (size_t i = 0; i < ARRAY_LEN(intervals); i++) {
		void *own;

		lab_open(&own);

		struct lab *lab = own;
		const char *start =
			"sse -> curl stalled: zero window\nsse -> curl recovered after ";
		char *rest;

		lab->interval = MS(intervals[i]);
		stall_and_recover(lab);
		assert_holds(buf_cstr(&lab->log), start);
		assert_in_range(strtod(lab->log.data + strlen(start), &rest) * 1000 + 0.5,
				5000 - MAX(intervals[i], 100), 5000);
		assert_string_equal(rest, " s\n");
		lab_close(&own);
	}
}

static void gulp(struct lab *lab, struct chronicle *chronicle, int64_t pause)
{
	lab->fakes[0].tcp.bytes_acked += 65536;
	lab->fakes[1].tcp.bytes_received += 65536;
	lab->fakes[0].tcp.last_data_sent = lab->fakes[1].tcp.last_data_recv = 0;
	for (; pause > 0; pause -= lab->interval) {
		run(lab, lab->interval);
		chronicle_add(chronicle, lab->now);
	}
}

static void reader_that_reads_in_gulps_does_not_flicker(void **state)
{
	struct lab *lab = *state;
	struct chronicle chronicle = { 0 };

	close_window(add_sender(lab));
	fill_buffer(add_reader(lab));
	for (int i = 0; i < 10; i++)
		gulp(lab, &chronicle, MS(i % 2 ? 4800 : 1600));
	assert_string_equal(buf_cstr(&lab->log), "sse -> curl stalled: zero window\n"
						 "sse -> curl slowed: the reader reads in bursts\n"
						 "sse -> curl became reader-slow after 1.6 s\n");
	chronicle_free(&chronicle);
}

static void pauses_are_taken_back_but_the_final_stop_is_not(void **state)
{
	static const enum verdict verdicts[][2] = {
		{ VERDICT_READER_SLOW, VERDICT_READER_STOPPED },
		{ VERDICT_PEER_WINDOW, VERDICT_ZERO_WINDOW },
		{ VERDICT_READER_SLOW, VERDICT_READER_STOPPED },
	};

	for (size_t view = 0; view < 2 * ARRAY_LEN(verdicts); view++) {
		struct chronicle chronicle = { 0 };
		void *own;

		lab_open(&own);

		struct lab *lab = own;

		lab->interval = MS(view < 3 ? 200 : 1000);
		close_window(add_sender(lab))->gone = view % 3 == 2;
		fill_buffer(add_reader(lab))->gone = view % 3 == 1;
		for (int i = 0; i < 3; i++)
			gulp(lab, &chronicle, MS(4000));
		assert_int_equal(chronicle.episodes.len, 1);
		assert_holds(chronicle.episodes.items[0].finding.summary, "in bursts with pauses");
		gulp(lab, &chronicle, MS(10000));
		assert_int_equal(chronicle.episodes.len, 2);
		for (size_t i = 0; i < 2; i++)
			assert_int_equal(chronicle.episodes.items[i].finding.verdict,
					 verdicts[view % 3][i]);
		chronicle_free(&chronicle);
		lab_close(&own);
	}
}

static void only_a_young_stall_with_a_history_is_worth_watching_longer(void **state)
{
	struct lab *lab = *state;
	struct fake *sender = close_window(add_sender(lab));

	fill_buffer(add_reader(lab));
	assert_false(expect(lab, VERDICT_READER_STOPPED)->may_resume);
	sender->tcp.rwnd_limited += MS(2000);
	run(lab, MS(200));
	assert_true(lab->now->findings[0]->may_resume);
	lab->doing = "stopped";
	run(lab, MS(200));
	assert_false(lab->now->findings[0]->may_resume);
	lab->doing = NULL;
	run(lab, MS(2000));
	assert_false(expect(lab, VERDICT_READER_STOPPED)->may_resume);
}

static void socket_in_two_findings_is_listed_once_in_each(void **state)
{
	struct lab *lab = *state;

	add_listener(lab, "0.0.0.0", 128);
	retransmit(add_sender(lab));
	retransmit(add_reader(lab));
	run(lab, MS(2000));
	assert_int_equal(lab->now->finding_count, 2);
	assert_int_equal(lab->now->findings[0]->member_count, 2);
	assert_int_equal(lab->now->findings[1]->member_count, 2);
}

static void known_cause_gets_its_remedy_and_no_strace(void **state)
{
	static const char *const remedies[][2] = {
		{ "stopped by a signal", "kill -CONT 101" },
		{ "stopped by a debugger", "TracerPid /proc/101/" },
		{ "frozen with its cgroup", "/proc/101/cgroup" },
		{ "blocked in writev to a pipe", "lsof" },
		{ "waiting in read from a pipe", "strace" },
	};
	struct lab *lab = *state;

	fill_buffer(add_reader(lab));
	for (size_t i = 0; i < ARRAY_LEN(remedies); i++) {
		lab->activity = remedies[i][0];
		assert_holds(expect(lab, VERDICT_READER_STOPPED)->command, remedies[i][1]);
	}
}

static void proxy_that_passes_a_stall_on_points_at_its_client(void **state)
{
	struct lab *lab = *state;
	struct fake *upstream = close_window(add_sender(lab)), *in = fill_buffer(add_reader(lab));
	struct fake *out = close_window(add(lab, "curl", "10.0.0.2", 80, "10.0.0.9", 5000));

	upstream->tcp.last_data_sent = 9000;
	out->tcp.last_data_sent = 8900;
	run(lab, MS(2000));
	assert_null(strstr(lab->now->findings[0]->summary, "itself held back"));
	out->owner = in->owner;
	run(lab, MS(200));
	assert_holds(lab->now->findings[0]->summary, "curl is itself held back by 10.0.0.9:5000");
	assert_holds(lab->now->findings[0]->next, "Look at 10.0.0.9:5000 first");
	assert_null(strstr(lab->now->findings[1]->summary, "itself held back"));
}

static void close_is_no_recovery_and_the_chronicle_keeps_the_sockets(void **state)
{
	struct lab *lab = *state;
	struct fake *sender = close_window(add_sender(lab));
	struct chronicle chronicle = { 0 };

	for (int i = 0; i < 40; i++) {
		sender->gone = i >= 15;
		run(lab, lab->interval);
		chronicle_add(&chronicle, lab->now);
	}
	assert_holds(buf_cstr(&lab->log), "closed after 3.0 s");
	assert_int_equal(chronicle.episodes.len, 1);
	assert_true(chronicle.episodes.items[0].ended);
	assert_int_equal(field_get(F_dport, chronicle.episodes.items[0].finding.members[0].row).u,
			 47520);
	chronicle_free(&chronicle);
}

static void jump_in_time_starts_afresh(void **state)
{
	struct lab *lab = *state;

	close_window(add_sender(lab));
	expect(lab, VERDICT_ZERO_WINDOW);
	tracker_clear(&lab->tracker);
	run(lab, 0);
	assert_int_equal(lab->now->finding_count, 0);
}

static void strace_is_never_suggested_where_it_can_hang_the_host(void **state)
{
	struct lab *lab = *state;
	static const struct holder delicate[] = {
		{ .pid = 1, .name = "init" },
		{ .pid = 2, .name = "sshd-session" },
		{ .pid = 3, .name = "kubelet" },
		{ .pid = 4, .name = "tmux" },
	};
	struct fake *reader = fill_buffer(add_reader(lab));

	lab->ancestor = 4;
	assert_holds(expect(lab, VERDICT_READER_STOPPED)->command, "timeout 5 strace");
	for (size_t i = 0; i < ARRAY_LEN(delicate); i++) {
		reader->owner = delicate[i];
		assert_null(strstr(expect(lab, VERDICT_READER_STOPPED)->command, "strace"));
	}
}

static uint32_t draw(uint64_t *seed, uint32_t below)
{
	return (uint32_t)(next_random(seed) % below);
}

static void mutate(struct fake *fake, uint64_t *seed)
{
	static struct fake *(*const conditions[])(struct fake *) = { close_window, fill_buffer,
								     retransmit };
	uint32_t choice = draw(seed, 9);

	if (choice < ARRAY_LEN(conditions))
		conditions[choice](fake);
	else if (choice == 3)
		send_bulk(fake, draw(seed, 2000000))->rate.rwnd_limited = draw(seed, 1000000);
	else if (choice == 4)
		fake->gone = !fake->gone;
	else if (choice == 5)
		fake->unselected = !fake->unselected;
	else if (choice == 6)
		fake->head.idiag_state = (uint8_t)(1 + draw(seed, STATE_COUNT - 1));
	else if (choice == 7)
		fake->rate.received = draw(seed, 2000000);
	else
		((uint8_t *)&fake->tcp)[draw(seed, sizeof(fake->tcp))] = (uint8_t)draw(seed, 256);
}

static void any_history_gives_whole_findings_and_paired_events(void **state)
{
	struct lab *lab = *state;
	struct chronicle chronicle = { 0 };
	struct map open = { 0 };
	uint64_t seed = 1;

	add_listener(lab, "0.0.0.0", 2);
	for (int port = 50000; port < 50008; port++) {
		add(lab, port % 4 ? "sse" : NULL, "10.0.0.1", 8080, "10.0.0.2", port);
		in_netns(add(lab, "cu\033rl", "10.0.0.2", port, "10.0.0.1", 8080), port % 2);
	}
	for (int i = 0; i < 20000; i++) {
		mutate(&lab->fakes[draw(&seed, (uint32_t)lab->count)], &seed);
		lab->interval = MS(10 + draw(&seed, 1200));
		run(lab, 1);
		for (size_t at = 0; at < lab->now->event_count; at++) {
			const struct finding_event *event = &lab->now->events[at];

			assert_int_equal(map_add(&open, event->finding->id, 0) == MAP_NONE,
					 event->turn == TURN_BEGAN);
			if (event->turn == TURN_ENDED)
				map_remove(&open, event->finding->id);
		}
		for (size_t at = 0; at < lab->now->finding_count; at++) {
			const struct finding *finding = lab->now->findings[at];

			assert_true(finding->member_count && finding->count && *finding->summary);
			assert_true(finding->since <= finding->until &&
				    finding->until <= lab->time);
			assert_null(strchr(finding->summary, '\033'));
		}
		chronicle_add(&chronicle, lab->now);
	}
	assert_true(chronicle.episodes.len > 100);
	for (size_t at = 0; at < chronicle.episodes.len; at++)
		assert_int_equal(map_get(&chronicle.open, chronicle.episodes.items[at].finding.id),
				 chronicle.episodes.items[at].ended ? MAP_NONE : at);
	map_free(&open);
	chronicle_free(&chronicle);
}

static void hidden_client_and_hidden_server_are_two_causes(void **state)
{
	struct lab *lab = *state;

	add_listener(lab, "0.0.0.0", 128);
	close_window(add_sender(lab));
	fill_buffer(add_reader(lab));
	close_window(add(lab, "curl", "10.0.0.2", 47521, "10.0.0.1", 8080));
	fill_buffer(add(lab, "sse", "10.0.0.1", 8080, "10.0.0.2", 47521));
	for (size_t i = 0; i < lab->count; i++)
		lab->fakes[i].owner = (struct holder){ 0 };
	run(lab, MS(2000));
	assert_int_equal(lab->now->finding_count, 2);
}

static void slow_reader_whose_reads_are_about_a_sample_apart_does_not_flicker(void **state)
{
	struct lab *lab = *state;

	lab->interval = MS(1000);
	close_window(add_sender(lab));

	struct fake *reader = fill_buffer(add_reader(lab));

	/* Reads are 1.2 s apart, and on loopback the window opens only after several. */
	for (int second = 0; second < 60; second++) {
		if (second == 15)
			lab->log.len = 0;
		if (second % 6)
			reader->head.idiag_rqueue -= 16384;
		if (second % 6 == 3) {
			reader->head.idiag_rqueue += 5 * 16384;
			reader->tcp.bytes_received += 5 * 16384;
			lab->fakes[0].tcp.bytes_acked += 5 * 16384;
		}
		run(lab, lab->interval);
	}
	assert_string_equal(buf_cstr(&lab->log), "");
	expect(lab, VERDICT_READER_SLOW);
	run(lab, MS(5000));
	expect(lab, VERDICT_READER_STOPPED);
}

static void attempts_that_fail_one_after_another_are_one_finding(void **state)
{
	struct lab *lab = *state;

	lab->interval = MS(1000);
	/* As when ARP fails: each is given up after 3 s, and only its last second shows trouble. */
	for (int i = 0; i < 5; i++) {
		struct fake *client = add(lab, "nginx", "10.0.0.1", 50000 + i, "10.0.0.77", 8000);

		client->head.idiag_state = STATE_SYN_SENT;
		client->head.idiag_wqueue = 1;
		client->head.idiag_timer = TIMER_RETRANSMIT;
		for (int second = 0; second < 3; second++) {
			client->head.idiag_retrans = (uint8_t)second;
			run(lab, lab->interval);
			if (i)
				assert_int_equal(lab->now->finding_count + lab->now->lapsed_count,
						 1);
		}
		client->gone = true;
	}
	assert_string_equal(buf_cstr(&lab->log),
			    "nginx -> 10.0.0.77:8000 cannot connect: no answer\n");
	run(lab, MS(5000));
	assert_holds(buf_cstr(&lab->log), "closed after 15 s");
	assert_int_equal(lab->now->lapsed_count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LAB_TEST(mapped_address_joins_plain_ipv4),
		LAB_TEST(own_namespace_comes_first),
		LAB_TEST(loopback_never_crosses),
		LAB_TEST(twins_are_joined_only_if_their_bytes_tell_them_apart),
		LAB_TEST(syn_to_another_host_has_no_local_listener),
		LAB_TEST(full_queue_in_another_namespace_explains_a_syn),
		LAB_TEST(unaccepted_connection_is_no_stopped_reader),
		LAB_TEST(other_end_is_named_though_it_is_not_selected),
		LAB_TEST(crowd_is_one_finding_that_names_its_destination),
		LAB_TEST(findings_of_one_verdict_are_bounded),
		LAB_TEST(filter_on_the_verdict_narrows_the_findings),
		LAB_TEST(stall_is_two_events_at_any_interval),
		LAB_TEST(reader_that_reads_in_gulps_does_not_flicker),
		LAB_TEST(pauses_are_taken_back_but_the_final_stop_is_not),
		LAB_TEST(only_a_young_stall_with_a_history_is_worth_watching_longer),
		LAB_TEST(socket_in_two_findings_is_listed_once_in_each),
		LAB_TEST(known_cause_gets_its_remedy_and_no_strace),
		LAB_TEST(proxy_that_passes_a_stall_on_points_at_its_client),
		LAB_TEST(close_is_no_recovery_and_the_chronicle_keeps_the_sockets),
		LAB_TEST(jump_in_time_starts_afresh),
		LAB_TEST(strace_is_never_suggested_where_it_can_hang_the_host),
		LAB_TEST(any_history_gives_whole_findings_and_paired_events),
		LAB_TEST(hidden_client_and_hidden_server_are_two_causes),
		LAB_TEST(slow_reader_whose_reads_are_about_a_sample_apart_does_not_flicker),
		LAB_TEST(attempts_that_fail_one_after_another_are_one_finding),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
