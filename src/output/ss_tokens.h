/* What follows the addresses on a row of ss. Each token brings its own leading blank. */
#pragma once

#include "field/field.h"
#include "output/ss_table.h"

struct ss_line {
	struct buf *out;
	const struct row *row;
	const struct ss_options *show;
	const struct ss_info *info;
	struct ss_bpf_maps *bpf_maps;
};

/* A newline and a tab, or nothing under -O. */
static inline void ss_continue_line(const struct ss_line *line)
{
	if (!line->show->oneline)
		buf_puts(line->out, "\n\t");
}

void ss_put_users(const struct ss_line *line);
/* Everything after the users, for any table. */
void ss_put_extras(const struct ss_line *line);

/* " uid:N ino:N sk:HEX" and what follows them under -e. */
void ss_put_identity(const struct ss_line *line);
void ss_put_skmem(const struct ss_line *line);

/* The -i tokens of TCP, prepared once from the field table. free() releases it. */
struct ss_info *ss_info_new(void);
void ss_put_tcp_info(const struct ss_line *line);

/* The extras of netlink, packet, vsock, TIPC and XDP rows. */
void ss_put_rare_extras(const struct ss_line *line);
/* The State cell of an SCTP association. */
void ss_put_association_state(const struct ss_line *line);
/* What -i shows of MPTCP and SCTP sockets and of rows from /proc. */
void ss_put_protocol_info(const struct ss_line *line);
/* The MD5 keys and the upper-layer protocol (kTLS, MPTCP subflow) that end TCP's -i line. */
void ss_put_tcp_layers(const struct ss_line *line);

/* --bpf-maps: what is learnt about each map, kept between rows. */
struct ss_bpf_maps *ss_bpf_maps_new(void);
void ss_bpf_maps_free(struct ss_bpf_maps *maps);
void ss_put_bpf_storage(const struct ss_line *line);
