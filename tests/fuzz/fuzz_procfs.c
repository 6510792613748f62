/* The input is a table and a file, which is read as its /proc/net text and as a TCP dump. */
#include <sys/mman.h>

#include "../../src/source/tables.h"
#include "base/file.h"
#include "source/summary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What we build from text must always decode. A dump's messages are anyone's. */
static int decode_all(void *context, const struct batch *batch, struct error *err)
{
	BATCH_FOR_EACH(msg, batch) {
		struct sock sock;

		if (sock_decode(&sock, batch, msg, err) && batch->origin == ORIGIN_PROC)
			abort();
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const variables[] = {
		"PROC_NET_NETLINK", "PROC_NET_PACKET",	 "PROC_NET_UNIX",
		"PROC_NET_RAW",	    "PROC_NET_UDP",	 "PROC_NET_TCP",
		"PROC_NET_SNMP",    "PROC_NET_SOCKSTAT", "PROC_NET_SOCKSTAT6",
	};
	const struct request request = { .selection = { .states = STATES_ALL, .ipv4 = true } };
	struct dump dump = { .request = &request, .emit = decode_all };
	AUTO_CLOSE int fd = memfd_create("input", 0);
	AUTO_BUF path = { 0 };
	struct socket_counts counts;
	struct error err;

	if (!size || file_write_all(fd, data + 1, size - 1))
		return 0;
	buf_printf(&path, "/proc/self/fd/%d", fd);
	for (size_t i = 0; i < ARRAY_LEN(variables); i++)
		setenv(variables[i], buf_cstr(&path), true);
	dump.label.table = data[0] % (TABLE_TCP + 1);
	procfs_dump(&dump, &err);
	dump_file_read(&dump, path.data, &err);
	socket_counts_read(&counts, NULL, &err);
	return 0;
}
