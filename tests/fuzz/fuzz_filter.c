/* The input is a byte of flags and a filter. No host name is looked up. */
#include "../unit/filter_fixture.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void use_filter(const struct filter *filter, struct host *host, bool with_peers)
{
	struct fake_socket fake;
	AUTO_BUF code = { 0 };
	struct error err;

	fake_tcp(&fake, host, "::ffff:10.0.0.1", 80, "::ffff:10.0.0.2", 40000, 7);
	filter_absent_field(filter, &fake.row);
	if (filter_compile(filter, with_peers, &code, &err) < 0)
		return;

	bool passes = kernel_passes(buf_str(&code), &fake.row.sock);

	/* The fake has no mark, and only the kernel decides autobound. */
	if (filter_matches(filter, &fake.row) &&
	    (!filter_may_match(filter, &fake.row) || !(filter_protos(filter) & BIT(PROTO_TCP)) ||
	     (!passes && !(filter_needs(filter) & (NEED_BYTECODE | NEED_NETLINK)))))
		abort();
}

static struct holders no_holders(struct host *host, uint32_t inode)
{
	return (struct holders){ 0 };
}

/* An answer that is given as sure without the holders must be the answer with them. */
static void try_hidden(const struct filter *filter, struct host *host)
{
	struct host blind = { .ask = host->ask, .holders = no_holders };
	struct fake_socket seen, hidden;

	fake_tcp(&seen, host, "10.0.0.1", 80, "10.0.0.2", 40000, 7);
	fake_tcp(&hidden, &blind, "10.0.0.1", 80, "10.0.0.2", 40000, 7);
	if (!filter_hinges_on_holder(filter, &hidden.row) &&
	    filter_matches(filter, &hidden.row) != filter_matches(filter, &seen.row))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const families[] = { "inet", "unix", "link", "netlink", "vsock", "xdp" };

	if (!size)
		return 0;

	AUTO_FREE char *line = mem_dup(data + 1, size - 1);
	struct host host = FIXTURE_HOST;
	struct query_text text = {
		.words = (const char *[]){ line },
		.word_count = 1,
		.no_host_names = true,
		.destructive = data[0] & 8,
		.bare_words_search = data[0] & 16,
		.elsewhere = data[0] & 32,
		.host = &host,
	};
	struct query query;
	struct error err;

	if ((data[0] & 7) >= 2)
		selection_add_family(&text.flags, families[(data[0] & 7) - 2], &err);
	if (data[0] & 1)
		selection_add_table(&text.flags, "tcp");
	if (!query_parse(&query, &text, &err))
		use_filter(query.filter, &host, data[0] & 64);
	if (!text.bare_words_search)
		try_hidden(query.filter, &host);
	query_free(&query);
	return 0;
}
