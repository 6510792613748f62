/*
 * The filter line of the live view. What is typed narrows the picture at once. What is entered also
 * replaces the session's query, unless that already holds all that it could match.
 */
#pragma once

#include "deck.h"

/* Zeroed is ready, once the three pointers are set. */
struct typed_filter {
	struct session *session;
	struct deck *deck;
	struct view *view;
	struct query_job *lookup; /* set while the host names of an entered filter are looked up */

	/* Private */
	struct query typed, entered, next_scope;
	bool has_entered, has_next_scope;
};

/* The filter of the command line, as one line of text. */
void typed_filter_put_initial(struct buf *out, const struct options *options);

/* For the three filter actions. It may be called during a sample. */
void typed_filter_act(struct typed_filter *filter, const struct action *action);
/* Between samples: makes the session's query and plan what the view now needs. */
int typed_filter_commit(struct typed_filter *filter, struct error *err);
void typed_filter_free(struct typed_filter *filter);
