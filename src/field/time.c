#include "define.h"

static struct value get_time(const struct row *row)
{
	return value_of_u64((uint64_t)row->time);
}

static struct value get_event(const struct row *row)
{
	static const char *const names[] = {
		[EVENT_OPENED] = "opened",
		[EVENT_CHANGED] = "changed",
		[EVENT_CLOSED] = "closed",
	};

	return value_of_text(names[row->event]);
}

static struct value get_count(const struct row *row)
{
	return value_of_u64(1);
}

static struct value get_age(const struct row *row)
{
	return row->past && row->past->age >= 0 ? value_of_u64((uint64_t)row->past->age)
						: VALUE_ABSENT;
}

/* The two ends of the last interval. */
struct interval {
	struct vitals now, before;
	double seconds;
};

static bool interval_read(struct interval *interval, const struct row *row, enum vitals_has needed)
{
	if (!row->past || row->past->elapsed <= 0)
		return false;
	vitals_read(&interval->now, &row->sock);
	interval->before = row_vitals_before(row);
	interval->seconds = (double)row->past->elapsed / USEC_PER_SEC;
	return interval->now.has & needed && interval->before.has & needed;
}

#define GROWTH(interval, member) counter_rise((interval).now.member, (interval).before.member)
#define GROWTH32(interval, member) counter_rise32((interval).now.member, (interval).before.member)
#define CHANGE(interval, member) ((double)(interval).now.member - (interval).before.member)

static struct value byte_rate(double bytes, const struct interval *interval)
{
	double rate = MAX(bytes, 0) / interval->seconds + 0.5;

	return value_of_u64((uint64_t)MIN(rate, (double)INT64_MAX));
}

static struct value share(double part, double whole)
{
	return whole > 0 ? value_of_real(MIN(100 * part / whole, 100)) : VALUE_ABSENT;
}

static struct value get_tx_rate(const struct row *row)
{
	struct interval last;

	return interval_read(&last, row, VITALS_BYTES) ? byte_rate(GROWTH(last, bytes_acked), &last)
						       : VALUE_ABSENT;
}

static struct value get_rx_rate(const struct row *row)
{
	struct interval last;

	return interval_read(&last, row, VITALS_BYTES)
		       ? byte_rate(GROWTH(last, bytes_received), &last)
		       : VALUE_ABSENT;
}

static struct value get_read_rate(const struct row *row)
{
	struct interval last;

	return interval_read(&last, row, VITALS_TCP)
		       ? byte_rate(GROWTH(last, bytes_received) - CHANGE(last, recv_q), &last)
		       : VALUE_ABSENT;
}

static struct value get_write_rate(const struct row *row)
{
	struct interval last;

	return interval_read(&last, row, VITALS_TCP)
		       ? byte_rate(GROWTH(last, bytes_acked) + CHANGE(last, send_q), &last)
		       : VALUE_ABSENT;
}

static struct value get_retrans_rate(const struct row *row)
{
	struct interval last;

	return interval_read(&last, row, VITALS_TCP)
		       ? value_of_real(GROWTH32(last, total_retrans) / last.seconds)
		       : VALUE_ABSENT;
}

static struct value get_retrans_pct(const struct row *row)
{
	struct interval last;

	return interval_read(&last, row, VITALS_TCP)
		       ? share(GROWTH32(last, total_retrans), GROWTH32(last, data_segs_out))
		       : VALUE_ABSENT;
}

static struct value get_drop_rate(const struct row *row)
{
	struct interval last;

	return interval_read(&last, row, VITALS_SKMEM)
		       ? value_of_real(GROWTH32(last, drops) / last.seconds)
		       : VALUE_ABSENT;
}

static struct value get_rwnd_limited_pct(const struct row *row)
{
	struct interval last;

	return interval_read(&last, row, VITALS_LIMITS)
		       ? share(GROWTH(last, rwnd_limited), last.seconds * USEC_PER_SEC)
		       : VALUE_ABSENT;
}

static struct value get_sndbuf_limited_pct(const struct row *row)
{
	struct interval last;

	return interval_read(&last, row, VITALS_LIMITS)
		       ? share(GROWTH(last, sndbuf_limited), last.seconds * USEC_PER_SEC)
		       : VALUE_ABSENT;
}

static struct value get_verdict(const struct row *row)
{
	return value_of_text(verdict_names[row->verdict]);
}

static struct value get_severity(const struct row *row)
{
	return row->verdict ? value_of_text(severity_names[verdict_severity(row->verdict)])
			    : VALUE_ABSENT;
}

#define GROUP GROUP_TIME
#include "field/time.def"
