/* Each rule on built messages: first the obvious rules that are wrong, then what must be found. */
#include "diagnose_lab.h"

static struct fake *fill_small_sndbuf(struct fake *sender)
{
	send_bulk(sender, 1000000);
	sender->head.idiag_wqueue = 21720;
	sender->mem.sndbuf = 32768;
	sender->mem.wmem_queued = 33500;
	sender->tcp.notsent_bytes = 0;
	sender->tcp.unacked = 15;
	sender->tcp.snd_cwnd = 28;
	sender->tcp.rtt = sender->tcp.min_rtt = 20000;
	return sender;
}

static struct fake *exchange(struct fake *fake)
{
	fake->head.idiag_wqueue = 1000;
	fake->tcp.unacked = 1;
	fake->tcp.rtt = 19600;
	fake->tcp.min_rtt = 7;
	fake->rate =
		(__typeof__(fake->rate)){ 50000, 5000, 1000000, .segs_out = 50, .segs_in = 50 };
	return fake;
}

static const char *plain(struct lab *lab, struct fake *fake)
{
	lab->log.len = 0;
	diagnosis_put_plain(&lab->log, lab->diagnosis, entry_of(lab, fake));
	return buf_cstr(&lab->log);
}

static void small_sndbuf_is_found_though_sndbuf_limited_stays_0(void **state)
{
	fill_small_sndbuf(add_sender(*state));
	assert_holds(expect(*state, VERDICT_SNDBUF_SMALL)->next, "SO_SNDBUF to 16384");
}

static void persist_timer_of_a_paced_sender_is_no_zero_window(void **state)
{
	struct fake *sender = send_bulk(add_sender(*state), 12500000);

	sender->head.idiag_timer = TIMER_PERSIST;
	sender->tcp.unacked = 0;
	sender->tcp.max_pacing_rate = 12500000;
	expect_silence(*state);
	assert_string_equal(plain(*state, sender), "sending 100Mbps, at its pacing limit");
}

static void persist_timer_of_a_corked_sender_is_no_zero_window(void **state)
{
	struct fake *sender = add_sender(*state);

	sender->head.idiag_timer = TIMER_PERSIST;
	sender->head.idiag_wqueue = sender->tcp.notsent_bytes = 60;
	expect_silence(*state);
}

static void persist_timer_under_an_open_window_is_a_local_drop(void **state)
{
	struct fake *sender = close_window(add_sender(*state));

	sender->tcp.snd_wnd = 81920;
	sender->rate.rwnd_limited = 0;
	expect(*state, VERDICT_LOCAL_DROP);
}

static void full_send_queue_is_no_trouble(void **state)
{
	struct fake *sender = send_bulk(add_sender(*state), 12500000);

	expect_silence(*state);
	assert_string_equal(plain(*state, sender), "sending 100Mbps, limited by the network");
}

static void big_receive_queue_is_no_slow_reader(void **state)
{
	struct fake *reader = receive_bulk(add_reader(*state), 12500000);

	send_bulk(add_sender(*state), 12500000);
	reader->head.idiag_rqueue = reader->mem.rmem = 301184;
	reader->mem.rcvbuf = 971000;
	expect_silence(*state);
}

static void delayed_ack_is_neither_a_queue_nor_nagle(void **state)
{
	struct fake *server = exchange(add_sender(*state));

	expect_silence(*state);
	assert_holds(plain(*state, server), "50 exchanges/s");
}

static void lifetime_share_of_rwnd_limited_is_not_current(void **state)
{
	struct fake *sender = send_bulk(add_sender(*state), 1000000);

	sender->tcp.busy_time = 1000000000;
	sender->tcp.rwnd_limited = 980000000;
	expect_silence(*state);
}

static void backoff_and_an_old_ack_are_no_dead_peer(void **state)
{
	struct fake *sender = close_window(add_sender(*state));

	sender->tcp.backoff = 8;
	sender->tcp.last_ack_recv = sender->tcp.last_data_recv = 23644;
	sender->head.idiag_retrans = 1;
	expect(*state, VERDICT_ZERO_WINDOW);
}

