/* Made-up sockets under a real tracker, diagnosis and view, whose screen is read as text. */
#pragma once

#include <arpa/inet.h>
#include <locale.h>
#include <stdio.h>
#include <wchar.h>

#include "base/escape.h"
#include "model/tcp_info.h"
#include "unit.h"
#include "view/view.h"

struct fake {
	uint32_t cookie; /* also its inode and pid */
	const char *process;
	uint16_t sport, dport;
	const char *dst; /* an IPv6 address; else both ends are 127.0.0.1, or `both` */
	enum state state;
	uint32_t recv_q, send_q;
	uint64_t per_second; /* bytes acknowledged */
	uint64_t received;
	uint32_t rtt;
	bool blocked; /* by a zero window */
	const char *both;
	bool heard; /* it is a close event, and comes once */
	uint8_t retries;
	bool asked; /* it has sent a request and heard nothing */
};

enum {
	FAKES_MAX = 2048,
	BUFFER_SIZE = 128 << 10,
};

struct world {
	struct host host;
	struct holder holder[FAKES_MAX];
	struct fake fakes[FAKES_MAX];
	size_t count;
	struct tracker tracker;
	struct diagnosis *diagnosis;
	struct scene scene;
	struct journal journal;
	struct view_status status;
	struct view *view;
	struct grid grid;
	struct buf text;
	int width, height;
};

static inline const char *ask(struct host *host, const struct question *question)
{
	return NULL;
}

static inline struct holders holders(struct host *host, uint32_t inode)
{
	const struct holder *holder = &CONTAINER_OF(host, struct world, host)->holder[inode];

	return (struct holders){ holder, holder->pid != 0 };
}

static inline struct fake *add(struct world *world, struct fake fake)
{
	struct holder *holder = &world->holder[++world->count];

	fake.cookie = (uint32_t)world->count;
	fake.state = fake.state ? fake.state : STATE_ESTABLISHED;
	*holder = (struct holder){ .pid = fake.process ? 100 + fake.cookie : 0 };
	snprintf(holder->name, sizeof(holder->name), "%s", fake.process ? fake.process : "");
	world->fakes[world->count - 1] = fake;
	return &world->fakes[world->count - 1];
}

#define ADD(world, ...) add(world, (struct fake){ __VA_ARGS__ })

static inline void track(struct world *world, const struct fake *fake)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg head;
		struct nlattr info_attr;
		char info[sizeof(struct tcp_stats)];
		struct nlattr mem_attr;
		struct skmem mem;
	} message = {
		.header.nlmsg_len = sizeof(message),
		.head = { .idiag_family = fake->dst ? AF_INET6 : AF_INET,
			  .idiag_state = fake->state,
			  .idiag_retrans = fake->retries,
			  .idiag_inode = fake->cookie,
			  .idiag_rqueue = fake->recv_q,
			  .idiag_wqueue = fake->send_q,
			  .id = { .idiag_sport = htons(fake->sport),
				  .idiag_dport = htons(fake->dport),
				  .idiag_src = { htonl(INADDR_LOOPBACK) },
				  .idiag_dst = { fake->dport || fake->heard ? htonl(INADDR_LOOPBACK)
									    : 0 },
				  .idiag_cookie = { fake->cookie } } },
		.info_attr = { NLA_HDRLEN + sizeof(struct tcp_stats), INET_DIAG_INFO },
		.mem_attr = { NLA_HDRLEN + sizeof(struct skmem), INET_DIAG_SKMEMINFO },
		.mem = { .rmem = fake->recv_q,
			 .rcvbuf = BUFFER_SIZE,
			 .wmem_queued = fake->send_q,
			 .sndbuf = BUFFER_SIZE },
	};
	struct tcp_stats tcp = {
		.state = fake->state,
		.snd_mss = 1448,
		.snd_cwnd = 10,
		.rtt = fake->rtt,
		.min_rtt = fake->rtt,
		.bytes_acked = fake->per_second * world->tracker.sample,
		.bytes_received = fake->received,
		.notsent_bytes = fake->blocked ? fake->send_q : 0,
		.snd_wnd = fake->blocked ? 0 : 65535,
		.rcv_wnd = 65535,
		.data_segs_out = fake->asked,
		.last_data_sent = 8000,
		.last_data_recv = 8000,
	};
	struct batch batch = { .table = TABLE_TCP,
			       .origin = fake->heard ? ORIGIN_CLOSED : ORIGIN_DUMP };
	struct error err;
	struct sock sock;

	if (fake->both) {
		inet_pton(AF_INET, fake->both, message.head.id.idiag_src);
		inet_pton(AF_INET, fake->both, message.head.id.idiag_dst);
	}
	if (fake->dst) {
		inet_pton(AF_INET6, "2001:db8::1", message.head.id.idiag_src);
		inet_pton(AF_INET6, fake->dst, message.head.id.idiag_dst);
	}
	memcpy(message.info, &tcp, sizeof(tcp));
	assert_int_equal(sock_decode(&sock, &batch, &message.header, &err), 0);
	tracker_add(&world->tracker, &sock, world->tracker.time);
}

static inline void begin_sample(struct world *world)
{
	int64_t now = (world->tracker.sample + 1) * USEC_PER_SEC;

	scene_unsettle(&world->scene);
	tracker_begin(&world->tracker, (struct moment){ 14 * 3600 * USEC_PER_SEC + now, now });
}

