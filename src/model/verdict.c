#include "model/verdict.h"

#define NAME(id, name, severity) [VERDICT_##id] = (name),
#define SEVERITY(id, name, severity) [VERDICT_##id] = SEVERITY_##severity,

const char *const verdict_names[VERDICT_COUNT + 1] = { VERDICTS(NAME) };
const char *const severity_names[SEVERITY_STUCK + 2] = { "ok", "info", "slow", "stuck" };

enum severity verdict_severity(enum verdict verdict)
{
	static const unsigned char severities[VERDICT_COUNT] = { VERDICTS(SEVERITY) };

	return severities[verdict];
}
