#include "excerpt.h"

#include "model/connection.h"
#include "model/tcp_info.h"

enum {
	/* Before the last interval. The diagnosis remembers no traffic that is older. */
	SILENT_FOR = 6 * USEC_PER_SEC,
};

/* One pass over a sample. */
struct pass {
	struct excerpt *excerpt;
	const struct map *keep;
	size_t sockets, idle;
	batch_fn *emit;
	void *context;
};

static struct excerpt *excerpt_of(struct source *source)
{
	return CONTAINER_OF(source, struct excerpt, source);
}

static bool decode_connection(struct sock *sock, const struct batch *batch,
			      const struct nlmsghdr *msg)
{
	struct error ignored;

	return batch->table == TABLE_TCP && batch->origin == ORIGIN_DUMP &&
	       !sock_decode(sock, batch, msg, &ignored) && sock->dport;
}

/* Unanswered keepalives make a finding of a connection that carries nothing. */
static bool is_idle(const struct sock *sock, int64_t interval)
{
	const struct inet_diag_msg *head = sock_head(sock);
	struct tcp_stats tcp;

	sock_read_part(sock, PART_TCP_INFO, &tcp, sizeof(tcp));
	return sock->state == STATE_ESTABLISHED && sock->inode && !sock->recv_q && !sock->send_q &&
	       !head->idiag_retrans &&
	       MIN(tcp.last_data_sent, tcp.last_data_recv) >=
		       (interval + SILENT_FOR) / USEC_PER_MSEC;
}

/* Either end keeps both. */
static int classify(void *context, const struct batch *batch, struct error *err)
{
	struct pass *pass = context;
	struct excerpt *excerpt = pass->excerpt;
	int64_t interval = player_about(excerpt->whole->player)->interval;
	struct sock sock;

	BATCH_FOR_EACH(msg, batch) {
		pass->sockets++;
		if (!decode_connection(&sock, batch, msg))
			continue;
		if (is_idle(&sock, interval) && map_get(pass->keep, sock_key(&sock)) == MAP_NONE) {
			map_add(&excerpt->connections, sock_connection_id(&sock), true);
			pass->idle++;
		} else {
			map_set(&excerpt->connections, sock_connection_id(&sock), false);
		}
	}
	breathe(&excerpt->sampler->breather);
	return 0;
}

static bool stays(void *context, const struct batch *batch, const struct nlmsghdr *msg)
{
	struct excerpt *excerpt = context;
	const struct query *query = excerpt->sampler->query;
	struct row row = { .host = excerpt->sampler->host };

	if (!decode_connection(&row.sock, batch, msg) ||
	    map_get(&excerpt->connections, sock_connection_id(&row.sock)) != true)
		return true;
	excerpt->left_out += selection_has(&query->selection, &row.sock) &&
			     (!query->filter || filter_matches(query->filter, &row));
	return false;
}

static int abridge(void *context, const struct batch *batch, struct error *err)
{
	const struct pass *pass = context;

	breathe(&pass->excerpt->sampler->breather);
	return batch_emit_passing(batch, stays, pass->excerpt, pass->emit, pass->context, err);
}

static int dump(struct source *source, const struct request *request, batch_fn *emit, void *context,
		struct error *err)
{
	struct pass pass = { excerpt_of(source), .emit = emit, .context = context };

	pass.excerpt->left_out = 0;
	return playback_dump(&pass.excerpt->whole->source, request, abridge, &pass, err);
}

static int find(struct source *source, const struct request *request, const struct sock *sock,
		batch_fn *emit, void *context, struct error *err)
{
	return player_presence(excerpt_of(source)->whole->player, sock);
}

static int advance(struct source *source, struct moment *time, struct error *err)
{
	return playback_advance(&excerpt_of(source)->whole->source, time, err);
}

bool excerpt_choose(struct excerpt *excerpt, struct playback *whole, const struct sampler *sampler,
		    uint64_t number, const struct map *keep)
{
	struct pass pass = { excerpt, keep };
	struct error ignored;

	excerpt->source = (struct source){ .dump = dump, .find = find, .advance = advance };
	excerpt->whole = whole;
	excerpt->sampler = sampler;
	map_clear(&excerpt->connections);
	/* Those that are left out could not be counted by a late filter. */
	if (keep && !(filter_needs(sampler->query->filter) & NEEDS_LATE) &&
	    player_seek(whole->player, number))
		playback_dump(&whole->source, sampler->request, classify, &pass, &ignored);
	if (2 * pass.idle > pass.sockets)
		return true;
	excerpt_free(excerpt);
	return false;
}

void excerpt_free(struct excerpt *excerpt)
{
	map_free(&excerpt->connections);
	*excerpt = (struct excerpt){ 0 };
}
