/* The input is rpcbind's reply, and its pieces between form feeds are the files of a process. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "../../src/lookup/facts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const names[] = {
	"1/stat",   "1/syscall", "1/wchan",	   "1/fdinfo/3", "1/cgroup",  "1/cmdline",
	"1/limits", "1/comm",	 "1/attr/current", "net/snmp",	 "net/snmp6",
};
static const char *const directories[] = { "net", "1", "1/fdinfo", "1/attr", "1/task", "1/task/1" };
static char root[] = "/tmp/sockq-fuzz-XXXXXX";
static int files[ARRAY_LEN(names)];

static void remove_tree(void)
{
	char path[PATH_MAX];

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		unlink(proc_path(path, "%s", names[i]));
	for (size_t i = ARRAY_LEN(directories); i--;)
		rmdir(proc_path(path, "%s", directories[i]));
	rmdir(root);
}

static void make_tree(void)
{
	char path[PATH_MAX], target[64];

	if (!mkdtemp(root) || setenv("PROC_ROOT", root, true) || atexit(remove_tree))
		abort();
	for (size_t i = 0; i < ARRAY_LEN(directories); i++)
		mkdir(proc_path(path, "%s", directories[i]), 0700);
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		files[i] = memfd_create("input", 0);
		snprintf(target, sizeof(target), "/proc/self/fd/%d", files[i]);
		if (symlink(target, proc_path(path, "%s", names[i])))
			abort();
	}
}

static void fill_files(struct str rest)
{
	for (size_t i = 0; i < ARRAY_LEN(files); i++) {
		const char *end = memchr(rest.ptr, '\f', rest.len);
		size_t len = end ? (size_t)(end - rest.ptr) : rest.len;

		if (ftruncate(files[i], 0) || pwrite(files[i], rest.ptr, len, 0) < 0)
			abort();
		len += end != NULL;
		rest = (struct str){ rest.ptr + len, rest.len - len };
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const enum fact of_process[] = {
		FACT_PROCESS_NAME,     FACT_PROCESS_CMDLINE,  FACT_PROCESS_CGROUP,
		FACT_PROCESS_CONTEXT,  FACT_PROCESS_FD_LIMIT, FACT_PROCESS_DOING,
		FACT_PROCESS_ACTIVITY,
	};
	const struct str input = { (const char *)data, size };

	if (!files[0])
		make_tree();
	fill_files(input);

	struct host *host = live_host_new(&(struct live_host_options){ 0 });

	for (size_t i = 0; i < ARRAY_LEN(of_process); i++)
		host_ask(host, of_process[i], 0, 1);
	host_ask(host, FACT_BLOCKED_IN, 0, holder_key(&(struct holder){ .pid = 1, .fd = 4 }));
	host_ask_named(host, FACT_COUNTER, 0, "TcpInSegs");
	host_ask_named(host, FACT_COUNTER, 0, "Udp6InErrors");
	rpcbind_learn_reply(CONTAINER_OF(host, struct live_host, host), input);
	host->free(host);
	return 0;
}
