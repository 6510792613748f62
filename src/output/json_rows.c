/* --format json and jsonl */
#include "column.h"
#include "output/json.h"

enum {
	KEY_ROOM = 31
};

#define FIELD(name, ...) \
	_Static_assert(sizeof(",\"" #name "\":") - 1 <= KEY_ROOM, "the name is too long");
#include "field/all.def"
#undef FIELD

struct json_rows {
	struct sink sink;
	struct writer *writer;
	struct columns columns;
	/* ,"name": in a fixed size, which is quicker to copy than its true length. */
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

/* Returns where the value goes. */
static inline char *put_key(char *at, const struct key *key)
{
	memcpy(at, key, sizeof(*key));
	return at + key->len;
}

/* Numbers are most of a row, so a run of them is written without going back to the buffer. */
static size_t put_numbers(const struct json_rows *json, struct buf *out, const struct row *row,
			  size_t from)
{
	const struct column *column = json->columns.items + from;
	const struct column *end = json->columns.items + json->columns.count;
	const bool as_sent = row_is_as_sent(row);
	char *at = buf_reserve(out, json->columns.count * (sizeof(struct key) + FMT_MAX));

	for (const struct key *key = json->keys + from; column < end; column++, key++) {
		uint64_t number;

		if (!column->named && column_is_missing(column, row, as_sent))
			continue;
		if (!column->is_integer)
			break;
		if (column_read(column, row, as_sent, &number))
			at = fmt_u64(put_key(at, key), number);
		else if (column->named)
			at = mempcpy(put_key(at, key), "null", 4);
	}
	buf_commit(out, at);
	return (size_t)(column - json->columns.items);
}

static void put_other(const struct json_rows *json, struct buf *out, const struct row *row,
		      size_t at)
{
	const struct column *column = &json->columns.items[at];
	struct shown shown = column_get(column, row);

	if (!shown.value.present && !column->named)
		return;
	buf_commit(out, put_key(buf_reserve(out, sizeof(struct key)), &json->keys[at]));
	json_put_value(out, fields[column->id]->name, shown.type, shown.value);
}

/* Each member starts with a comma, and the first of those becomes the brace. */
static void put_object(const struct json_rows *json, struct buf *out, const struct row *row)
{
	size_t start = out->len;

	for (size_t at = 0; (at = put_numbers(json, out, row, at)) < json->columns.count; at++)
		put_other(json, out, row, at);
	if (out->len == start)
		buf_putc(out, '{');
	out->data[start] = '{';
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
		char *end =
			stpcpy(stpcpy(key->text, ",\""), fields[json->columns.items[i].id]->name);

		key->len = (uint8_t)((char *)mempcpy(end, "\":", 2) - key->text);
	}
	return &json->sink;
}