static void tcp_drops_are_no_lost_data(void **state)
{
	struct fake *sender = send_bulk(add_sender(*state), 1000000);

	sender->head.idiag_state = STATE_CLOSE_WAIT;
	sender->rate.drops = 25;
	expect_silence(*state);
}

static void retransmits_that_arrive_twice_are_no_loss(void **state)
{
	struct fake *sender = send_bulk(add_sender(*state), 1000000);

	sender->rate.retrans = sender->rate.dsacks = 25;
	expect_silence(*state);
	sender->rate.dsacks = 0;
	run(*state, MS(3000));
	expect(*state, VERDICT_LOSS);
}

static void last_data_sent_is_not_the_age_of_a_syn(void **state)
{
	struct fake *client = add_reader(*state);

	client->head.idiag_state = STATE_SYN_SENT;
	client->head.idiag_wqueue = 1;
	client->head.idiag_timer = TIMER_RETRANSMIT;
	client->head.idiag_retrans = 3;
	client->tcp.last_data_sent = client->tcp.last_ack_recv = 385708;
	assert_holds(expect(*state, VERDICT_CONNECT_UNANSWERED)->summary, "for 3.0 s");
}

static void syn_has_no_window_yet(void **state)
{
	struct fake *client = add_reader(*state);

	client->head.idiag_state = STATE_SYN_SENT;
	client->head.idiag_wqueue = client->tcp.unacked = 1;
	client->tcp.snd_wnd = 0;
	expect_silence(*state);
}

static void rcv_rtt_is_no_round_trip(void **state)
{
	struct fake *reader = receive_bulk(add_reader(*state), 200000);

	reader->tcp.rcv_rtt = 3071000;
	expect_silence(*state);
}

static void delivery_rate_is_no_throughput(void **state)
{
	struct fake *sender = close_window(add_sender(*state));

	sender->tcp.delivery_rate = 26250000;
	expect(*state, VERDICT_ZERO_WINDOW);
	assert_string_equal(plain(*state, sender), "79.6KiB not yet delivered");
}

static void one_burst_of_loss_is_not_reported(void **state)
{
	struct fake *sender = send_bulk(add_sender(*state), 1000000);

	run(*state, MS(1000));
	sender->tcp.total_retrans += 80;
	expect_silence(*state);
}

static void short_pause_of_a_reader_is_not_reported(void **state)
{
	struct fake *sender = send_bulk(add_sender(*state), 1000000);
	struct fake *reader = receive_bulk(add_reader(*state), 1000000);

	run(*state, MS(3000));
	close_window(sender);
	fill_buffer(reader);
	run(*state, MS(800));
	send_bulk(sender, 1000000);
	receive_bulk(reader, 1000000);
	expect_silence(*state);
}

static void full_buffer_that_keeps_nobody_waiting_is_not_reported(void **state)
{
	add_sender(*state);
	fill_buffer(add_reader(*state));
	expect_silence(*state);
}

static void reader_that_is_bound_by_its_processor_is_not_slow(void **state)
{
	struct fake *reader = fill_buffer(add_reader(*state));

	send_bulk(add_sender(*state), 2000000000)->rate.rwnd_limited = 900000;
	reader->rate.received = 2000000000;
	expect_silence(*state);
	assert_string_equal(plain(*state, reader), "receiving 16Gbps, limited by the reader");
}

static struct fake *limit_by_window(struct fake *sender)
{
	send_bulk(sender, 850000)->rate.rwnd_limited = 420000;
	sender->tcp.snd_wnd = 18824;
	sender->tcp.rtt = sender->tcp.min_rtt = 20000;
	return sender;
}

static void sender_alone_cannot_tell_reader_from_buffer(void **state)
{
	limit_by_window(add_sender(*state));
	assert_string_equal(expect(*state, VERDICT_PEER_WINDOW)->command, "sockq --why :47520");
}

