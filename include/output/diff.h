/* How one period differs from another. */
#pragma once

#include "output/ss_table.h"
#include "track/period.h"

struct comparison {
	const struct occasion *normal, *now;
	const struct difference *differences;
	size_t count;
	size_t left_out; /* beyond count */
};

void diff_put_text(struct buf *out, const struct comparison *comparison,
		   const struct ss_options *show, struct screen screen);
/* One object, or with `lines` each difference on a line of its own. */
void diff_put_json(struct buf *out, const struct comparison *comparison, bool lines);
void diff_put_csv(struct buf *out, const struct comparison *comparison, char separator,
		  bool header);
