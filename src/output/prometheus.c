/* --format prometheus. Every series is a group, so no two can have the same labels. */
#include "output/formats.h"
#include "output/metric.h"

/* The families that one grouping yields. The lines of a family must stand together. */
struct families {
	struct sink sink;
	struct buf *out;
	struct field_list labels;
	struct family {
		enum field_id id;
		bool counter;
		struct buf name, lines;
	} items[FIELD_COUNT];
	size_t count;
};

bool prometheus_is_label(enum field_id id)
{
	enum type type = fields[id]->type;

	return type_is_text(type) || type == TYPE_ID || type == TYPE_HEX || type == TYPE_PORT;
}

static const char *unit_suffix(const struct field *field)
{
	switch (field->type) {
	case TYPE_BYTES:
		return strstr(field->name, "bytes") ? "" : "_bytes";
	case TYPE_USEC:
	case TYPE_TIME:
		return "_seconds";
	case TYPE_BYTE_RATE:
		return "_bytes_per_second";
	case TYPE_EVENT_RATE:
		return "_per_second";
	case TYPE_PERCENT:
		return "_ratio";
	default:
		return "";
	}
}

static bool cut_suffix(struct buf *name, const char *suffix)
{
	size_t len = strlen(suffix);
	bool found = name->len >= len && !memcmp(name->data + name->len - len, suffix, len);

	name->len -= found ? len : 0;
	return found;
}

static void name_family(struct family *family, const char *prefix)
{
	const struct field *field = fields[family->id];
	struct buf *name = &family->name;

	buf_puts(name, prefix);
	buf_puts(name, family->id == F_count ? "sockets" : field->name);
	cut_suffix(name, "_pct");
	buf_puts(name, unit_suffix(field));
	/* Prometheus keeps these endings for counters and summaries. */
	if (cut_suffix(name, "_total"))
		buf_puts(name, "_in_all");
	else if (cut_suffix(name, "_count"))
		buf_puts(name, "_number");
	if (family->counter)
		buf_puts(name, "_total");
}

static int families_add(struct sink *sink, const struct row *row, struct error *err)
{
	struct families *families = CONTAINER_OF(sink, struct families, sink);

	for (size_t i = 0; i < families->count; i++) {
		struct family *family = &families->items[i];
		struct value value = field_get(family->id, row);

		if (!value.present)
			continue;
		buf_put_str(&family->lines, buf_str(&family->name));
		FIELD_LIST_FOR_EACH(label, &families->labels)
			metric_put_label(&family->lines, fields[label->id]->name,
					 fields[label->id]->type, field_get(label->id, row));
		metric_put_value(&family->lines, fields[family->id]->type, value);
	}
	return 0;
}

static int families_flush(struct sink *sink, int64_t time, struct error *err)
{
	struct families *families = CONTAINER_OF(sink, struct families, sink);

	for (size_t i = 0; i < families->count; i++) {
		struct family *family = &families->items[i];

		if (!family->lines.len)
			continue;
		metric_put_family(families->out, buf_cstr(&family->name),
				  family->counter ? "counter" : "gauge",
				  family->id == F_count ? "Number of sockets"
							: fields[family->id]->help);
		buf_put_str(families->out, buf_str(&family->lines));
		family->lines.len = 0;
	}
	return 0;
}

static void families_free(struct sink *sink)
{
	struct families *families = CONTAINER_OF(sink, struct families, sink);

	for (size_t i = 0; i < families->count; i++) {
		buf_free(&families->items[i].name);
		buf_free(&families->items[i].lines);
	}
	free(families);
}

/* A sum over sockets that come and go can fall, so it is a gauge. `counter` names an exception. */
static struct sink *series_new(const char *prefix, struct grouping *grouping, enum field_id counter,
			       struct buf *out)
{
	struct families *families = MEM_NEW(struct families);

	families->sink = (struct sink){ families_add, families_flush, families_free };
	families->out = out;
	families->labels = grouping->keys;
	FIELD_LIST_FOR_EACH(total, &grouping->totals) {
		struct family *family = &families->items[families->count];

		if (field_list_has(&grouping->keys, total->id) || prometheus_is_label(total->id))
			continue;
		*family = (struct family){ .id = total->id, .counter = total->id == counter };
		name_family(family, prefix);
		families->count++;
	}
	FIELD_LIST_FOR_EACH(key, &grouping->keys)
		order_add(&grouping->order, key->id, false);
	grouping->queues_in_bytes = true;
	return group_new(grouping, &families->sink);
}