static void empty_queue_at_the_peer_means_a_small_buffer(void **state)
{
	limit_by_window(add_sender(*state));
	receive_bulk(add_reader(*state), 850000);
	assert_string_equal(expect(*state, VERDICT_RCVBUF_SMALL)->process, "curl");
}

static void full_queue_at_the_peer_means_a_slow_reader(void **state)
{
	limit_by_window(add_sender(*state));
	fill_buffer(add_reader(*state))->rate.received = 850000;
	assert_holds(expect(*state, VERDICT_READER_SLOW)->summary, "reads only 6.8Mbps");
}

static void slow_reader_is_found_though_bbr_hides_the_window(void **state)
{
	send_bulk(add_sender(*state), 200000)->rate.rwnd_limited = 280000;
	fill_buffer(add_reader(*state))->rate.received = 200000;
	expect(*state, VERDICT_READER_SLOW);
}

static void receiver_alone_knows_that_it_stopped(void **state)
{
	fill_buffer(add_reader(*state));
	assert_true(expect(*state, VERDICT_READER_STOPPED)->members[0].at_fault);
}

static void unread_bytes_count_only_at_a_server_that_is_silent(void **state)
{
	struct fake *server = add_sender(*state), *client = add_reader(*state);

	add_listener(*state, "0.0.0.0", 128);
	client->head.idiag_rqueue = 24;
	server->head.idiag_rqueue = 432;
	server->rate.acked = 300;
	server->tcp.last_data_recv = client->tcp.last_data_recv = 60000;
	expect_silence(*state);
	server->rate.acked = 0;
	server->tcp.last_data_sent = server->tcp.last_data_recv;
	assert_string_equal(expect(*state, VERDICT_READER_STOPPED)->process, "sse");
}

static void window_that_was_taken_back_is_no_silent_peer(void **state)
{
	struct fake *sender = retransmit(add_sender(*state));

	sender->tcp.snd_wnd = 0;
	sender->tcp.last_data_sent = sender->tcp.last_ack_recv;
	fill_buffer(add_reader(*state));
	expect(*state, VERDICT_READER_STOPPED);
}

static void unanswered_window_probes_mean_a_silent_peer(void **state)
{
	struct fake *sender = close_window(add_sender(*state));

	sender->head.idiag_retrans = 3;
	sender->tcp.last_ack_recv = sender->tcp.last_data_recv = 9000;
	expect(*state, VERDICT_PEER_SILENT);
}

static void silence_is_counted_from_the_first_retry_and_not_the_last_ack(void **state)
{
	retransmit(add_sender(*state))->tcp.last_ack_recv = 3600000;
	assert_holds(expect(*state, VERDICT_PEER_SILENT)->summary, "for 1.5 s");
}

static void mtu_blackhole_is_never_certain(void **state)
{
	retransmit(add_sender(*state))->tcp.bytes_acked = 1000;
	assert_false(expect(*state, VERDICT_MTU_BLACKHOLE)->certain);
}

static void lost_trickle_is_no_mtu_blackhole(void **state)
{
	struct fake *sender = retransmit(add_sender(*state));

	sender->tcp.bytes_acked = 600;
	sender->head.idiag_wqueue = 900;
	expect(*state, VERDICT_PEER_SILENT);
}

static void unsent_rest_of_a_request_is_nagle(void **state)
{
	exchange(add_sender(*state))->tcp.notsent_bytes = 80;
	assert_true(expect(*state, VERDICT_NAGLE_DELAY)->certain);
}

static void sysctl_is_blamed_when_the_buffer_is_at_its_limit(void **state)
{
	struct lab *lab = *state;

	lab->tcp_wmem = "4096\t16384\t32768";
	fill_small_sndbuf(add_sender(lab))->netns = 7;
	assert_string_equal(expect(lab, VERDICT_SNDBUF_SMALL)->command,
			    "nsenter -t 101 -n sysctl -w net.ipv4.tcp_wmem='4096 16384 4194304'");
}

