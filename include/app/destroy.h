/* Closing one socket of a session, as the live view does. */
#pragma once

#include "app/session.h"

/* By cookie, in the socket's own namespace. A failure's text is one line. */
int session_destroy(struct session *session, const struct sock *sock, struct error *err);
