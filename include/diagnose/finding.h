/* One cause of trouble, however many sockets show it. */
#pragma once

#include "field/field.h"

struct member {
	const struct row *row; /* of a tracked entry; in a chronicle, a few cells only */
	uint64_t key;	       /* sock_key() */
	bool at_fault;	       /* the cause is at this end. At neither if it lies between them */
};

struct evidence {
	const char *name; /* that of a field or a sysctl, where there is one */
	struct value value;
	enum type type;
};

enum {
	EVIDENCE_MAX = 10
};

/* A reader that pauses between bursts is waited for this long, and is slow up to this pause. */
#define USUAL_PAUSE_MAX (6 * USEC_PER_SEC)
#define PAUSE_MAX (15 * USEC_PER_SEC)

static inline bool verdict_is_reader_stall(enum verdict verdict)
{
	return verdict == VERDICT_READER_STOPPED || verdict == VERDICT_ZERO_WINDOW;
}

/* No string is NULL. Untrusted names in them are escaped, as by escape_text(). */
struct finding {
	uint64_t id; /* the same while it lasts, and never used again */
	enum verdict verdict;
	bool certain;
	bool may_resume;      /* a stall that could yet prove to be a pause between bursts */
	bool explains_stalls; /* its sockets' stalls were such pauses */
	bool by_example;      /* the words describe the first of several connections */
	bool since_is_bound;  /* it may be older: it was under way when sampling began */
	int64_t since;	      /* wall clock */
	int64_t until;	      /* when it was last seen to hold; once it has ended, the end */
	uint64_t key;	      /* of its first member; it stays when the finding has ended */
	uint32_t netns;
	uint32_t count; /* connections or lone sockets; two ends on this host count once */

	const char *process; /* "curl": at fault, or else affected; "" if unknown */
	const char *subject; /* "sse -> curl", "php :9090", "backup -> 10.0.0.7:22" */
	const char *phrase;  /* for a cell: "curl is not reading (zero window)" */
	const char *summary; /* a few sentences on one line */
	const char *next;    /* what to try, in a sentence or two */
	const char *command; /* ready to paste, or "" */
	struct evidence evidence[EVIDENCE_MAX];
	size_t evidence_count;

	/* Those that the words describe come first. Local peers are here, selected or not. */
	const struct member *members;
	size_t member_count;
};

enum turn {
	TURN_BEGAN,
	TURN_ENDED,
};

struct finding_event {
	enum turn turn;
	int64_t time; /* wall clock: of the sample that showed it, or the finding's end */
	/* "stalled: zero window" or "recovered after 4.2 s", to follow the finding's subject. */
	const char *text;
	const struct finding *finding; /* one that has ended has no members */
	bool closed;		       /* it ended because its socket did, which is no recovery */
};

/* The severity as a mark: "!!" stuck, "!" slow, "?" not certain, "i" for information. */
const char *finding_mark(const struct finding *finding);
/* The worse, then the certain, then the older one is first. */
int finding_compare(const struct finding *a, const struct finding *b);
bool finding_has_member(const struct finding *finding, uint64_t key);
/* "recv_q 97.2KiB, snd_wnd 0B" */
void finding_put_evidence(struct buf *out, const struct finding *finding, bool exact);
/* "4.2 s", "3 min": a time as findings word it. */
void finding_put_span(struct buf *out, int64_t usec);
