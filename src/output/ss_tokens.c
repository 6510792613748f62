#include "ss_tokens.h"

#include <linux/unix_diag.h>

#include "base/escape.h"
#include "model/tcp_info.h"

uint32_t ss_options_needs(const struct ss_options *show)
{
	return (show->info ? NEED_INFO | NEED_CC : 0) | (show->memory ? NEED_SKMEM : 0) |
	       (show->tos ? NEED_TOS : 0) | (show->extended ? NEED_DETAILS : 0) |
	       (show->packet_filter ? NEED_PACKET_FILTER : 0) |
	       (show->processes ? NEED_OWNERS : 0) | (show->threads ? NEED_THREADS : 0) |
	       (show->resolve ? NEED_HOSTNAMES : 0);
}

static void put_context(const struct ss_line *line, const char *label, enum fact fact, uint64_t key)
{
	const char *context = host_ask(line->row->host, fact, 0, key);

	buf_puts(line->out, label);
	escape_text(line->out, str_of(context ? context : "unavailable"), ESCAPE_QUOTES);
}

void ss_put_users(const struct ss_line *line)
{
	struct holders holders = row_holders(line->row);
	struct buf *out = line->out;

	if (!holders.count || line->row->sock.table == TABLE_NETLINK)
		return;
	buf_puts(out, " users:(");
	for (const struct holder *holder = holders.items + holders.count;
	     holder-- > holders.items;) {
		buf_puts(out, "(\"");
		escape_text(out, str_of(holder->name), ESCAPE_QUOTES);
		buf_put_labelled(out, "\",pid=", holder->pid);
		if (line->show->threads)
			buf_put_labelled(out, ",tid=", holder->tid);
		if (line->show->contexts)
			put_context(line, ",proc_ctx=", FACT_PROCESS_CONTEXT, holder->pid);
		buf_put_labelled(out, ",fd=", (uint32_t)holder->fd);
		if (line->show->socket_contexts)
			put_context(line, ",sock_ctx=", FACT_SOCKET_CONTEXT, holder_key(holder));
		buf_puts(out, "),");
	}
	out->data[out->len - 1] = ')';
}

/* Coarser as it grows, and always cut rather than rounded. */
static void put_countdown(struct buf *out, uint64_t msec)
{
	uint64_t minutes = msec / 60000;
	uint64_t seconds = msec / 1000 % 60;

	if (minutes) {
		buf_put_u64(out, minutes);
		buf_puts(out, "min");
		if (minutes > 9 || !seconds)
			return;
	}
	if (!seconds) {
		BUF_FMT(out, fmt_padded, msec, msec ? 3 : 1);
		buf_puts(out, "ms");
		return;
	}
	buf_put_u64(out, seconds);
	if (msec < 10000 && msec % 1000) {
		buf_putc(out, '.');
		BUF_FMT(out, fmt_padded, msec % 1000, 3);
	}
	buf_puts(out, "sec");
}

static void put_timer(const struct ss_line *line)
{
	const struct inet_diag_msg *head = sock_head(&line->row->sock);

	if (!head->idiag_timer)
		return;
	buf_puts(line->out, " timer:(");
	buf_put_str(line->out, field_get(F_timer, line->row).text);
	buf_putc(line->out, ',');
	put_countdown(line->out, head->idiag_expires);
	buf_put_labelled(line->out, ",", head->idiag_retrans);
	buf_putc(line->out, ')');
}

/* As printf's %#x, which gives a bare 0. */
static void put_hex_field(const struct ss_line *line, const char *label, struct value value)
{
	if (!value.present)
		return;
	buf_puts(line->out, label);
	if (value.u)
		buf_puts(line->out, "0x");
	BUF_FMT(line->out, fmt_hex, value.u);
}

static void put_cgroup(const struct ss_line *line)
{
	struct str id = sock_part(&line->row->sock, PART_CGROUP);

	if (id.len < 8 || !load_u64(id.ptr))
		return;

	const char *path = host_ask(line->row->host, FACT_CGROUP_PATH, 0, load_u64(id.ptr));

	buf_puts(line->out, " cgroup:");
	if (path) {
		escape_text(line->out, str_of(path), 0);
	} else {
		buf_puts(line->out, "unreachable:");
		BUF_FMT(line->out, fmt_hex, load_u64(id.ptr));
	}
}

void ss_put_identity(const struct ss_line *line)
{
	const struct sock *sock = &line->row->sock;
	struct value mark = field_get(F_fwmark, line->row);

	if (sock->uid)
		buf_put_labelled(line->out, " uid:", sock->uid);
	buf_put_labelled(line->out, " ino:", sock->inode);
	buf_puts(line->out, " sk:");
	BUF_FMT(line->out, fmt_hex, sock->cookie);
	if (mark.present && mark.u)
		put_hex_field(line, " fwmark:", mark);
	put_cgroup(line);
}

static void put_shutdown(const struct ss_line *line)
{
	static const char arrows[][5] = { " <->", " -->", " <--", " ---" };
	struct str shutdown = sock_part(&line->row->sock, PART_SHUTDOWN);

	if (shutdown.len)
		buf_put(line->out, arrows[shutdown.ptr[0] & 3], 4);
}

