/* The input is a table, an origin, two bytes of ss's flags, and the payload of one message. */
#include "../unit/blank_host.h"
#include "field/field.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* No byte of a message may reach a terminal as a control code. */
static void require_harmless(struct str text)
{
	for (size_t i = 0; i < text.len; i++)
		if (((uint8_t)text.ptr[i] < ' ' && text.ptr[i] != '\n' && text.ptr[i] != '\t') ||
		    text.ptr[i] == 0x7f)
			abort();
}

static void use_row(const struct row *row, unsigned flags)
{
	const struct ss_options show = {
		.numeric = flags & 1,
		.oneline = flags & 2,
		.secrets = flags & 4,
		.resolve = flags & 8,
		.bpf_maps = flags & 16,
		.timers = true,
		.extended = true,
		.memory = true,
		.info = true,
		.processes = true,
		.packet_filter = true,
		.tos = true,
		.cgroup = true,
		.sockopt = true,
		.tipc_info = true,
	};
	AUTO_FREE void *copy = mem_alloc(1, row->sock.msg->nlmsg_len);
	AUTO_BUF text = { 0 };

	sock_key(&row->sock);
	sock_copy_message(&row->sock, copy);
	for (enum field_id id = 0; id < FIELD_COUNT; id++)
		value_put_text(&text, fields[id]->type, field_get(id, row), show.numeric);
	put_ss_row(&text, row, show);
	require_harmless(buf_str(&text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 4)
		return 0;

	const struct batch batch = { .table = data[0] % TABLE_COUNT,
				     .origin = data[1] % (ORIGIN_TRACE + 1) };
	AUTO_FREE struct nlmsghdr *msg = mem_alloc(1, NLMSG_LENGTH(size - 4));
	struct host host = BLANK_HOST;
	struct row row = { .host = &host };
	struct error err;

	msg->nlmsg_len = (uint32_t)NLMSG_LENGTH(size - 4);
	memcpy(NLMSG_DATA(msg), data + 4, size - 4);
	if (!row_decode(&row, &batch, msg, &err))
		use_row(&row, load_u16(data + 2));
	return 0;
}
