#include "query/row_copy.h"

static size_t message_size(const struct row *row)
{
	return roundup(row->sock.msg->nlmsg_len, 8);
}

static size_t end_size(const struct row *row)
{
	return sizeof(*row) + message_size(row) + (row->past ? sizeof(*row->past) : 0);
}

size_t row_copy_size(const struct row *row)
{
	return end_size(row) + (row->peer ? end_size(row->peer) : 0);
}

static struct row *copy_end(const struct row *row, char *room)
{
	struct row *copy = memcpy(room, row, sizeof(*row));
	char *message = room + sizeof(*row);

	copy->peer = NULL;
	copy->sock.msg = memcpy(message, row->sock.msg, row->sock.msg->nlmsg_len);
	if (row->past)
		copy->past = memcpy(message + message_size(row), row->past, sizeof(*row->past));
	return copy;
}

const struct row *row_copy(const struct row *row, void *room)
{
	struct row *copy = copy_end(row, room);

	if (row->peer)
		copy->peer = copy_end(row->peer, (char *)room + end_size(row));
	return copy;
}
