/* One driver for each thing that sockq can be asked to do. */
#pragma once

#include "app/session.h"

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_NOTHING = 2, /* -q found nothing, or --wait timed out */
	STATUS_TROUBLE = 3, /* --why -q */
	STATUS_USAGE = 255,
};

/* Returns enum exit_status, or -errno with err set. The session is open, and is closed after. */
typedef int mode_fn(struct session *session, struct error *err);

mode_fn mode_list;   /* also --count and -q */
mode_fn mode_stream; /* -W on a pipe, -c, --duration, --changes */
mode_fn mode_wait;
mode_fn mode_summary; /* -s, without the listing that may follow it */
mode_fn mode_dump;    /* -D */
mode_fn mode_kill;
mode_fn mode_events; /* -E and --trace */
mode_fn mode_why;
mode_fn mode_view;
mode_fn mode_record;
mode_fn mode_diff;
mode_fn mode_report;

/* --list-fields needs no session. */
int list_fields(const struct options *options, struct console *console, struct error *err);
