/* The ends of netlink, packet, vsock, TIPC and XDP sockets. */
#pragma once

#include "field/endpoint.h"

void rare_put_address(struct buf *out, const struct row *row, enum end end, unsigned names);
void rare_put_port(struct buf *out, const struct row *row, enum end end, unsigned names);
