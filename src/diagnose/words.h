/* What rules write their findings with. Every string returned here lasts as long as the finding. */
#pragma once

#include "base/arena.h"
#include "diagnose/diagnose.h"
#include "rule.h"

struct words {
	struct finding *finding;
	struct arena *arena;
	const struct tracker *tracker;
	struct buf summary, next;
	int64_t age;	/* by the rule's test in this sample */
	bool certain;	/* the same; the words may settle it by what they ask the host */
	bool elsewhere; /* the user's shell is not in the namespace that sockq runs in */
};

const char *text(struct words *words, const char *format, ...) PRINTF_LIKE(2, 3);

#define PHRASE(words, ...) ((words)->finding->phrase = text((words), __VA_ARGS__))
#define SUMMARY(words, ...) buf_printf(&(words)->summary, __VA_ARGS__)
#define NEXT(words, ...) buf_printf(&(words)->next, __VA_ARGS__)

const char *as_span(struct words *words, int64_t usec);
const char *as_usec(struct words *words, double usec);
const char *as_bytes(struct words *words, double bytes);
const char *as_rate(struct words *words, double bytes_per_sec);
const char *as_number(struct words *words, double number);
/* "probably " unless the rule is certain. */
const char *probably(const struct words *words);

/* The holder most likely at fault; for a connection that waits to be accepted, the listener's. */
const struct holder *entry_holder(const struct tracked *entry);
const char *name_of(struct words *words, const struct tracked *entry); /* "curl"; "" if unknown */
const char *who(struct words *words, const struct tracked *entry);     /* "curl (907)" */
const char *brief(struct words *words, const struct tracked *entry);   /* "curl", or its address */
/* These two name the other end of facts->self, by address if it is elsewhere. */
const char *who_peer(struct words *words, const struct facts *facts);
const char *brief_peer(struct words *words, const struct facts *facts);
const char *endpoint_of(struct words *words, const struct tracked *entry, enum end end);
const char *address_of(struct words *words, const struct tracked *entry, enum end end);

/* The call in which a holder sleeps while writing to the socket, or NULL. */
const char *entry_blocked_sending(const struct tracked *entry);
/* The soft limit of its holder, or 0 if unknown. */
unsigned long entry_fd_limit(const struct tracked *entry);
/* By a signal, a debugger or the freezer. */
bool entry_is_stopped(const struct tracked *entry);
/* For a stall of the reader: sets may_resume if watching longer could show it to be a pause. */
void note_may_resume(struct words *words, const struct facts *facts, bool inbound);
/* Adds "curl is sleeping in nanosleep." to the summary, and to the evidence. */
void say_doing(struct words *words, const struct tracked *entry);

void cite(struct words *words, const char *name, enum type type, double number);
void cite_text(struct words *words, const char *name, const char *value); /* unless NULL */
/* Cites a field, if the socket has it. */
void cite_field(struct words *words, enum field_id id, const struct tracked *entry);
/* Cites the sysctl, named as sysctl(8) does, and returns its last number, or -1. */
int64_t cite_sysctl(struct words *words, const struct tracked *entry, const char *name);
/* Up to `max` numbers of a sysctl. Returns how many it gave. */
size_t sysctl_numbers(const struct tracked *entry, const char *name, int64_t *numbers, size_t max);

/* A command that runs in the entry's network namespace. It must hold no untrusted text. */
void suggest_in_netns(struct words *words, const struct tracked *entry, const char *command);
/*
 * strace for five seconds where that is safe, or else a look at the threads. With calls NULL, the
 * question is what keeps the process; if that is known already, the advice so far is replaced.
 */
void suggest_watching(struct words *words, const struct tracked *entry, const char *calls);
void suggest_capture(struct words *words, const struct tracked *entry);
void suggest_asking_peer(struct words *words, const struct tracked *entry);
/* For a buffer of `size` that is too small: sysctl is net.ipv4.tcp_rmem or tcp_wmem. */
void suggest_buffer(struct words *words, const struct tracked *entry, const char *sysctl,
		    const char *option, uint32_t size);