void ss_put_skmem(const struct ss_line *line)
{
	static const struct str labels[] = {
		STR_INIT(" skmem:(r"), STR_INIT(",rb"), STR_INIT(",t"),
		STR_INIT(",tb"),       STR_INIT(",f"),	STR_INIT(",w"),
		STR_INIT(",o"),	       STR_INIT(",bl"), STR_INIT(",d"),
	};
	struct str skmem = sock_part(&line->row->sock, PART_SKMEM);
	size_t count = MIN(skmem.len / 4, ARRAY_LEN(labels));

	for (size_t i = 0; i < count; i++) {
		buf_put_str(line->out, labels[i]);
		buf_put_u64(line->out, load_u32(skmem.ptr + i * 4));
	}
	if (count)
		buf_putc(line->out, ')');
}

static void put_sockopts(const struct ss_line *line)
{
	static const char *const names[] = {
		" recverr",	      " is_icsk",	  " freebind",	    " hdrincl",
		" mc_loop",	      " transparent",	  " mc_all",	    " nodefrag",
		" bind_addr_no_port", " recverr_rfc4884", " defer_connect",
	};
	const struct sock *sock = &line->row->sock;

	if (!sock_attr(sock, INET_DIAG_SOCKOPT).len)
		return;
	buf_puts(line->out, line->show->oneline ? " inet-sockopt: (" : "\n\tinet-sockopt: (");
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		const struct place flag = { .part = PART_ATTRS,
					    .attr = INET_DIAG_SOCKOPT,
					    .offset = i / 8,
					    .size = 1,
					    .shift = i % 8,
					    .bits = 1 };
		uint64_t set = 0;

		if (place_read(&flag, sock, &set) && set)
			buf_puts(line->out, names[i]);
	}
	buf_putc(line->out, ')');
}

static void put_internals(const struct ss_line *line)
{
	const struct sock *sock = &line->row->sock;

	if (sock->origin == ORIGIN_PROC) {
		if (line->show->info)
			ss_put_protocol_info(line);
		return;
	}
	if (!line->show->memory && !(line->show->info && sock->table != TABLE_UDP))
		return;
	ss_continue_line(line);
	if (line->show->memory)
		ss_put_skmem(line);
	if (!line->show->info)
		return;
	if (sock->table == TABLE_MPTCP || sock->table == TABLE_SCTP)
		ss_put_protocol_info(line);
	else if (sock->table == TABLE_TCP || sock->table == TABLE_DCCP)
		ss_put_tcp_info(line);
}

static void put_inet_extras(const struct ss_line *line)
{
	const struct ss_options *show = line->show;
	const struct row *row = line->row;

	if (show->timers)
		put_timer(line);
	if (show->extended && (row->sock.origin != ORIGIN_PROC || row->sock.table == TABLE_TCP)) {
		struct value v6only = field_get(F_v6only, row);

		ss_put_identity(line);
		if (v6only.present && row->sock.family == AF_INET6)
			buf_put_labelled(line->out, " v6only:", v6only.u);
		put_shutdown(line);
	}
	if (show->tos) {
		put_hex_field(line, " tos:", field_get(F_tos, row));
		put_hex_field(line, " tclass:", field_get(F_tclass, row));
		put_hex_field(line, " class_id:", field_get(F_class_id, row));
	}
	if (show->cgroup)
		put_cgroup(line);
	if (show->sockopt)
		put_sockopts(line);
	put_internals(line);
	if (show->bpf_maps)
		ss_put_bpf_storage(line);
}

static void put_unix_extras(const struct ss_line *line)
{
	const struct sock *sock = &line->row->sock;

	if (line->show->memory)
		ss_put_skmem(line);
	if (!line->show->extended || sock->origin == ORIGIN_PROC)
		return;

	struct str file = sock_attr(sock, UNIX_DIAG_VFS);
	struct str waiting = sock_attr(sock, UNIX_DIAG_ICONS);

	put_shutdown(line);
	if (file.len >= sizeof(struct unix_diag_vfs)) {
		/* In the kernel's own encoding, not stat's. */
		uint32_t device =
			load_u32(file.ptr + offsetof(struct unix_diag_vfs, udiag_vfs_dev));

		buf_put_labelled(line->out, " ino:", load_u32(file.ptr));
		buf_put_labelled(line->out, " dev:", device >> 20);
		buf_put_labelled(line->out, "/", device & 0xfffff);
	}
	if (sock->state == STATE_LISTEN)
		buf_puts(line->out, " peers:");
	for (size_t at = 0; at + 4 <= waiting.len; at += 4)
		buf_put_labelled(line->out, " ", load_u32(waiting.ptr + at));
}

void ss_put_extras(const struct ss_line *line)
{
	if (sock_is_inet(&line->row->sock))
		put_inet_extras(line);
	else if (line->row->sock.table == TABLE_UNIX)
		put_unix_extras(line);
	else
		ss_put_rare_extras(line);
}
