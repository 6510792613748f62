#include "words.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/scale.h"

enum {
	/* A socket may be shared by thousands of workers, and each question reads /proc. */
	HOLDERS_ASKED = 64,
	SYSCTL_NUMBERS = 3,
};

const char *text(struct words *words, const char *format, ...)
{
	va_list args;
	AUTO_FREE char *whole = NULL;

	va_start(args, format);
	int len = vasprintf(&whole, format, args);
	va_end(args);
	if (len < 0)
		mem_exhausted();
	return arena_dup(words->arena, whole, (size_t)len);
}

static const char *keep(struct words *words, struct buf *buf)
{
	return arena_dup(words->arena, buf_cstr(buf), buf->len);
}

static const char *escaped(struct words *words, struct str untrusted)
{
	AUTO_BUF buf = { 0 };

	escape_text(&buf, untrusted, ESCAPE_NUL_AS_AT);
	return keep(words, &buf);
}

const char *as_span(struct words *words, int64_t usec)
{
	AUTO_BUF buf = { 0 };

	finding_put_span(&buf, usec);
	return keep(words, &buf);
}

static const char *scaled(struct words *words, void (*put)(struct buf *, double), double value)
{
	AUTO_BUF buf = { 0 };

	put(&buf, value);
	return keep(words, &buf);
}

const char *as_usec(struct words *words, double usec)
{
	return scaled(words, scale_put_usec, usec);
}

const char *as_bytes(struct words *words, double bytes)
{
	return scaled(words, scale_put_bytes, bytes);
}

const char *as_rate(struct words *words, double bytes_per_sec)
{
	return scaled(words, scale_put_bit_rate, bytes_per_sec);
}

const char *as_number(struct words *words, double number)
{
	return scaled(words, scale_put_number, number);
}

const char *probably(const struct words *words)
{
	return words->certain ? "" : "probably ";
}

static bool holder_is_stopped(struct host *host, const struct holder *holder)
{
	const char *doing = host_ask(host, FACT_PROCESS_DOING, 0, holder->pid);

	return doing && !strcmp(doing, "stopped");
}

/* A master process holds its workers' sockets too, but only waits for them. */
static int suspicion(struct host *host, const struct holder *holder)
{
	static const char *const supervising[] = { "rt_sigsuspend", "wait4", "waitid" };
	const char *doing = host_ask(host, FACT_PROCESS_DOING, 0, holder->pid);

	for (size_t i = 0; doing && i < ARRAY_LEN(supervising); i++)
		if (!strcmp(doing, supervising[i]))
			return 0;
	return holder_is_stopped(host, holder) ? 2 : 1;
}

const struct holder *entry_holder(const struct tracked *entry)
{
	struct host *host = entry->row.host;
	struct holders holders =
		row_holders(entry_is_queued(entry) ? &entry->listener->row : &entry->row);
	const struct holder *chosen = holders.count ? holders.items : NULL;

	for (size_t i = 1; i < MIN(holders.count, HOLDERS_ASKED); i++)
		if (suspicion(host, &holders.items[i]) > suspicion(host, chosen))
			chosen = &holders.items[i];
	return chosen;
}

unsigned long entry_fd_limit(const struct tracked *entry)
{
	const struct holder *holder = entry_holder(entry);
	const char *limit =
		holder ? host_ask(entry->row.host, FACT_PROCESS_FD_LIMIT, 0, holder->pid) : NULL;

	return limit ? strtoul(limit, NULL, 10) : 0;
}

bool entry_is_stopped(const struct tracked *entry)
{
	const struct holder *holder = entry_holder(entry);

	return holder && holder_is_stopped(entry->row.host, holder);
}

const char *address_of(struct words *words, const struct tracked *entry, enum end end)
{
	struct str address = end_address(&entry->row.sock, end);
	char spelled[FMT_MAX];

	return arena_dup(words->arena, spelled,
			 (size_t)(fmt_ip(spelled, address.ptr, address.len) - spelled));
}

static const char *unix_endpoint(struct words *words, const struct tracked *entry, enum end end)
{
	const struct sock *sock = &entry->row.sock;
	const struct row *named = end == END_LOCAL ? &entry->row : entry->row.peer;
	uint32_t inode = end == END_LOCAL ? sock->inode : sock->dport;

	if (named && sock_unix_name(&named->sock).len)
		return escaped(words, sock_unix_name(&named->sock));
	return inode ? text(words, "socket %u", inode) : "its destination";
}

const char *endpoint_of(struct words *words, const struct tracked *entry, enum end end)
{
	const struct sock *sock = &entry->row.sock;

	if (sock->table == TABLE_UNIX)
		return unix_endpoint(words, entry, end);

	struct str address = end_address(sock, end);
	uint32_t port = end == END_LOCAL ? sock->sport : sock->dport;

	if (address_is_any(address))
		return text(words, "*:%u", port);
	return text(words, address.len == 4 ? "%s:%u" : "[%s]:%u", address_of(words, entry, end),
		    port);
}