/* A fake whose state is UNKNOWN has closed. */
static inline void end_sample(struct world *world)
{
	struct tracker *tracker = &world->tracker;

	for (size_t i = 0; i < world->count; i++) {
		if (world->fakes[i].state)
			track(world, &world->fakes[i]);
		if (world->fakes[i].heard)
			world->fakes[i].state = STATE_UNKNOWN;
	}
	TRACKER_FOR_EACH(entry, tracker) {
		tracker_settle(tracker, entry, true);
	}
	tracker_end(tracker);
	TRACKER_FOR_EACH(entry, tracker) {
		entry->selected = true;
	}
	diagnose_join(tracker, NULL);
	diagnosis_update(world->diagnosis, tracker, NULL);
	scene_update(&world->scene, diagnosis_conclude(world->diagnosis));
	journal_add(&world->journal, diagnosis_conclude(world->diagnosis), tracker->time.wall);
	world->status.first = world->status.first ? world->status.first : tracker->time.wall;
	world->status.scanned = world->status.last = tracker->time.wall;
}

static inline void sample(struct world *world, int times)
{
	while (times--) {
		begin_sample(world);
		end_sample(world);
	}
}

static inline void open_view(struct world *world, struct view_setup setup)
{
	struct error err;

	view_free(world->view);
	setup.status = &world->status;
	setup.filter = "";
	assert_int_equal(view_new(&world->view, &setup, &err), 0);
}

static inline int set_up(void **state)
{
	struct world *world = MEM_NEW(struct world);

	world->host = (struct host){ .ask = ask, .holders = holders };
	world->tracker = (struct tracker){ .host = &world->host,
					   .linger = 3 * USEC_PER_SEC,
					   .knows_age = true };
	world->diagnosis = diagnosis_new();
	world->scene = (struct scene){ .tracker = &world->tracker, .diagnosis = world->diagnosis };
	world->status = (struct view_status){ .scene = &world->scene,
					      .journal = &world->journal,
					      .interval = USEC_PER_SEC,
					      .speed = 1 };
	world->width = 80;
	world->height = 24;
	open_view(world, (struct view_setup){ .exact = true });
	*state = world;
	return 0;
}

static inline int tear_down(void **state)
{
	struct world *world = *state;

	view_free(world->view);
	scene_clear(&world->scene);
	journal_free(&world->journal);
	diagnosis_free(world->diagnosis);
	tracker_clear(&world->tracker);
	grid_free(&world->grid);
	buf_free(&world->text);
	free(world);
	return 0;
}

static inline const char *screen(struct world *world)
{
	view_study(world->view, NULL);
	grid_reset(&world->grid, world->width, world->height);
	view_draw(world->view, &world->grid);
	world->text.len = 0;
	for (int y = 0; y < world->height; y++) {
		for (int x = 0; x < world->width; x++) {
			const struct glyph *glyph = grid_at(&world->grid, x, y);

			if (glyph->code)
				buf_printf(&world->text, "%lc", (wint_t)glyph->code);
		}
		while (world->text.len && world->text.data[world->text.len - 1] == ' ')
			world->text.len--;
		buf_putc(&world->text, '\n');
	}
	return buf_cstr(&world->text);
}

/* The first line that holds the text, or NULL. Valid until the next look at the screen. */
static inline const char *line_with(struct world *world, const char *text)
{
	char *at = strstr(screen(world), text);

	if (!at)
		return NULL;
	*strchr(at + 1, '\n') = '\0';
	while (at > world->text.data && at[-1] != '\n')
		at--;
	return at;
}

static inline void expect(struct world *world, const char *marker, const char *text)
{
	const char *line = line_with(world, marker);

	if (!line || !strstr(line, text))
		fail_msg("no line with \"%s\" and \"%s\":\n%s", marker, text, screen(world));
}

static inline void expect_none(struct world *world, const char *text)
{
	if (line_with(world, text))
		fail_msg("\"%s\" is shown:\n%s", text, screen(world));
}

static inline void expect_before(struct world *world, const char *first, const char *second)
{
	const char *at = strstr(screen(world), first);

	if (!at || !strstr(at, second) || strstr(world->text.data, second) < at)
		fail_msg("\"%s\" is not before \"%s\":\n%s", first, second, world->text.data);
}

static inline const char *selected(struct world *world)
{
	const char *at = strstr(screen(world), "\n>");

	assert_non_null(at);
	*strchr(at + 1, '\n') = '\0';
	return at + 1;
}

static inline struct action press(struct world *world, uint32_t key)
{
	screen(world);
	return view_input(world->view, (struct input){ key });
}

static inline void type(struct world *world, const char *keys)
{
	while (*keys)
		press(world, (uint8_t)*keys++);
}

static inline struct action click(struct world *world, const char *text)
{
	const char *at = strstr(screen(world), text);
	const char *start = world->text.data;
	struct input input = { PRESS_CLICK };

	assert_non_null(at);
	for (const char *end; (end = strchr(start, '\n')) < at; start = end + 1)
		input.y++;
	input.x = (int)text_width((struct str){ start, (size_t)(at - start) });
	return view_input(world->view, input);
}

/* Returns the sender, whose reader is the next fake. */
static inline struct fake *add_stall(struct world *world)
{
	ADD(world, .process = "sse", .sport = 8080, .state = STATE_LISTEN, .send_q = 128);

	struct fake *sender = ADD(world, .process = "sse", .sport = 8080, .dport = 47520,
				  .send_q = 100000, .blocked = true);

	ADD(world, .process = "curl", .sport = 47520, .dport = 8080, .recv_q = 126000);
	return sender;
}

static inline void add_clients(struct world *world, int count)
{
	for (int i = 0; i < count; i++)
		ADD(world, .process = i % 2 ? "odd" : "even", .sport = (uint16_t)(40000 + i),
		    .dport = 443, .rtt = (uint32_t)(1 + hash_u64((uint64_t)i) % 900000));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
