/* Facts about the machine and its network namespaces. */
#include <net/if.h>
#include <pwd.h>
#include <sys/utsname.h>

#include "facts.h"

bool find_nodename(struct live_host *live, const struct question *question, struct buf *out)
{
	struct utsname names;

	return uname(&names) == 0 && answer_with(out, names.nodename);
}

bool find_kernel(struct live_host *live, const struct question *question, struct buf *out)
{
	struct utsname names;

	return uname(&names) == 0 && answer_with(out, names.release);
}

bool find_user(struct live_host *live, const struct question *question, struct buf *out)
{
	const struct passwd *user = getpwuid((uid_t)question->key);

	if (user)
		buf_puts(out, user->pw_name);
	else
		buf_put_u64(out, question->key);
	return true;
}

/*
 * The last rows of a namespace are shown when it has gone, and should still bear its name. The
 * kernel gives out the lowest free inode, so these stay as few as the most that lived at once.
 */
static char **last_name_of(struct live_host *live, uint32_t inode)
{
	uint32_t position = map_add(&live->named_netns, inode, (uint32_t)live->netns_names.len);

	if (position != MAP_NONE)
		return &live->netns_names.items[position];

	char **name = VEC_PUSH(&live->netns_names);

	*name = NULL;
	return name;
}

bool find_netns_name(struct live_host *live, const struct question *question, struct buf *out)
{
	struct error ignored;

	if (!live->namespaces.all.len)
		netns_discover_mounted(&live->namespaces, &ignored);

	const struct netns *netns = netns_find(&live->namespaces, question->netns);
	uint32_t inode = netns ? netns->inode : question->netns;
	char **name = last_name_of(live, inode);

	if (netns) {
		free(*name);
		*name = netns->name ? mem_strdup(netns->name) : NULL;
	}
	if (!answer_with(out, *name))
		buf_put_u64(out, inode);
	return inode;
}

struct errand {
	fact_fn *find;
	struct live_host *live;
	const struct question *question;
	struct buf *out;
};

static int run_errand(void *context, struct error *err)
{
	const struct errand *errand = context;

	return errand->find(errand->live, errand->question, errand->out);
}

static bool in_netns(fact_fn *find, struct live_host *live, const struct question *question,
		     struct buf *out)
{
	struct errand errand = { find, live, question, out };
	struct error ignored;

	return netns_visit(&live->namespaces, question->netns, run_errand, &errand, &ignored) > 0;
}

static bool interface_name_here(struct live_host *live, const struct question *question,
				struct buf *out)
{
	char name[IF_NAMESIZE];

	return answer_with(out, if_indextoname((unsigned)question->key, name));
}

bool find_interface_name(struct live_host *live, const struct question *question, struct buf *out)
{
	return in_netns(interface_name_here, live, question, out);
}

static bool interface_index_here(struct live_host *live, const struct question *question,
				 struct buf *out)
{
	unsigned index = if_nametoindex(question->name);

	buf_put_u64(out, index);
	return index;
}

bool find_interface_index(struct live_host *live, const struct question *question, struct buf *out)
{
	return in_netns(interface_index_here, live, question, out);
}

static bool sysctl_here(struct live_host *live, const struct question *question, struct buf *out)
{
	char *text = proc_read(out, "sys/%s", question->name);

	for (char *tab = text; tab && (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return text;
}

bool find_sysctl(struct live_host *live, const struct question *question, struct buf *out)
{
	return in_netns(sysctl_here, live, question, out);
}

static void learn_counter(struct live_host *live, uint32_t netns, const char *group,
			  const char *name, const char *value)
{
	AUTO_BUF full = { 0 };

	buf_puts(&full, group);
	buf_puts(&full, name);
	live_host_learn(live, &(struct question){ FACT_COUNTER, netns, 0, buf_cstr(&full) },
			str_of(value));
}

/* Lines come in pairs: "Tcp: InSegs OutSegs", then "Tcp: 5 7". */
static void learn_counter_table(struct live_host *live, uint32_t netns, char *text)
{
	for (char *names, *values;
	     (names = strsep(&text, "\n")) && (values = strsep(&text, "\n"));) {
		const char *group = strsep(&names, ":");

		strsep(&values, ":");
		for (char *name, *value;
		     (name = strsep(&names, " ")) && (value = strsep(&values, " "));)
			if (*name)
				learn_counter(live, netns, group, name, value);
	}
}

/* One a line: "Udp6InErrors   3". */
static void learn_counter_list(struct live_host *live, uint32_t netns, char *text)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *name = strsep(&line, " \t");

		if (line)
			learn_counter(live, netns, "", name, line + strspn(line, " \t"));
	}
}

/* Each file sums its counters over all processors, so only the one that is needed is read. */
static bool counter_here(struct live_host *live, const struct question *question, struct buf *out)
{
	static const char *const files[] = { "snmp", "netstat", "snmp6" };
	const char *name = question->name;
	bool ipv6 = !strncmp(name, "Ip6", 3) || !strncmp(name, "Icmp6", 5) ||
		    !strncmp(name, "Udp6", 4) || !strncmp(name, "UdpLite6", 8);
	unsigned file = ipv6 ? 2 : strstr(name, "Ext") ? 1 : 0;
	AUTO_BUF text = { 0 };

	if (!live_host_first_time(live, FACT_COUNTER, (uint64_t)question->netns << 2 | file))
		return false;
	if (!proc_read(&text, "%snet/%s", question->netns ? "thread-self/" : "", files[file]))
		return false;
	(ipv6 ? learn_counter_list : learn_counter_table)(live, question->netns, text.data);
	return live_host_recall(live, question, out);
}

bool find_counter(struct live_host *live, const struct question *question, struct buf *out)
{
	return in_netns(counter_here, live, question, out);
}