static void listener_drops_need_overflows_to_count(void **state)
{
	struct lab *lab = *state;

	add_listener(lab, "0.0.0.0", 128)->rate.drops = 10;
	expect_silence(lab);
	lab->overflows = 9;
	assert_false(expect(lab, VERDICT_ACCEPT_QUEUE_FULL)->certain);
	assert_string_equal(lab->now->counters[0].label, "listen overflows");
}

static void add_time_waits(struct lab *lab, const char *address)
{
	for (int port = 40000; port < 40300; port++)
		add(lab, NULL, address, port, address, 8080)->head.idiag_state = STATE_TIME_WAIT;
}

static void time_wait_that_is_reused_exhausts_no_ports(void **state)
{
	struct lab *lab = *state;

	lab->tw_reuse = "2";
	add_time_waits(lab, "127.0.0.1");
	assert_int_equal(expect(lab, VERDICT_CHURN)->count, 300);
	lab->tw_reuse = "0";
	run(lab, MS(2000));
	expect(lab, VERDICT_PORTS_EXHAUSTED);
}

static void long_download_is_not_blamed_for_churn(void **state)
{
	add(*state, "curl", "127.0.0.1", 39999, "127.0.0.1", 8080);
	add_time_waits(*state, "127.0.0.1");
	assert_string_equal(expect(*state, VERDICT_CHURN)->process, "");
}

static void close_wait_that_still_streams_is_no_leak(void **state)
{
	struct lab *lab = *state;

	add_listener(lab, "0.0.0.0", 128);
	for (int port = 50000; port < 50020; port++) {
		struct fake *fake = add(lab, "sse", "10.0.0.1", 8080, "10.0.0.2", port);

		fake->head.idiag_state = STATE_CLOSE_WAIT;
		fake->owner.pid = FIRST_PID;
		fake->tcp.last_data_recv = 60000;
		fake->rate.acked = 300;
	}
	expect_silence(lab);
	for (size_t i = 0; i < lab->count; i++)
		lab->fakes[i].rate.acked = 0;
	run(lab, MS(9000));
	assert_int_equal(expect(lab, VERDICT_CLOSE_WAIT_LEAK)->count, 20);
}

static void rows_from_proc_show_a_stall_without_certainty(void **state)
{
	close_window(add_sender(*state))->from_proc = true;
	fill_buffer(add_reader(*state))->from_proc = true;
	assert_false(expect(*state, VERDICT_READER_STOPPED)->certain);
	assert_int_equal(((struct lab *)*state)->now->unknown, 2);
}

static void kernel_without_snd_wnd_raises_no_false_alarm(void **state)
{
	struct fake *sender = send_bulk(add_sender(*state), 1000000);

	sender->tcp_len = TCP_STATS_END(sndbuf_limited);
	sender->head.idiag_timer = TIMER_PERSIST;
	expect_silence(*state);
	close_window(sender);
	assert_false(expect(*state, VERDICT_ZERO_WINDOW)->certain);
}

static void request_that_a_stopped_server_leaves_unread_is_certain(void **state)
{
	struct lab *lab = *state;
	struct fake *server = add_sender(lab);

	add_listener(lab, "0.0.0.0", 128);
	server->head.idiag_rqueue = 432;
	server->tcp.last_data_sent = server->tcp.last_data_recv = 60000;
	assert_false(expect(lab, VERDICT_READER_STOPPED)->certain);
	lab->doing = "stopped";
	assert_true(expect(lab, VERDICT_READER_STOPPED)->certain);
}

static void peer_that_still_sends_is_not_called_down(void **state)
{
	struct fake *sender = retransmit(add_sender(*state));

	assert_holds(expect(*state, VERDICT_PEER_SILENT)->summary, "The peer is down");
	sender->tcp.last_ack_recv = 0;
	run(*state, MS(200));
	assert_holds(((struct lab *)*state)->now->findings[0]->summary, "so it is up");
}

