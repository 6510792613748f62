#include "base/escape.h"
#include "base/map.h"
#include "base/scale.h"
#include "field/field.h"

const char *type_unit(enum type type)
{
	static const char *const units[TYPE_ADDRESS + 1] = {
		[TYPE_BYTES] = "bytes",	      [TYPE_USEC] = "microseconds",
		[TYPE_BYTE_RATE] = "bytes/s", [TYPE_EVENT_RATE] = "1/s",
		[TYPE_PERCENT] = "percent",   [TYPE_TIME] = "time",
	};

	return units[type] ? units[type] : "";
}

#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))

int value_compare(enum type type, struct value a, struct value b)
{
	if (type == TYPE_ADDRESS) {
		a.text = address_unmapped(a.text);
		b.text = address_unmapped(b.text);
		if (a.text.len != b.text.len)
			return THREE_WAY(a.text.len, b.text.len);
	}
	if (type_is_text(type))
		return str_compare(a.text, b.text);
	return type_is_real(type) ? THREE_WAY(a.real, b.real) : THREE_WAY(a.u, b.u);
}

uint64_t value_hash(uint64_t seed, enum type type, struct value value)
{
	if (!value.present)
		return hash_u64(seed + 1);
	if (type == TYPE_ADDRESS)
		value.text = address_unmapped(value.text);
	if (type_is_text(type))
		return hash_bytes(seed, value.text.ptr, value.text.len);
	return hash_u64(hash_u64(seed + 2) ^ value.u);
}

static void put_scaled(struct buf *out, enum type type, struct value value)
{
	double number = value_number(type, value);

	if (type == TYPE_BYTES) {
		scale_put_bytes(out, number);
	} else if (type == TYPE_USEC) {
		scale_put_usec(out, number);
	} else if (type == TYPE_BYTE_RATE) {
		scale_put_bit_rate(out, number);
	} else if (type == TYPE_EVENT_RATE) {
		scale_put_number(out, number);
		buf_puts(out, "/s");
	} else {
		BUF_FMT(out, fmt_fixed, number, number > 0 && number < 9.95 ? 1 : 0);
		buf_putc(out, '%');
	}
}

void value_put_text(struct buf *out, enum type type, struct value value, bool exact)
{
	if (!value.present) {
		buf_putc(out, '-');
	} else if (*type_unit(type) && type != TYPE_TIME && !exact) {
		put_scaled(out, type, value);
	} else if (type_is_real(type)) {
		BUF_FMT(out, fmt_general, value.real, value.real < 1e5 ? 6 : 9);
	} else if (type == TYPE_ADDRESS) {
		BUF_FMT(out, fmt_ip, value.text.ptr, value.text.len);
	} else if (type_is_text(type)) {
		escape_text(out, value.text, type == TYPE_PATH ? ESCAPE_NUL_AS_AT : 0);
	} else if (type == TYPE_TIME) {
		clock_put_time_of_day(out, (int64_t)value.u, exact ? 6 : 3);
	} else if (type == TYPE_HEX) {
		buf_puts(out, "0x");
		BUF_FMT(out, fmt_hex, value.u);
	} else {
		buf_put_u64(out, value.u);
	}
}
