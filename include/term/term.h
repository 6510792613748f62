/* The terminal of the live view: grids out, keys and clicks in. */
#pragma once

#include "view/view.h"

struct term;

/*
 * Takes over stdout, and stdin or else /dev/tty. Set up the handlers of SIGINT, SIGTERM and SIGHUP
 * first. Until term_close(), a signal that ends the program restores the terminal.
 */
int term_open(struct term **term, bool color, struct error *err);
void term_close(struct term *term); /* takes NULL */

/* For a way out that cannot reach term_close(). Safe in a signal handler, and at any time. */
void term_rescue(void);

/* Readable when there is input. */
int term_fd(const struct term *term);

enum term_event {
	TERM_QUIET,
	TERM_INPUT,
	TERM_RESIZED,
	TERM_GONE, /* it has hung up */
};

/* Does not wait. */
enum term_event term_read(struct term *term, struct input *input);

/* A blank grid of the terminal's size, to draw on; then term_show() sends what has changed. */
struct grid *term_canvas(struct term *term);
void term_show(struct term *term);