static void window_on_a_short_path_points_at_the_reader(void **state)
{
	send_bulk(add_sender(*state), 90000)->rate.rwnd_limited = 990000;
	assert_holds(expect(*state, VERDICT_PEER_WINDOW)->summary, "probably reads slowly");
}

static void deep_queue_tells_of_its_loss_and_excuses_no_heavy_one(void **state)
{
	struct fake *sender = send_bulk(add_sender(*state), 1448000);

	sender->tcp.unacked = 20;
	sender->tcp.rtt = 12000;
	sender->rate.retrans = 50;
	assert_holds(expect(*state, VERDICT_PATH_QUEUE)->summary, "5.0% of the packets are lost");
	sender->rate.retrans = 400;
	run(*state, MS(2000));
	expect(*state, VERDICT_LOSS);
}

static void late_ack_tells_who_spoke_last_within_one_tick(void **state)
{
	struct fake *server = add_sender(*state), *client = add_reader(*state);

	add_listener(*state, "0.0.0.0", 128);
	client->tcp.last_data_sent = client->tcp.last_data_recv = client->tcp.last_ack_recv = 7000;
	server->tcp = client->tcp;
	expect_silence(*state);
	assert_string_equal(plain(*state, server),
			    "idle for 12 s; cannot tell if an answer is due");
	server->tcp.last_ack_recv -= 40;
	run(*state, MS(200));
	assert_string_equal(plain(*state, client), "idle for 12 s");
	server->tcp.last_ack_recv += 40;
	client->tcp.last_ack_recv -= 40;
	run(*state, MS(200));
	assert_string_equal(plain(*state, server), "request read 12 s ago, not answered yet");
	assert_string_equal(plain(*state, client), "request delivered 12 s ago, nothing back yet");
	client->tcp.last_ack_recv = 1000; /* the answer to a keepalive probe */
	run(*state, MS(200));
	assert_holds(plain(*state, client), "cannot tell");
}

static void churn_counts_what_a_local_server_closed_and_gives_the_present_rate(void **state)
{
	struct lab *lab = *state;

	lab->tw_reuse = "0";
	add_listener(lab, "0.0.0.0", 128);
	for (int i = 0; i < 300; i++) {
		struct fake *fake = add(lab, NULL, "127.0.0.1", 8080, "127.0.0.1", 40000 + i);

		fake->head.idiag_state = STATE_TIME_WAIT;
		fake->head.idiag_expires = i < 150 ? 59000 : 5000;
	}
	assert_holds(expect(lab, VERDICT_CHURN)->summary,
		     "about 50 short connections a second to 127.0.0.1:8080");
}

static void queue_without_times_stays_stalled_at_any_interval(void **state)
{
	for (int seconds = 1; seconds <= 5; seconds += 2) {
		void *own;

		lab_open(&own);

		struct lab *lab = own;

		lab->interval = MS(1000 * seconds);
		add_listener(lab, "0.0.0.0", 128)->head.idiag_rqueue = 3;
		run(lab, 2 * lab->interval);
		assert_int_equal(lab->now->finding_count, 0);
		for (int i = 0; i < 6; i++) {
			run(lab, lab->interval);
			assert_int_equal(lab->now->finding_count, 1);
			assert_int_equal(lab->now->findings[0]->until, lab->now->time);
		}
		lab_close(&own);
	}
}

static void queue_of_a_stopped_server_is_certain(void **state)
{
	struct lab *lab = *state;

	add_listener(lab, "0.0.0.0", 128)->head.idiag_rqueue = 1;
	lab->doing = "stopped";

	const struct finding *finding = expect(lab, VERDICT_ACCEPT_STALLED);

	assert_true(finding->certain);
	assert_holds(finding->summary, "1 connection waits. To its client it looks connected.");
}

