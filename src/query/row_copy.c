#include "query/row_copy.h"

static size_t message_size(const struct row *row)
{
	return roundup(row->sock.msg->nlmsg_len, 8);
}

static size_t past_size(const struct past *past)
{
	return past ? sizeof(*past) + (past->vitals ? sizeof(*past->vitals) : 0) : 0;
}

static size_t end_size(const struct row *row)
{
	return sizeof(*row) + message_size(row) + past_size(row->past);
}

static const struct past *copy_past(const struct past *past, char *room)
{
	struct past *copy = memcpy(room, past, sizeof(*past));

	if (past->vitals)
		copy->vitals = memcpy(copy + 1, past->vitals, sizeof(*past->vitals));
	return copy;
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
		copy->past = copy_past(row->past, message + message_size(row));
	return copy;
}

const struct row *row_copy(const struct row *row, void *room)
{
	struct row *copy = copy_end(row, room);

	if (row->peer)
		copy->peer = copy_end(row->peer, (char *)room + end_size(row));
	return copy;
}
