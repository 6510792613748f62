#include "field/endpoint.h"
#include "ss_grid.h"
#include "ss_tokens.h"

enum {
	/* Rows are aligned within this much text, about as in ss; it bounds a listing's memory. */
	WINDOW_SIZE = 3500 << 10,
	QUEUE_WIDTH = 6,
};

struct ss_table {
	struct sink sink;
	struct ss_table_setup setup;
	struct writer *writer;
	struct ss_grid grid;
	struct ss_info *info;
	struct ss_bpf_maps *bpf_maps;
	unsigned names; /* enum endpoint_names */
	bool header_due;
};

static struct ss_table *table_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct ss_table, sink);
}

static void add_header(struct ss_table *table)
{
	static const char *const headings[SS_COLUMN_COUNT] = {
		[SS_TIME] = "Time",
		[SS_NETNS] = "Netns",
		[SS_NETID] = "Netid",
		[SS_STATE] = "State",
		[SS_RECV_Q] = "Recv-Q",
		[SS_SEND_Q] = "Send-Q",
		[SS_LOCAL_ADDRESS] = "Local Address:",
		[SS_LOCAL_PORT] = "Port",
		[SS_PEER_ADDRESS] = "Peer Address:",
		[SS_PEER_PORT] = "Port",
		[SS_PROCESS] = "Process",
		[SS_EXTRAS] = "",
		[SS_EVENT] = "Event",
	};
	struct ss_grid *grid = &table->grid;

	table->header_due = false;
	buf_putc(&grid->window, SS_HEADING);
	for (size_t i = 0; i < grid->column_count; i++) {
		size_t start = ss_cell_begin(grid);

		if (grid->columns[i] == SS_PROCESS && grid->screen.terminal)
			buf_putc(&grid->window, ' ');
		buf_puts(&grid->window, headings[grid->columns[i]]);
		ss_cell_end(grid, grid->columns[i], start);
	}
}

static void put_field(const struct ss_line *line, enum field_id id)
{
	value_put_text(line->out, fields[id]->type, field_get(id, line->row), false);
}

static void put_cell(const struct ss_table *table, const struct ss_line *line,
		     enum ss_column column)
{
	const struct row *row = line->row;
	const struct sock *sock = &row->sock;
	/* An association comes under its endpoint. */
	bool nested = sock->table == TABLE_SCTP && sock_is_sctp_association(sock);

	switch (column) {
	case SS_NETID:
		if (!nested)
			buf_put_str(line->out, sock_netid(sock));
		break;
	case SS_STATE:
		if (nested)
			ss_put_association_state(line);
		else
			buf_puts(line->out, state_names[sock->state]);
		break;
	case SS_RECV_Q:
	case SS_SEND_Q:
		buf_put_u64(line->out, column == SS_RECV_Q ? sock->recv_q : sock->send_q);
		break;
	case SS_LOCAL_ADDRESS:
	case SS_PEER_ADDRESS:
		endpoint_put_address(line->out, row, column == SS_PEER_ADDRESS, table->names);
		break;
	case SS_LOCAL_PORT:
	case SS_PEER_PORT:
		endpoint_put_port(line->out, row, column == SS_PEER_PORT, table->names);
		break;
	case SS_PROCESS:
		ss_put_users(line);
		break;
	case SS_EXTRAS:
		ss_put_extras(line);
		break;
	default:
		put_field(line, column == SS_TIME    ? F_time
				: column == SS_NETNS ? F_netns
						     : F_event);
	}
}

static int table_add(struct sink *sink, const struct row *row, struct error *err)
{
	struct ss_table *table = table_of(sink);
	struct ss_grid *grid = &table->grid;
	const struct ss_line line = { &grid->window, row, &table->setup.show, table->info,
				      table->bpf_maps };

	if (table->header_due)
		add_header(table);
	buf_putc(&grid->window, (char)row->sock.state);
	for (size_t i = 0; i < grid->column_count; i++) {
		size_t start = ss_cell_begin(grid);

		put_cell(table, &line, grid->columns[i]);
		ss_cell_end(grid, grid->columns[i], start);
	}
	return grid->window.len < WINDOW_SIZE ? 0 : ss_grid_render(grid, table->writer, err);
}

static int table_flush(struct sink *sink, int64_t time, struct error *err)
{
	struct ss_table *table = table_of(sink);

	if (table->header_due && !table->setup.header_needs_a_row)
		add_header(table);

	int result = ss_grid_render(&table->grid, table->writer, err);

	return result ? result : writer_flush(table->writer, err);
}

static void table_free(struct sink *sink)
{
	struct ss_table *table = table_of(sink);

	buf_free(&table->grid.window);
	free(table->info);
	if (table->bpf_maps)
		ss_bpf_maps_free(table->bpf_maps);
	free(table);
}

static void choose_columns(struct ss_grid *grid, const struct ss_table_setup *setup)
{
	const struct ss_options *show = &setup->show;
	const bool hidden[SS_COLUMN_COUNT] = {
		[SS_TIME] = !setup->with_time,
		[SS_NETNS] = !setup->with_netns,
		[SS_NETID] = __builtin_popcount(setup->selection.protos) == 1,
		[SS_STATE] = __builtin_popcount(setup->selection.states) == 1,
		[SS_RECV_Q] = show->no_queues,
		[SS_SEND_Q] = show->no_queues,
		[SS_PROCESS] = !show->processes,
		[SS_EXTRAS] = !(show->timers || show->memory || show->info || show->tos ||
				show->cgroup || show->sockopt || show->tipc_info || show->bpf_maps),
		[SS_EVENT] = !setup->with_event,
	};

	for (enum ss_column column = 0; column < SS_COLUMN_COUNT; column++)
		if (!hidden[column])
			grid->columns[grid->column_count++] = (uint8_t)column;
	grid->widths[SS_RECV_Q] = QUEUE_WIDTH;
	grid->widths[SS_SEND_Q] = QUEUE_WIDTH;
}

struct sink *ss_table_new(const struct ss_table_setup *setup, struct writer *writer)
{
	struct ss_table *table = MEM_NEW(struct ss_table);
	const struct ss_options *show = &setup->show;

	*table = (struct ss_table){
		.sink = { table_add, table_flush, table_free },
		.setup = *setup,
		.writer = writer,
		.grid = { .screen = setup->screen, .oneline = show->oneline },
		.info = show->info ? ss_info_new() : NULL,
		.bpf_maps = show->bpf_maps ? ss_bpf_maps_new() : NULL,
		.names = (show->numeric ? 0 : NAME_SERVICES) | (show->resolve ? NAME_HOSTS : 0),
		.header_due = !show->no_header,
	};
	/* ss names the ports of MPTCP as it did those of the table before. */
	if (setup->selection.protos & BIT(PROTO_TCP))
		table->names |= NAME_MPTCP_AS_TCP;
	else if (setup->selection.protos & BIT(PROTO_UDP))
		table->names |= NAME_MPTCP_AS_UDP;
	choose_columns(&table->grid, setup);
	return &table->sink;
}