static void want_of_descriptors_is_said_first(void **state)
{
	struct lab *lab = *state;
	struct fake *listener = add_listener(lab, "0.0.0.0", 128);

	listener->head.idiag_rqueue = 3;
	listener->owner.fd = 99;
	lab->fd_limit = "100";
	lab->doing = "epoll_wait";

	const struct finding *finding = expect(lab, VERDICT_ACCEPT_STALLED);

	assert_string_equal(finding->phrase, "probably out of descriptors, 3 waiting");
	assert_holds(finding->summary,
		     "3 connections wait. It has probably run out of descriptors");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LAB_TEST(small_sndbuf_is_found_though_sndbuf_limited_stays_0),
		LAB_TEST(persist_timer_of_a_paced_sender_is_no_zero_window),
		LAB_TEST(persist_timer_of_a_corked_sender_is_no_zero_window),
		LAB_TEST(persist_timer_under_an_open_window_is_a_local_drop),
		LAB_TEST(full_send_queue_is_no_trouble),
		LAB_TEST(big_receive_queue_is_no_slow_reader),
		LAB_TEST(delayed_ack_is_neither_a_queue_nor_nagle),
		LAB_TEST(lifetime_share_of_rwnd_limited_is_not_current),
		LAB_TEST(backoff_and_an_old_ack_are_no_dead_peer),
		LAB_TEST(tcp_drops_are_no_lost_data),
		LAB_TEST(retransmits_that_arrive_twice_are_no_loss),
		LAB_TEST(last_data_sent_is_not_the_age_of_a_syn),
		LAB_TEST(syn_has_no_window_yet),
		LAB_TEST(rcv_rtt_is_no_round_trip),
		LAB_TEST(delivery_rate_is_no_throughput),
		LAB_TEST(one_burst_of_loss_is_not_reported),
		LAB_TEST(short_pause_of_a_reader_is_not_reported),
		LAB_TEST(full_buffer_that_keeps_nobody_waiting_is_not_reported),
		LAB_TEST(reader_that_is_bound_by_its_processor_is_not_slow),
		LAB_TEST(sender_alone_cannot_tell_reader_from_buffer),
		LAB_TEST(empty_queue_at_the_peer_means_a_small_buffer),
		LAB_TEST(full_queue_at_the_peer_means_a_slow_reader),
		LAB_TEST(slow_reader_is_found_though_bbr_hides_the_window),
		LAB_TEST(receiver_alone_knows_that_it_stopped),
		LAB_TEST(unread_bytes_count_only_at_a_server_that_is_silent),
		LAB_TEST(window_that_was_taken_back_is_no_silent_peer),
		LAB_TEST(unanswered_window_probes_mean_a_silent_peer),
		LAB_TEST(silence_is_counted_from_the_first_retry_and_not_the_last_ack),
		LAB_TEST(mtu_blackhole_is_never_certain),
		LAB_TEST(lost_trickle_is_no_mtu_blackhole),
		LAB_TEST(unsent_rest_of_a_request_is_nagle),
		LAB_TEST(sysctl_is_blamed_when_the_buffer_is_at_its_limit),
		LAB_TEST(listener_drops_need_overflows_to_count),
		LAB_TEST(time_wait_that_is_reused_exhausts_no_ports),
		LAB_TEST(long_download_is_not_blamed_for_churn),
		LAB_TEST(close_wait_that_still_streams_is_no_leak),
		LAB_TEST(rows_from_proc_show_a_stall_without_certainty),
		LAB_TEST(kernel_without_snd_wnd_raises_no_false_alarm),
		LAB_TEST(request_that_a_stopped_server_leaves_unread_is_certain),
		LAB_TEST(peer_that_still_sends_is_not_called_down),
		LAB_TEST(window_on_a_short_path_points_at_the_reader),
		LAB_TEST(deep_queue_tells_of_its_loss_and_excuses_no_heavy_one),
		LAB_TEST(late_ack_tells_who_spoke_last_within_one_tick),
		LAB_TEST(churn_counts_what_a_local_server_closed_and_gives_the_present_rate),
		LAB_TEST(queue_without_times_stays_stalled_at_any_interval),
		LAB_TEST(queue_of_a_stopped_server_is_certain),
		LAB_TEST(want_of_descriptors_is_said_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
