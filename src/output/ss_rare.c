/* What ss's -e, -m and -b add to the rows of netlink, packet, TIPC and XDP sockets. */
#include <linux/filter.h>
#include <linux/netlink_diag.h>
#include <linux/packet_diag.h>
#include <linux/tipc_netlink.h>
#include <linux/xdp_diag.h>

#include "model/rare.h"
#include "ss_members.h"
#include "ss_tokens.h"

/* An attribute that is shown as LABEL(MEMBERS) on a line of its own. */
struct attr_line {
	unsigned attr;
	const char *label;
	const struct member *members;
};

static void begin_line(const struct ss_line *line)
{
	buf_puts(line->out, line->show->oneline ? " " : "\n\t");
}

static void put_attr_lines(const struct ss_line *line, const struct attr_line *lines, size_t count)
{
	for (const struct attr_line *one = lines; one < lines + count; one++) {
		struct str bytes = sock_attr(&line->row->sock, one->attr);

		if (!bytes.ptr)
			continue;
		begin_line(line);
		buf_puts(line->out, one->label);
		ss_put_members(line->out, bytes, one->members, ZEROS_SHOWN);
		buf_putc(line->out, ')');
	}
}

static void put_netlink(const struct ss_line *line)
{
	const struct sock *sock = &line->row->sock;

	if (line->show->extended) {
		uint32_t flags = payload_u32(sock_attr(sock, NETLINK_DIAG_FLAGS));

		buf_puts(line->out, " sk=");
		BUF_FMT(line->out, fmt_hex, sock->origin == ORIGIN_PROC ? sock->cookie : 0);
		buf_printf(line->out, " cb=%u groups=0x%08x", flags & NDIAG_FLAG_CB_RUNNING,
			   payload_u32(sock_attr(sock, NETLINK_DIAG_GROUPS)));
	}
	if (line->show->memory && sock_has_part(sock, PART_SKMEM)) {
		buf_putc(line->out, '\t');
		ss_put_skmem(line);
	}
}

static void put_packet_settings(const struct ss_line *line)
{
	static const char *const flag_names[] = { " running", " auxdata", " origdev", " vnethdr",
						  " loss" };
	struct str bytes = sock_attr(&line->row->sock, PACKET_DIAG_INFO);
	struct packet_diag_info info;

	if (bytes.len < sizeof(info))
		return;
	memcpy(&info, bytes.ptr, sizeof(info));
	begin_line(line);
	buf_put_labelled(line->out, "ver:", info.pdi_version);
	buf_put_labelled(line->out, " cpy_thresh:", info.pdi_copy_thresh);
	buf_puts(line->out, info.pdi_flags ? " flags(" : " flags( 0");
	for (size_t i = 0; i < ARRAY_LEN(flag_names); i++)
		if (info.pdi_flags & BIT(i))
			buf_puts(line->out, flag_names[i]);
	buf_puts(line->out, " )");
}

static void put_packet_rings(const struct ss_line *line)
{
	static const struct member ring[] = {
		MEMBER("blk_size:", struct packet_diag_ring, pdr_block_size),
		MEMBER(",blk_nr:", struct packet_diag_ring, pdr_block_nr),
		MEMBER(",frm_size:", struct packet_diag_ring, pdr_frame_size),
		MEMBER(",frm_nr:", struct packet_diag_ring, pdr_frame_nr),
		MEMBER(",tmo:", struct packet_diag_ring, pdr_retire_tmo),
		MEMBER(",features:0x", struct packet_diag_ring, pdr_features, MEMBER_HEX),
		{ 0 },
	};
	static const struct attr_line lines[] = {
		{ PACKET_DIAG_RX_RING, "ring_rx(", ring },
		{ PACKET_DIAG_TX_RING, "ring_tx(", ring },
	};

	put_attr_lines(line, lines, ARRAY_LEN(lines));
}

static void put_packet_fanout(const struct ss_line *line)
{
	static const char *const types[] = { "hash", "lb", "cpu", "roll", "random", "qm" };
	struct str fanout = sock_attr(&line->row->sock, PACKET_DIAG_FANOUT);
	uint32_t type = payload_u32(fanout) >> 16;

	if (!fanout.ptr)
		return;
	begin_line(line);
	buf_put_labelled(line->out, "fanout(id:", payload_u32(fanout) & 0xffff);
	if (type < ARRAY_LEN(types))
		buf_printf(line->out, ",type:%s)", types[type]);
	else
		buf_printf(line->out, ",type:0x%x)", type);
}

static void put_packet_filter(const struct ss_line *line)
{
	struct str program = sock_attr(&line->row->sock, PACKET_DIAG_FILTER);
	const struct sock_filter *steps = (const void *)program.ptr;
	size_t count = program.len / sizeof(*steps);

	if (!program.ptr)
		return;
	begin_line(line);
	buf_printf(line->out, "bpf filter (%zu): ", count);
	for (size_t i = 0; i < count; i++)
		buf_printf(line->out, " 0x%02x %u %u %u,", steps[i].code, steps[i].jt, steps[i].jf,
			   steps[i].k);
}

