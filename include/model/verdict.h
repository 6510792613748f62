/* The names and weights of what diagnosis can find. */
#pragma once

enum severity {
	SEVERITY_NONE,
	SEVERITY_INFO,
	SEVERITY_SLOW,
	SEVERITY_STUCK,
};

/* clang-format off */
#define VERDICTS(X) \
	X(READER_STOPPED, "reader-stopped", STUCK) \
	X(ZERO_WINDOW, "zero-window", STUCK) \
	X(ACCEPT_STALLED, "accept-stalled", STUCK) \
	X(ACCEPT_QUEUE_FULL, "accept-queue-full", STUCK) \
	X(CONNECT_UNANSWERED, "connect-unanswered", STUCK) \
	X(PEER_SILENT, "peer-silent", STUCK) \
	X(MTU_BLACKHOLE, "mtu-blackhole", STUCK) \
	X(LOCAL_DROP, "local-drop", STUCK) \
	X(PORTS_EXHAUSTED, "ports-exhausted", STUCK) \
	X(READER_SLOW, "reader-slow", SLOW) \
	X(RCVBUF_SMALL, "rcvbuf-small", SLOW) \
	X(PEER_WINDOW, "peer-window", SLOW) \
	X(SNDBUF_SMALL, "sndbuf-small", SLOW) \
	X(LOSS, "loss", SLOW) \
	X(NAGLE_DELAY, "nagle-delay", SLOW) \
	X(UDP_DROPS, "udp-drops", SLOW) \
	X(CLOSE_WAIT_LEAK, "close-wait-leak", SLOW) \
	X(PATH_QUEUE, "path-queue", INFO) \
	X(LOCAL_QUEUE, "local-queue", INFO) \
	X(CHURN, "churn", INFO) \
	X(TINY_WRITES, "tiny-writes", INFO) \
	X(DNS_UNANSWERED, "dns-unanswered", INFO) \
	X(OK, "ok", NONE)

enum verdict {
	VERDICT_UNJUDGED,
#define X(id, name, severity) VERDICT_##id,
	VERDICTS(X)
#undef X
	VERDICT_COUNT,
};
/* clang-format on */

/* Both are indexed by their enum and end in NULL. VERDICT_UNJUDGED has no name. */
extern const char *const verdict_names[VERDICT_COUNT + 1];
extern const char *const severity_names[SEVERITY_STUCK + 2];

enum severity verdict_severity(enum verdict verdict);
