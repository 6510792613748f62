#include "default_fields.h"

static void add_needing(struct field_list *list, enum field_group group, uint32_t needs)
{
	for (enum field_id id = 0; id < FIELD_COUNT; id++)
		if (fields[id]->group == group && fields[id]->needs & needs)
			field_list_add(list, id, false);
}

/* The name of such a field starts with that of its table. */
static bool belongs_to(const struct field *field, uint32_t tables)
{
	struct str prefix = { field->name, strcspn(field->name, "_") };

	for (enum table table = 0; table < TABLE_COUNT; table++)
		if (tables & BIT(table) && str_equal(prefix, str_of(table_info[table].name)))
			return true;
	return false;
}

/* Those of the selected tables that the flags have already asked the kernel for. */
static void add_protocol_fields(struct field_list *list, uint32_t tables, uint32_t needs)
{
	for (enum field_id id = 0; id < FIELD_COUNT; id++) {
		const struct field *field = fields[id];

		if (field->group == GROUP_PROTOCOL && belongs_to(field, tables) &&
		    !(field->needs & ~(needs | NEED_NETLINK)))
			field_list_add(list, id, false);
	}
}

/* Text has little room, so it starts from the columns of ss's table. */
static void add_brief(struct field_list *list, const struct selection *selection, uint32_t tables)
{
	if (selection->protos & (selection->protos - 1))
		FIELD_LIST_ADD(list, F_proto);
	FIELD_LIST_ADD(list, F_state, F_recv_q, F_send_q);
	if (tables & TABLES_INET)
		FIELD_LIST_ADD(list, F_src, F_sport, F_dst, F_dport);
	if (tables & BIT(TABLE_UNIX))
		FIELD_LIST_ADD(list, F_path, F_inode, F_peer_inode);
}

static void add_identity_and_queues(struct field_list *list, uint32_t tables)
{
	FIELD_LIST_ADD(list, F_proto, F_family, F_state);
	if (tables & TABLES_INET)
		FIELD_LIST_ADD(list, F_src, F_sport, F_dst, F_dport);
	if (tables & ~BIT(TABLE_UNIX))
		FIELD_LIST_ADD(list, F_dev);
	if (tables & BIT(TABLE_UNIX))
		FIELD_LIST_ADD(list, F_path, F_inode, F_peer_inode);
	FIELD_LIST_ADD(list, F_inode, F_cookie, F_uid, F_user);
	if (tables & TABLES_INET)
		FIELD_LIST_ADD(list, F_fwmark, F_v6only);
	FIELD_LIST_ADD(list, F_recv_q, F_send_q, F_accept_q, F_backlog);
}

static void add_flagged(struct field_list *list, const struct ss_options *show, uint32_t tables)
{
	if (ss_options_needs(show) & NEED_OWNERS)
		FIELD_LIST_ADD(list, F_process, F_pid, F_fd);
	if (show->timers || show->extended)
		FIELD_LIST_ADD(list, F_timer, F_timer_expires, F_timer_retries);
	if (show->extended)
		FIELD_LIST_ADD(list, F_uid, F_inode, F_cookie, F_fwmark, F_v6only, F_shutdown);
	if (show->tos)
		add_needing(list, GROUP_IDENTITY, NEED_TOS);
	if (show->cgroup || show->extended)
		FIELD_LIST_ADD(list, F_cgroup);
	if (show->memory)
		add_needing(list, GROUP_QUEUES, NEED_SKMEM);
	if (show->info && tables & TABLES_INET)
		add_needing(list, GROUP_TCP_INFO, NEED_INFO | NEED_CC);
}

static void apply_no_queues(struct field_list *list, const struct ss_options *show)
{
	if (show->no_queues) {
		field_list_remove(list, F_recv_q);
		field_list_remove(list, F_send_q);
	}
}

void default_fields_of_socket(struct field_list *list, const struct options *options,
			      const struct selection *selection)
{
	uint32_t tables = tables_of_protos(selection->protos);

	if (options->format == FORMAT_TEXT)
		add_brief(list, selection, tables);
	else
		add_identity_and_queues(list, tables);
	add_protocol_fields(list, tables, ss_options_needs(&options->show));
	add_flagged(list, &options->show, tables);
	apply_no_queues(list, &options->show);
}

void default_fields_of_group(struct field_list *list, const struct options *options)
{
	const struct ss_options *show = &options->show;

	FIELD_LIST_ADD(list, F_recv_q, F_send_q);
	if (show->memory)
		FIELD_LIST_ADD(list, F_rmem, F_wmem_queued, F_drops);
	if (show->info)
		FIELD_LIST_ADD(list, F_rtt, F_bytes_acked, F_bytes_received, F_total_retrans);
	if (ss_options_needs(show) & NEED_OWNERS && options->format != FORMAT_PROMETHEUS)
		FIELD_LIST_ADD(list, F_process);
	apply_no_queues(list, show);
}