static void put_packet(const struct ss_line *line)
{
	if (line->show->extended) {
		ss_put_identity(line);
		put_packet_settings(line);
		put_packet_rings(line);
		put_packet_fanout(line);
	}
	if (line->show->packet_filter)
		put_packet_filter(line);
	if (line->show->memory)
		ss_put_skmem(line);
}

static void put_tipc_info(const struct ss_line *line)
{
	static const char *const types[] = {
		[SOCK_STREAM] = "STREAM",
		[SOCK_DGRAM] = "DGRAM",
		[SOCK_RDM] = "RDM",
		[SOCK_SEQPACKET] = "SEQPACKET",
	};
	const struct sock *sock = &line->row->sock;
	uint32_t type = payload_u32(sock_tipc_attr(sock, TIPC_NLA_SOCK_TYPE));
	struct str stats = sock_tipc_attr(sock, TIPC_NLA_SOCK_STAT);
	struct str peer = sock_tipc_attr(sock, TIPC_NLA_SOCK_CON);
	const char *congestion = attr_find(stats, TIPC_NLA_SOCK_STAT_LINK_CONG).ptr   ? "link"
				 : attr_find(stats, TIPC_NLA_SOCK_STAT_CONN_CONG).ptr ? "conn"
										      : "none";

	buf_printf(line->out, "%s type:%s cong:%s  drop:%u", line->show->oneline ? "" : "\n",
		   type < ARRAY_LEN(types) && types[type] ? types[type] : "UNKNOWN", congestion,
		   payload_u32(attr_find(stats, TIPC_NLA_SOCK_STAT_DROP)));
	if (sock_tipc_attr(sock, TIPC_NLA_SOCK_HAS_PUBL).ptr)
		buf_puts(line->out, "  publ");
	if (attr_find(peer, TIPC_NLA_CON_FLAG).ptr)
		buf_printf(line->out, "  via {%u,%u}",
			   payload_u32(attr_find(peer, TIPC_NLA_CON_TYPE)),
			   payload_u32(attr_find(peer, TIPC_NLA_CON_INST)));
}

static void put_tipc(const struct ss_line *line)
{
	if (line->show->extended)
		ss_put_identity(line);
	if (line->show->tipc_info)
		put_tipc_info(line);
}

static void put_xdp(const struct ss_line *line)
{
	static const struct member ring[] = { MEMBER("entries:", struct xdp_diag_ring, entries),
					      { 0 } };
	static const struct member umem[] = {
		MEMBER("id:", struct xdp_diag_umem, id),
		MEMBER(",size:", struct xdp_diag_umem, size),
		MEMBER(",num_pages:", struct xdp_diag_umem, num_pages),
		MEMBER(",chunk_size:", struct xdp_diag_umem, chunk_size),
		MEMBER(",headroom:", struct xdp_diag_umem, headroom),
		MEMBER(",ifindex:", struct xdp_diag_umem, ifindex),
		MEMBER(",qid:", struct xdp_diag_umem, queue_id),
		MEMBER(",zc:", struct xdp_diag_umem, flags), /* zero-copy is the only flag */
		MEMBER(",refs:", struct xdp_diag_umem, refs),
		{ 0 },
	};
	static const struct member stats[] = {
		MEMBER("rx dropped:", struct xdp_diag_stats, n_rx_dropped),
		MEMBER(",rx invalid:", struct xdp_diag_stats, n_rx_invalid),
		MEMBER(",rx queue full:", struct xdp_diag_stats, n_rx_full),
		MEMBER(",rx fill ring empty:", struct xdp_diag_stats, n_fill_ring_empty),
		MEMBER(",tx invalid:", struct xdp_diag_stats, n_tx_invalid),
		MEMBER(",tx ring empty:", struct xdp_diag_stats, n_tx_ring_empty),
		{ 0 },
	};
	static const struct attr_line lines[] = {
		{ XDP_DIAG_RX_RING, "rx(", ring },
		{ XDP_DIAG_TX_RING, "tx(", ring },
		{ XDP_DIAG_UMEM, "umem(", umem },
		{ XDP_DIAG_UMEM_FILL_RING, "fr(", ring },
		{ XDP_DIAG_UMEM_COMPLETION_RING, "cr(", ring },
		{ XDP_DIAG_STATS, "stats(", stats },
	};

	if (line->show->extended) {
		ss_put_identity(line);
		put_attr_lines(line, lines, ARRAY_LEN(lines));
	}
	if (line->show->memory)
		ss_put_skmem(line);
}

void ss_put_rare_extras(const struct ss_line *line)
{
	enum table table = line->row->sock.table;

	if (table == TABLE_NETLINK)
		put_netlink(line);
	else if (table == TABLE_PACKET)
		put_packet(line);
	else if (table == TABLE_TIPC)
		put_tipc(line);
	else if (table == TABLE_XDP)
		put_xdp(line);
}
