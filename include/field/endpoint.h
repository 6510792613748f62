/* Either end of any socket, spelled as ss spells it. Untrusted names are escaped. */
#pragma once

#include "model/row.h"

enum endpoint_names {
	NAME_SERVICES = 1, /* without -n */
	NAME_HOSTS = 2,	   /* -r */
	/* Whose service names MPTCP's ports take; with neither, those of any protocol. */
	NAME_MPTCP_AS_TCP = 4,
	NAME_MPTCP_AS_UDP = 8,
	NAME_UNMAPPED = 16, /* [::ffff:1.2.3.4] reads 1.2.3.4 */
};

/* Ends with the separator that comes before the port: a colon, or a blank on unix sockets. */
void endpoint_put_address(struct buf *out, const struct row *row, enum end end, unsigned names);
void endpoint_put_port(struct buf *out, const struct row *row, enum end end, unsigned names);

static inline void endpoint_put(struct buf *out, const struct row *row, enum end end,
				unsigned names)
{
	endpoint_put_address(out, row, end, names);
	endpoint_put_port(out, row, end, names);
}

/* The name of a device, or ifN if it has gone. */
void endpoint_put_device(struct buf *out, const struct row *row, uint32_t ifindex);

/*
 * The address whose name NAME_HOSTS would ask for, as numeric text with a NUL. False if there is
 * none to ask about.
 */
bool endpoint_host_question(const struct sock *sock, enum end end, char text[FMT_MAX]);
