/* Rows that no kernel at hand can make, from built messages. */
#include <libmnl/libmnl.h>
#include <linux/tipc_netlink.h>
#include <linux/xdp_diag.h>

#include "blank_host.h"
#include "field/field.h"
#include "model/rare.h"
#include "unit.h"

struct made {
	uint32_t space[512];
	struct host host;
	struct row row;
};

static struct nlmsghdr *begin(struct made *made, const void *head, size_t size)
{
	struct nlmsghdr *msg = mnl_nlmsg_put_header(made->space);

	memcpy(mnl_nlmsg_put_extra_header(msg, size), head, size);
	return msg;
}

static struct nlmsghdr *begin_inet(struct made *made, uint8_t state)
{
	const struct inet_diag_msg head = { .idiag_family = AF_INET, .idiag_state = state };

	return begin(made, &head, sizeof(head));
}

static const struct row *finish(struct made *made, enum table table)
{
	struct error err;

	made->host = BLANK_HOST;
	made->row = (struct row){ .host = &made->host };
	assert_int_equal(row_decode(&made->row, &(struct batch){ .table = table },
				    (const void *)made->space, &err),
			 0);
	return &made->row;
}

static void assert_shows(const struct row *row, struct ss_options show, const char *expected)
{
	AUTO_BUF text = { 0 };

	put_ss_row(&text, row, show);
	if (!strstr(buf_cstr(&text), expected))
		fail_msg("\"%s\" is not in \"%s\"", expected, text.data);
}

static struct nlmsghdr *begin_xdp(struct made *made, uint32_t ifindex)
{
	const struct xdp_diag_msg head = { AF_XDP, SOCK_RAW, .xdiag_ino = 77,
					   .xdiag_cookie = { 5 } };
	struct nlmsghdr *msg = begin(made, &head, sizeof(head));

	mnl_attr_put(msg, XDP_DIAG_INFO, sizeof(struct xdp_diag_info),
		     &(struct xdp_diag_info){ ifindex, 3 });
	return msg;
}

static void xdp_shows_its_rings_memory_and_drops(void **state)
{
	const struct xdp_diag_umem umem = { 1ULL << 33, 1, 2, 3, 4, 5, 6, XDP_DU_F_ZEROCOPY, 8 };
	const struct xdp_diag_stats stats = { 1, 2, 3, 4, 5, 6 };
	const uint32_t skmem[] = { 1, 2, 3, 4, 5, 6, 7, 8, 9 };
	struct made made;
	struct nlmsghdr *msg = begin_xdp(&made, 2);

	mnl_attr_put_u32(msg, XDP_DIAG_UID, 9);
	mnl_attr_put_u32(msg, XDP_DIAG_RX_RING, 64);
	mnl_attr_put_u32(msg, XDP_DIAG_TX_RING, 65);
	mnl_attr_put(msg, XDP_DIAG_UMEM, sizeof(umem), &umem);
	mnl_attr_put_u32(msg, XDP_DIAG_UMEM_FILL_RING, 66);
	mnl_attr_put_u32(msg, XDP_DIAG_UMEM_COMPLETION_RING, 67);
	mnl_attr_put(msg, XDP_DIAG_MEMINFO, sizeof(skmem), skmem);
	mnl_attr_put(msg, XDP_DIAG_STATS, sizeof(stats), &stats);
	assert_shows(finish(&made, TABLE_XDP),
		     (struct ss_options){ .extended = true, .memory = true },
		     "xdp UNCONN 1      0      if2:q3 * uid:9 ino:77 sk:5\n"
		     "\trx(entries:64)\n\ttx(entries:65)\n"
		     "\tumem(id:1,size:8589934592,num_pages:2,chunk_size:3,headroom:4,ifindex:5,"
		     "qid:6,zc:1,refs:8)\n"
		     "\tfr(entries:66)\n\tcr(entries:67)\n"
		     "\tstats(rx dropped:1,rx invalid:2,rx queue full:3,rx fill ring empty:4,"
		     "tx invalid:5,tx ring empty:6) skmem:(r1,rb2,t3,tb4,f5,w6,o7,bl8,d9)\n");
	assert_int_equal(field_get(F_xdp_queue, &made.row).u, 3);
}

static void unbound_xdp_has_no_queue(void **state)
{
	struct made made;

	begin_xdp(&made, 0);
	assert_shows(finish(&made, TABLE_XDP), (struct ss_options){ 0 }, "0      * *\n");
	assert_false(field_get(F_xdp_queue, &made.row).present);
}