const char *name_of(struct words *words, const struct tracked *entry)
{
	const struct holder *holder = entry_holder(entry);

	return holder ? escaped(words, str_of(holder->name)) : "";
}

const char *who(struct words *words, const struct tracked *entry)
{
	const struct holder *holder = entry_holder(entry);

	if (!holder)
		return text(words, "the owner of %s", endpoint_of(words, entry, END_LOCAL));
	return text(words, "%s (%u)", name_of(words, entry), holder->pid);
}

const char *brief(struct words *words, const struct tracked *entry)
{
	return entry_holder(entry) ? name_of(words, entry) : endpoint_of(words, entry, END_LOCAL);
}

const char *who_peer(struct words *words, const struct facts *facts)
{
	return facts->peer.entry ? who(words, facts->peer.entry)
				 : endpoint_of(words, facts->self.entry, END_PEER);
}

const char *brief_peer(struct words *words, const struct facts *facts)
{
	return facts->peer.entry ? brief(words, facts->peer.entry)
				 : endpoint_of(words, facts->self.entry, END_PEER);
}

const char *entry_blocked_sending(const struct tracked *entry)
{
	struct holders holders = row_holders(&entry->row);

	for (size_t i = 0; i < MIN(holders.count, HOLDERS_ASKED); i++) {
		const char *call = host_ask(entry->row.host, FACT_BLOCKED_IN, 0,
					    holder_key(&holders.items[i]));

		/* It goes into sentences, and a recording may come from anyone. */
		if (call && !call[strspn(call, "abcdefghijklmnopqrstuvwxyz0123456789_")] &&
		    (strstr(call, "send") || strstr(call, "write") || strstr(call, "splice")))
			return call;
	}
	return NULL;
}

void say_doing(struct words *words, const struct tracked *entry)
{
	const struct holder *holder = entry_holder(entry);

	if (!holder)
		return;

	const char *activity = host_ask(entry->row.host, FACT_PROCESS_ACTIVITY, 0, holder->pid);

	if (activity)
		SUMMARY(words, " %s is %s.", name_of(words, entry),
			escaped(words, str_of(activity)));
	cite_text(words, "owner_doing",
		  host_ask(entry->row.host, FACT_PROCESS_DOING, 0, holder->pid));
}

static void cite_value(struct words *words, const char *name, enum type type, struct value value)
{
	struct finding *finding = words->finding;

	if (!value.present || finding->evidence_count == EVIDENCE_MAX)
		return;
	if (type_is_text(type))
		value.text.ptr = arena_dup(words->arena, value.text.ptr, value.text.len);
	finding->evidence[finding->evidence_count++] = (struct evidence){ name, value, type };
}

void cite(struct words *words, const char *name, enum type type, double number)
{
	number = MIN(MAX(number, 0), (double)INT64_MAX);
	cite_value(words, name, type,
		   type_is_real(type) ? value_of_real(number)
				      : value_of_u64((uint64_t)(number + 0.5)));
}

void cite_text(struct words *words, const char *name, const char *value)
{
	cite_value(words, name, TYPE_TEXT, value_of_text(value));
}

void cite_field(struct words *words, enum field_id id, const struct tracked *entry)
{
	cite_value(words, fields[id]->name, fields[id]->type, field_get(id, &entry->row));
}

size_t sysctl_numbers(const struct tracked *entry, const char *name, int64_t *numbers, size_t max)
{
	AUTO_FREE char *path = mem_strdup(name);
	size_t count = 0;

	for (char *dot = path; (dot = strchr(dot, '.'));)
		*dot = '/';

	const char *at = host_ask_named(entry->row.host, FACT_SYSCTL, entry->row.sock.netns, path);

	for (char *end; at && count < max; at = end) {
		long long number = strtoll(at, &end, 10);

		if (end == at || number < 0 || number > INT32_MAX)
			break;
		numbers[count++] = number;
	}
	return count;
}

int64_t cite_sysctl(struct words *words, const struct tracked *entry, const char *name)
{
	int64_t numbers[SYSCTL_NUMBERS];
	size_t count = sysctl_numbers(entry, name, numbers, SYSCTL_NUMBERS);
	AUTO_BUF list = { 0 };

	if (!count)
		return -1;
	for (size_t i = 0; i < count; i++)
		buf_put_labelled(&list, i ? " " : "", (uint64_t)numbers[i]);
	if (count == 1)
		cite(words, name, TYPE_ID, (double)numbers[0]);
	else
		cite_text(words, name, buf_cstr(&list));
	return numbers[count - 1];
}
