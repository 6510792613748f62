/* --format json and jsonl */
#include <stdio.h>

#include "column.h"
#include "output/json.h"

enum {
	KEY_ROOM = 31
};

#define FIELD(name, ...) \
	_Static_assert(sizeof("\"" #name "\":") <= KEY_ROOM, "the name is too long");
#include "field/all.def"
#undef FIELD

struct json_rows {
	struct sink sink;
	struct writer *writer;
	struct columns columns;
	/* "name": in a fixed size, which is quicker to copy than its true length. */
	struct key {
		char text[KEY_ROOM];
		uint8_t len;
	} keys[FIELD_COUNT];
	bool as_array, processes, threads, sparse;
	bool array_open;
};

static void put_processes(const struct json_rows *json, struct buf *out, const struct row *row)
{
	struct holders holders = row_holders(row);

	if (!holders.count)
		return;
	json_put_key(out, "processes");
	buf_putc(out, '[');
	for (const struct holder *holder = holders.items; holder < holders.items + holders.count;
	     holder++) {
		json_separate(out);
		buf_putc(out, '{');
		json_put_member(out, "name", TYPE_TEXT, value_of_text(holder->name));
		buf_put_labelled(out, ",\"pid\":", holder->pid);
		if (json->threads)
			buf_put_labelled(out, ",\"tid\":", holder->tid);
		if (holder->fd >= 0)
			buf_put_labelled(out, ",\"fd\":", (uint32_t)holder->fd);
		buf_putc(out, '}');
	}
	buf_putc(out, ']');
}

static inline char *put_key(char *at, const struct key *key, const char *first)
{
	*at = ',';
	at += at != first;
	memcpy(at, key, sizeof(*key));
	return at + key->len;
}

/* Numbers are most of a row, so a run of them is written without going back to the buffer. */
static size_t put_numbers(const struct json_rows *json, struct buf *out, const struct row *row,
			  size_t from)
{
	const size_t count = json->columns.count;
	const bool as_sent = row_is_as_sent(row);
	char *at = buf_reserve(out, count * (1 + sizeof(struct key) + FMT_MAX));
	const char *first = at[-1] == '{' ? at : NULL;

	for (; from < count && json->columns.items[from].is_integer; from++) {
		const struct column *column = &json->columns.items[from];
		uint64_t number;

		if (column_read(column, row, as_sent, &number))
			at = fmt_u64(put_key(at, &json->keys[from], first), number);
		else if (column->named)
			at = mempcpy(put_key(at, &json->keys[from], first), "null", 4);
	}
	buf_commit(out, at);
	return from;
}

static void put_other(struct buf *out, const struct column *column, const struct row *row)
{
	struct shown shown = column_get(column, row);

	if (shown.value.present || column->named)
		json_put_member(out, fields[column->id]->name, shown.type, shown.value);
}

static void put_object(const struct json_rows *json, struct buf *out, const struct row *row)
{
	buf_putc(out, '{');
	for (size_t at = 0; at < json->columns.count;) {
		if (json->columns.items[at].is_integer)
			at = put_numbers(json, out, row, at);
		else
			put_other(out, &json->columns.items[at++], row);
	}
	if (json->processes)
		put_processes(json, out, row);
	buf_putc(out, '}');
}

static int json_add(struct sink *sink, const struct row *row, struct error *err)
{
	struct json_rows *json = CONTAINER_OF(sink, struct json_rows, sink);
	struct buf *out = &json->writer->buf;

	if (json->as_array)
		buf_putc(out, json->array_open ? ',' : '[');
	json->array_open = json->as_array;
	put_object(json, out, row);
	if (!json->as_array)
		buf_putc(out, '\n');
	return writer_spill(json->writer, err);
}

static int json_flush(struct sink *sink, int64_t time, struct error *err)
{
	struct json_rows *json = CONTAINER_OF(sink, struct json_rows, sink);

	if (json->array_open)
		buf_puts(&json->writer->buf, "]\n");
	else if (json->as_array && !json->sparse)
		buf_puts(&json->writer->buf, "[]\n");
	json->array_open = false;
	return writer_flush(json->writer, err);
}

static void json_free(struct sink *sink)
{
	free(CONTAINER_OF(sink, struct json_rows, sink));
}

struct sink *json_rows_new(const struct layout *layout, bool as_array, struct writer *writer)
{
	struct json_rows *json = MEM_NEW(struct json_rows);

	json->sink = (struct sink){ json_add, json_flush, json_free };
	json->writer = writer;
	json->as_array = as_array;
	json->processes = layout->processes;
	json->threads = layout->threads;
	json->sparse = layout->sparse;
	columns_prepare(&json->columns, layout);
	for (size_t i = 0; i < json->columns.count; i++) {
		struct key *key = &json->keys[i];

		key->len = (uint8_t)snprintf(key->text, sizeof(key->text),
					     "\"%s\":", fields[json->columns.items[i].id]->name);
	}
	return &json->sink;
}
