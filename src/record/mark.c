#include "record/mark.h"

#include <time.h>

void mark_put_date(struct buf *out, int64_t wall)
{
	time_t seconds = (time_t)(wall / USEC_PER_SEC);
	struct tm local = { 0 };

	localtime_r(&seconds, &local);
	out->len += strftime(buf_reserve(out, FMT_MAX), FMT_MAX, "%F %T", &local);
}
