/* The names of ports and of IP protocols, through NSS. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>

#include "base/env.h"
#include "facts.h"

enum {
	/* Each lookup parses the whole database. After this many it is read once, for all ports. */
	SINGLE_LOOKUPS_MAX = 8,
	/* What ss assumes where the range cannot be read */
	DEFAULT_EPHEMERAL_MIN = 1024,
	DEFAULT_EPHEMERAL_MAX = 4999,
	RANGE_FILE_MAX = 64,
};

static const struct {
	uint32_t number;
	const char *name; /* NULL takes the name that the port has for any protocol, as ss does */
} protocols[] = {
	{ IPPROTO_TCP, "tcp" }, { IPPROTO_UDP, "udp" },	 { IPPROTO_SCTP, NULL },
	{ IPPROTO_DCCP, NULL }, { IPPROTO_MPTCP, NULL },
};

static void read_ephemeral_range(struct services *services)
{
	const char *file = env_get("PROC_IP_LOCAL_PORT_RANGE");
	char path[PATH_MAX];
	AUTO_BUF text = { 0 };
	char *rest;

	services->knows_range = true;
	services->ephemeral_min = DEFAULT_EPHEMERAL_MIN;
	services->ephemeral_max = DEFAULT_EPHEMERAL_MAX;
	if (!file)
		file = proc_path(path, "sys/net/ipv4/ip_local_port_range");
	if (file_read(AT_FDCWD, file, &text, RANGE_FILE_MAX) < 0)
		return;
	services->ephemeral_min = (uint32_t)strtoul(text.data, &rest, 10);
	services->ephemeral_max = (uint32_t)strtoul(rest, NULL, 10);
}

static bool is_ephemeral(struct services *services, uint32_t port)
{
	if (!services->knows_range)
		read_ephemeral_range(services);
	return port >= services->ephemeral_min && port <= services->ephemeral_max;
}

bool service_is_nameless(struct live_host *live, uint32_t port)
{
	return !live->options.rpc_names && is_ephemeral(&live->services, port);
}

static void learn_service(struct live_host *live, const struct servent *service)
{
	uint32_t port = ntohs((uint16_t)service->s_port);

	if (is_ephemeral(&live->services, port))
		return;
	for (size_t i = 0; i < ARRAY_LEN(protocols); i++) {
		struct question question = { FACT_SERVICE, 0, protocols[i].number << 16 | port };

		if (!protocols[i].name || !strcmp(service->s_proto, protocols[i].name))
			live_host_learn(live, &question, str_of(service->s_name));
	}
}

static void learn_all_services(struct live_host *live)
{
	setservent(false);
	for (const struct servent *service; (service = getservent());)
		learn_service(live, service);
	endservent();
}

static const char *look_up_service(uint32_t protocol, uint16_t port)
{
	const struct servent *service = NULL;

	for (size_t i = 0; i < ARRAY_LEN(protocols); i++)
		if (protocols[i].number == protocol)
			service = getservbyport(htons(port), protocols[i].name);
	return service ? service->s_name : NULL;
}

bool find_service(struct live_host *live, const struct question *question, struct buf *out)
{
	struct services *services = &live->services;
	uint16_t port = (uint16_t)question->key;

	if (live->options.rpc_names && live_host_first_time(live, FACT_SERVICE, 0)) {
		rpcbind_learn_ports(live);
		if (live_host_recall(live, question, out))
			return true;
	}
	if (services->lookups > SINGLE_LOOKUPS_MAX || is_ephemeral(services, port))
		return false;
	if (services->lookups++ < SINGLE_LOOKUPS_MAX)
		return answer_with(out, look_up_service((uint32_t)(question->key >> 16), port));
	learn_all_services(live);
	return live_host_recall(live, question, out);
}

bool find_ip_protocol(struct live_host *live, const struct question *question, struct buf *out)
{
	const struct protoent *protocol = getprotobynumber((int)question->key);

	return protocol && answer_with(out, protocol->p_name);
}