static struct sink *count_new(struct buf *out)
{
	struct grouping grouping = { 0 };

	FIELD_LIST_ADD(&grouping.totals, F_count);
	return series_new("sockq_matching_", &grouping, FIELD_COUNT, out);
}

static struct sink *states_new(const struct exposition *exposition, struct buf *out)
{
	struct grouping grouping = { 0 };

	if (exposition->by_netns)
		FIELD_LIST_ADD(&grouping.keys, F_netns);
	FIELD_LIST_ADD(&grouping.keys, F_proto, F_state);
	FIELD_LIST_ADD(&grouping.totals, F_count, F_recv_q, F_send_q);
	return series_new("sockq_", &grouping, FIELD_COUNT, out);
}

static struct sink *listeners_new(const struct exposition *exposition, struct buf *out)
{
	struct grouping grouping = { 0 };

	if (exposition->by_netns)
		FIELD_LIST_ADD(&grouping.keys, F_netns);
	FIELD_LIST_ADD(&grouping.keys, F_proto, F_src, F_sport, F_dev, F_path);
	if (exposition->by_process)
		FIELD_LIST_ADD(&grouping.keys, F_process);
	FIELD_LIST_ADD(&grouping.totals, F_accept_q, F_backlog, F_drops);
	return series_new("sockq_listener_", &grouping, F_drops, out);
}

uint32_t prometheus_needs(const struct exposition *exposition)
{
	if (exposition->count_only)
		return 0;
	return fields[F_drops]->needs | (exposition->by_process ? fields[F_process]->needs : 0) |
	       field_list_needs(&exposition->groups.keys) |
	       field_list_needs(&exposition->groups.totals);
}

enum series {
	SERIES_STATES,
	SERIES_LISTENERS,
	SERIES_GROUPS,
	SERIES_COUNT,
};

struct prometheus {
	struct sink sink;
	struct writer *writer;
	struct sink *series[SERIES_COUNT]; /* NULL where not wanted */
	bool written;
};

static int prometheus_add(struct sink *sink, const struct row *row, struct error *err)
{
	struct sink **series = CONTAINER_OF(sink, struct prometheus, sink)->series;
	int result = 0;

	for (enum series kind = 0; kind < SERIES_COUNT && !result; kind++)
		if (series[kind] && (kind != SERIES_LISTENERS || row->sock.state == STATE_LISTEN))
			result = series[kind]->add(series[kind], row, err);
	return result;
}

static int prometheus_flush(struct sink *sink, int64_t time, struct error *err)
{
	static const char stamp[] = "sockq_sample_timestamp_seconds";
	struct prometheus *prometheus = CONTAINER_OF(sink, struct prometheus, sink);
	struct sink **series = prometheus->series;
	struct buf *out = &prometheus->writer->buf;
	int result = 0;

	if (prometheus->written)
		buf_putc(out, '\n');
	prometheus->written = true;
	for (enum series kind = 0; kind < SERIES_COUNT && !result; kind++)
		if (series[kind])
			result = series[kind]->flush(series[kind], time, err);
	metric_put_family(out, stamp, "gauge", "When the sockets were read");
	buf_puts(out, stamp);
	metric_put_value(out, TYPE_TIME, value_of_u64((uint64_t)time));
	return result ? result : writer_flush(prometheus->writer, err);
}

static void prometheus_free(struct sink *sink)
{
	struct prometheus *prometheus = CONTAINER_OF(sink, struct prometheus, sink);

	for (enum series kind = 0; kind < SERIES_COUNT; kind++)
		if (prometheus->series[kind])
			prometheus->series[kind]->free(prometheus->series[kind]);
	free(prometheus);
}

struct sink *prometheus_new(const struct exposition *exposition, struct writer *writer)
{
	struct prometheus *prometheus = MEM_NEW(struct prometheus);
	struct sink **series = prometheus->series;
	struct grouping groups = exposition->groups;

	prometheus->sink = (struct sink){ prometheus_add, prometheus_flush, prometheus_free };
	prometheus->writer = writer;
	if (exposition->count_only) {
		series[SERIES_GROUPS] = count_new(&writer->buf);
		return &prometheus->sink;
	}
	series[SERIES_STATES] = states_new(exposition, &writer->buf);
	series[SERIES_LISTENERS] = listeners_new(exposition, &writer->buf);
	if (groups.totals.count)
		series[SERIES_GROUPS] =
			series_new("sockq_group_", &groups, FIELD_COUNT, &writer->buf);
	return &prometheus->sink;
}
