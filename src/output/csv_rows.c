/* --format csv and tsv */
#include "column.h"
#include "output/csv.h"

struct csv_rows {
	struct sink sink;
	struct writer *writer;
	struct columns columns;
	char separator;
	bool header_due;
};

/* Each cell is followed by a separator, and the last of those becomes the newline. */
static void end_line(struct buf *out)
{
	out->data[out->len - 1] = '\n';
}

static void put_header(struct csv_rows *csv)
{
	struct buf *out = &csv->writer->buf;

	if (!csv->header_due)
		return;
	csv->header_due = false;
	for (size_t i = 0; i < csv->columns.count; i++) {
		buf_puts(out, fields[csv->columns.items[i].id]->name);
		buf_putc(out, csv->separator);
	}
	end_line(out);
}

static int csv_add(struct sink *sink, const struct row *row, struct error *err)
{
	struct csv_rows *csv = CONTAINER_OF(sink, struct csv_rows, sink);
	struct buf *out = &csv->writer->buf;
	bool as_sent = row_is_as_sent(row);

	put_header(csv);

	size_t start = out->len;

	for (size_t i = 0; i < csv->columns.count; i++) {
		const struct column *column = &csv->columns.items[i];
		uint64_t number;

		if (!column->is_integer) {
			struct shown shown = column_get(column, row);

			csv_put_value(out, shown.type, shown.value, csv->separator);
		} else if (column_read(column, row, as_sent, &number)) {
			buf_put_u64(out, number);
		}
		/* CSV readers skip an empty line. */
		if (csv->columns.count == 1 && csv->separator == ',' && out->len == start)
			buf_puts(out, "\"\"");
		buf_putc(out, csv->separator);
	}
	end_line(out);
	return writer_spill(csv->writer, err);
}

static int csv_flush(struct sink *sink, int64_t time, struct error *err)
{
	struct csv_rows *csv = CONTAINER_OF(sink, struct csv_rows, sink);

	put_header(csv);
	return writer_flush(csv->writer, err);
}

static void csv_free(struct sink *sink)
{
	free(CONTAINER_OF(sink, struct csv_rows, sink));
}

struct sink *csv_rows_new(const struct layout *layout, char separator, struct writer *writer)
{
	struct csv_rows *csv = MEM_NEW(struct csv_rows);

	csv->sink = (struct sink){ csv_add, csv_flush, csv_free };
	csv->writer = writer;
	csv->separator = separator;
	csv->header_due = layout->header;
	columns_prepare(&csv->columns, layout);
	return &csv->sink;
}