static void congested_tipc_says_so(void **state)
{
	struct made made;
	struct nlmsghdr *msg = begin(&made, "", 0);
	struct nlattr *sock = mnl_attr_nest_start(msg, TIPC_NLA_SOCK);

	mnl_attr_put_u32(msg, TIPC_NLA_SOCK_ADDR, 0xf0000001);
	mnl_attr_put_u32(msg, TIPC_NLA_SOCK_REF, 0xf0000002);
	mnl_attr_put_u32(msg, TIPC_NLA_SOCK_TYPE, SOCK_RDM);
	mnl_attr_put_u32(msg, TIPC_NLA_SOCK_TIPC_STATE, STATE_CLOSE_WAIT);

	struct nlattr *stats = mnl_attr_nest_start(msg, TIPC_NLA_SOCK_STAT);

	mnl_attr_put_u32(msg, TIPC_NLA_SOCK_STAT_RCVQ, 1);
	mnl_attr_put_u32(msg, TIPC_NLA_SOCK_STAT_SENDQ, 2);
	mnl_attr_put(msg, TIPC_NLA_SOCK_STAT_CONN_CONG, 0, "");
	mnl_attr_put_u32(msg, TIPC_NLA_SOCK_STAT_DROP, 7);
	mnl_attr_nest_end(msg, stats);
	mnl_attr_nest_end(msg, sock);
	assert_shows(finish(&made, TABLE_TIPC), (struct ss_options){ .tipc_info = true },
		     "ti_rd CLOSE-WAIT 1      2      4026531841:4026531842 -\n"
		     " type:RDM cong:conn  drop:7\n");
}

static void offloaded_tls_shows_its_options(void **state)
{
	struct made made;
	struct nlmsghdr *msg = begin_inet(&made, STATE_ESTABLISHED);
	struct nlattr *ulp = mnl_attr_nest_start(msg, INET_DIAG_ULP_INFO);

	mnl_attr_put_strz(msg, INET_ULP_INFO_NAME, "tls");

	struct nlattr *tls = mnl_attr_nest_start(msg, INET_ULP_INFO_TLS);

	mnl_attr_put_u16(msg, 1, 0x305); /* TLS_INFO_VERSION, and so on in order */
	mnl_attr_put_u16(msg, 2, 51);
	mnl_attr_put_u16(msg, 3, 3);
	mnl_attr_put_u16(msg, 4, 4);
	mnl_attr_put(msg, 5, 0, "");
	mnl_attr_put(msg, 6, 0, "");
	mnl_attr_nest_end(msg, tls);
	mnl_attr_nest_end(msg, ulp);
	assert_shows(finish(&made, TABLE_TCP), (struct ss_options){ .info = true },
		     " tcp-ulp-tls version: unknown(773) cipher: aes-gcm-128 rxconf: hw-record "
		     "txconf: hw zc_ro_tx no_pad_rx\n");
}

static const struct row *mptcp_row(struct made *made, size_t info_size)
{
	const struct mptcp_stats info = { 1, 2,	 3,  4,	 5,  6,	 3,  0xab, 7,  8, 9,  10, 11,
					  1, 12, 13, 14, 15, 16, 17, 18,   19, 0, 20, 21, 22 };

	mnl_attr_put(begin_inet(made, STATE_ESTABLISHED), INET_DIAG_INFO, info_size, &info);
	return finish(made, TABLE_MPTCP);
}

static void mptcp_tokens_come_in_order(void **state)
{
	struct made made;

	assert_shows(
		mptcp_row(&made, sizeof(struct mptcp_stats)), (struct ss_options){ .info = true },
		"\t subflows:1 add_addr_signal:2 add_addr_accepted:3 subflows_max:4 "
		"add_addr_signal_max:5 add_addr_accepted_max:6 fallback remote_key token:ab "
		"write_seq:7 snd_una:8 rcv_nxt:9 local_addr_used:10 local_addr_max:11 "
		"csum_enabled:1 retransmits:12 bytes_retrans:13 bytes_sent:14 bytes_received:15 "
		"bytes_acked:16 subflows_total:17 endp_laminar_max:18 last_data_sent:20 "
		"last_data_recv:21 last_ack_recv:22\n");
	assert_int_equal(field_get(F_mptcp_last_ack_recv, &made.row).u, 22000);
}

static void old_mptcp_padding_is_not_a_counter(void **state)
{
	struct made made;
	const struct row *row = mptcp_row(&made, 48);

	assert_true(field_get(F_mptcp_csum_enabled, row).present);
	assert_false(field_get(F_mptcp_retransmits, row).present);
	assert_false(field_get(F_mptcp_bytes_sent, row).present);
}

static void an_association_has_states_of_its_own(void **state)
{
	const struct sockaddr_storage peer = { .ss_family = AF_INET };
	struct made made;

	mnl_attr_put(begin_inet(&made, 4), INET_DIAG_PEERS, sizeof(peer), &peer);
	assert_shows(finish(&made, TABLE_SCTP), (struct ss_options){ 0 }, "`- SHUTDOWN_PENDING ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(xdp_shows_its_rings_memory_and_drops),
		cmocka_unit_test(unbound_xdp_has_no_queue),
		cmocka_unit_test(congested_tipc_says_so),
		cmocka_unit_test(offloaded_tls_shows_its_options),
		cmocka_unit_test(mptcp_tokens_come_in_order),
		cmocka_unit_test(old_mptcp_padding_is_not_a_counter),
		cmocka_unit_test(an_association_has_states_of_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
