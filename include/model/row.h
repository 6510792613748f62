/* A socket with all that is known about it: what filters test and outputs print. */
#pragma once

#include "model/host.h"
#include "model/sock.h"
#include "model/value.h"
#include "model/verdict.h"
#include "model/vitals.h"

enum event {
	EVENT_NONE,
	EVENT_OPENED,
	EVENT_CHANGED,
	EVENT_CLOSED,
};

/* What tracking remembers of a socket. */
struct past {
	/*
	 * From the sighting before this one; NULL if there was none, or if they have not changed.
	 * Once the kernel stops sending byte counters, as in TIME-WAIT, the last ones stay here,
	 * without VITALS_BYTES.
	 */
	struct vitals *vitals;
	int64_t elapsed;     /* since that sighting, in microseconds; 0 if there was none */
	int64_t age;	     /* microseconds, or -1 unless sockq saw the socket open */
	struct holder owner; /* the last known, which outlives the descriptor; pid 0 if none */
};

/* A value that stands in for a field's own, as on the row of a group. */
struct cell {
	unsigned field; /* enum field_id */
	struct value value;
};

struct row {
	struct sock sock; /* unset when cells is set */
	struct host *host;
	int64_t time;		  /* wall clock, microseconds */
	const struct past *past;  /* NULL unless tracked */
	const struct row *peer;	  /* the other end, if it is on this host and NEED_PEERS is set */
	const struct cell *cells; /* if set, the only values that the row has */
	uint16_t cell_count;
	uint8_t event;	 /* enum event */
	uint8_t verdict; /* enum verdict */
};

static inline int row_decode(struct row *row, const struct batch *batch, const struct nlmsghdr *msg,
			     struct error *err)
{
	row->time = batch->time.wall;
	return sock_decode(&row->sock, batch, msg, err);
}

/* For a tracked row. They are zero if there was no sighting before. */
static inline struct vitals row_vitals_before(const struct row *row)
{
	struct vitals before = { 0 };

	if (row->past->vitals)
		return *row->past->vitals;
	if (row->past->elapsed)
		vitals_read(&before, &row->sock);
	return before;
}

static inline struct holders row_holders(const struct row *row)
{
	struct holders holders = { 0 };

	if (row->cells)
		return holders;
	if (row->sock.inode)
		holders = row->host->holders(row->host, row->sock.inode);
	if (!holders.count && row->past && row->past->owner.pid)
		holders = (struct holders){ &row->past->owner, 1 };
	if (!holders.count && sock_has_part(&row->sock, PART_TRACE)) {
		const struct holder *traced = (const void *)sock_part(&row->sock, PART_TRACE).ptr;

		holders = (struct holders){ traced, traced->pid != 0 };
	}
	return holders;
}

/* Where rows go: a format, or a stage that sorts or groups before the next sink. */
struct sink {
	/* The row is borrowed for the call. A positive result asks for no more rows. */
	int (*add)(struct sink *sink, const struct row *row, struct error *err);
	/* A listing, a sample or a run of events has ended: write it out. More may follow. */
	int (*flush)(struct sink *sink, int64_t time, struct error *err);
	/* Also frees the sinks after it. */
	void (*free)(struct sink *sink);
};
