#include "output/metric.h"

#include "base/escape.h"
#include "exact.h"

void metric_put_family(struct buf *out, const char *name, const char *kind, const char *help)
{
	buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind);
}

/* A metric's name never ends in a quote, and a label always does. */
static bool has_labels(const struct buf *out)
{
	return out->data[out->len - 1] == '"';
}

void metric_put_label(struct buf *out, const char *name, enum type type, struct value value)
{
	if (!value.present)
		return;
	buf_putc(out, has_labels(out) ? ',' : '{');
	buf_puts(out, name);
	buf_puts(out, "=\"");
	if (type_is_text(type) && type != TYPE_ADDRESS) {
		AUTO_BUF text = { 0 };

		exact_put_text(&text, type, value.text);
		escape_text(out, buf_str(&text), ESCAPE_QUOTES);
	} else if (type == TYPE_TIME) {
		exact_put_seconds(out, value.u);
	} else {
		value_put_text(out, type, value, true);
	}
	buf_putc(out, '"');
}

void metric_put_value(struct buf *out, enum type type, struct value value)
{
	buf_puts(out, has_labels(out) ? "} " : " ");
	if (type == TYPE_USEC || type == TYPE_TIME)
		exact_put_seconds(out, value.u);
	else if (type_is_real(type))
		exact_put_real(out, type == TYPE_PERCENT ? value.real / 100 : value.real);
	else
		buf_put_u64(out, value.u);
	buf_putc(out, '\n');
}
