/* The input is the value of --columns and of --sort, and a name for each format to write. */
#include "base/escape.h"
#include "output/csv.h"
#include "output/json.h"
#include "output/metric.h"
#include "query/order.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_printable_utf8(struct str text)
{
	for (size_t i = 0, len; i < text.len; i += len) {
		uint32_t code;

		len = utf8_decode((struct str){ text.ptr + i, text.len - i }, &code);
		if (!len || code < ' ' || (code >= 0x7f && code < 0xa0))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = mem_dup(data, size);
	struct value name = value_of_str((struct str){ text, size });
	struct field_list list = { 0 };
	struct order order = { 0 };
	AUTO_BUF out = { 0 };
	struct error err;

	if (field_list_parse(&list, text, &err) && list.count)
		abort();
	if (!order_parse(&order, text, &err) != (order.count > 0))
		abort();
	json_put_member(&out, "path", TYPE_PATH, name);
	metric_put_label(&out, "path", TYPE_PATH, name);
	csv_put_value(&out, TYPE_PATH, name, ',');
	csv_put_text(&out, name.text, '\t');
	require_printable_utf8(buf_str(&out));
	return 0;
}
