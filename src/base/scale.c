#include "base/scale.h"

struct unit {
	const char *suffix;
	double per_next; /* how many make the next unit; 0 on the last */
};

static void put_scaled(struct buf *out, double value, const struct unit *unit)
{
	for (; unit->per_next && value >= MIN(unit->per_next, 999.5); unit++)
		value /= unit->per_next;
	if (value >= 999.5)
		BUF_FMT(out, fmt_fixed, value, 0);
	else if (value >= 0.1)
		BUF_FMT(out, fmt_general, value, 3);
	else
		BUF_FMT(out, fmt_thousandths, (uint64_t)(MAX(value, 0) * 1000 + 0.5));
	buf_puts(out, unit->suffix);
}

void scale_put_bytes(struct buf *out, double bytes)
{
	static const struct unit units[] = {
		{ "B", 1024 }, { "KiB", 1024 }, { "MiB", 1024 }, { "GiB", 1024 }, { "TiB", 0 },
	};

	/* Sizes such as an MSS are known by their digits. */
	if (bytes < 10000) {
		BUF_FMT(out, fmt_fixed, bytes, 0);
		buf_putc(out, 'B');
	} else {
		put_scaled(out, bytes, units);
	}
}

void scale_put_bit_rate(struct buf *out, double bytes_per_sec)
{
	static const struct unit units[] = {
		{ "bps", 1000 },  { "kbps", 1000 }, { "Mbps", 1000 },
		{ "Gbps", 1000 }, { "Tbps", 0 },
	};

	put_scaled(out, bytes_per_sec * 8, units);
}

void scale_put_usec(struct buf *out, double usec)
{
	static const struct unit units[] = {
		{ "us", 1000 }, { "ms", 1000 }, { "s", 60 }, { "min", 60 }, { "h", 0 },
	};

	put_scaled(out, usec, units);
}

void scale_put_number(struct buf *out, double number)
{
	static const struct unit units[] = {
		{ "", 1000 }, { "k", 1000 }, { "M", 1000 }, { "G", 1000 }, { "T", 0 },
	};

	put_scaled(out, number, units);
}
