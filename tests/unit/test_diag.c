/* Replies of the real kernel that must not pass for an empty table. */
#include <linux/sock_diag.h>

#include "model/sock.h"
#include "source/diag.h"
#include "unit.h"

static int ask(uint8_t family, uint8_t protocol, struct str bytecode)
{
	struct diag diag = { 0 };
	struct error err;
	AUTO_BUF out = { 0 };
	struct nlmsghdr *msg = diag_request_begin(&out, SOCK_DIAG_BY_FAMILY, NLM_F_DUMP,
						  sizeof(struct inet_diag_req_v2), 64);

	*(struct inet_diag_req_v2 *)mnl_nlmsg_get_payload(msg) = (struct inet_diag_req_v2){
		.sdiag_family = family,
		.sdiag_protocol = protocol,
		.idiag_states = BIT(STATE_LISTEN),
	};
	if (bytecode.len)
		mnl_attr_put(msg, INET_DIAG_REQ_BYTECODE, bytecode.len, bytecode.ptr);

	int result = diag_converse(&diag, msg, NULL, NULL, NULL, &err);

	assert_false(diag.busy);
	diag_close(&diag);
	return result;
}

static void a_good_request_succeeds(void **state)
{
	assert_int_equal(ask(AF_INET, IPPROTO_TCP, (struct str){ 0 }), 0);
}

static void a_failure_inside_done_is_seen(void **state)
{
	assert_int_equal(ask(AF_INET, IPPROTO_GRE, (struct str){ 0 }), -ENOENT);
}

static void refused_bytecode_is_an_error(void **state)
{
	assert_int_equal(ask(AF_INET, IPPROTO_TCP, (struct str)STR_INIT("\xff\4\4\0")), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_good_request_succeeds),
		cmocka_unit_test(a_failure_inside_done_is_seen),
		cmocka_unit_test(refused_bytecode_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
