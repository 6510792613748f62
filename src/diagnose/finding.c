#include "diagnose/finding.h"

const char *finding_mark(const struct finding *finding)
{
	enum severity severity = verdict_severity(finding->verdict);

	if (!finding->certain)
		return "?";
	return severity == SEVERITY_STUCK ? "!!" : severity == SEVERITY_SLOW ? "!" : "i";
}

int finding_compare(const struct finding *a, const struct finding *b)
{
	int worse = (int)verdict_severity(b->verdict) - (int)verdict_severity(a->verdict);

	if (worse)
		return worse;
	if (a->certain != b->certain)
		return a->certain ? -1 : 1;
	if (a->since != b->since)
		return a->since < b->since ? -1 : 1;
	return (a->id > b->id) - (a->id < b->id);
}

void finding_put_evidence(struct buf *out, const struct finding *finding, bool exact)
{
	for (size_t i = 0; i < finding->evidence_count; i++) {
		const struct evidence *evidence = &finding->evidence[i];

		buf_printf(out, "%s%s ", i ? ", " : "", evidence->name);
		value_put_text(out, evidence->type, evidence->value, exact);
	}
}

void finding_put_span(struct buf *out, int64_t usec)
{
	double seconds = (double)MAX(usec, 0) / USEC_PER_SEC;

	if (seconds < 9.95)
		buf_printf(out, "%.1f s", seconds);
	else if (seconds < 120)
		buf_printf(out, "%.0f s", seconds);
	else if (seconds < 2 * 3600)
		buf_printf(out, "%.0f min", seconds / 60);
	else if (seconds < 48 * 3600)
		buf_printf(out, "%.0f h", seconds / 3600);
	else
		buf_printf(out, "%.0f days", seconds / (24 * 3600));
}

bool finding_has_member(const struct finding *finding, uint64_t key)
{
	for (size_t i = 0; i < finding->member_count; i++)
		if (finding->members[i].key == key)
			return true;
	return false;
}
