/* Commands that are safe to paste on a host in trouble. */
#include <inttypes.h>

#include "words.h"

enum {
	BUFFER_GROWTH = 4,
	BUFFER_SUGGESTED_MIN = 4 << 20,
	BUFFER_SUGGESTED_MAX = 1 << 30,
};

static bool is_plain_name(const char *name)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";

	return name && name[0] != '-' && name[strspn(name, "0123456789")] &&
	       !name[strspn(name, plain)];
}

void suggest_in_netns(struct words *words, const struct tracked *entry, const char *command)
{
	uint32_t netns = entry->row.sock.netns;

	if (!netns && !words->elsewhere) {
		words->finding->command = command;
		return;
	}

	const struct holder *holder = entry_holder(entry);
	const char *name = host_ask(entry->row.host, FACT_NETNS_NAME, netns, 0);

	/*
	 * The name comes first, since a process may hold a socket of a namespace that it is not in.
	 */
	if (is_plain_name(name))
		words->finding->command = text(words, "ip netns exec %s %s", name, command);
	else if (holder)
		words->finding->command = text(words, "nsenter -t %u -n %s", holder->pid, command);
	else /* Pasted as it is, it would look at or change the wrong namespace. */
		NEXT(words, " In that network namespace, run: %s", command);
}

/* A tracer that is stopped or stuck stops its target, and with these the way into the host. */
static bool is_safe_to_trace(struct host *host, const struct holder *holder)
{
	return holder->pid != 1 && strncmp(holder->name, "sshd", 4) != 0 &&
	       strcmp(holder->name, "kubelet") != 0 &&
	       !host_ask(host, FACT_PROCESS_IS_ANCESTOR, 0, holder->pid);
}

/* strace would show only what is known already. Returns whether there is better advice. */
static bool suggest_remedy(struct words *words, const struct tracked *entry, uint32_t pid)
{
	const char *activity = host_ask(entry->row.host, FACT_PROCESS_ACTIVITY, 0, pid);
	const char *name = name_of(words, entry), *advice, *command;

	if (!activity)
		return false;
	if (strstr(activity, "by a signal")) {
		advice =
			"does nothing until it gets SIGCONT. Unless it was stopped on purpose, the "
			"command lets it go on.";
		command = text(words, "kill -CONT %u", pid);
	} else if (strstr(activity, "by a debugger")) {
		advice = "goes on when its debugger lets it. The command gives the debugger's pid.";
		command = text(words, "grep TracerPid /proc/%u/status", pid);
	} else if (strstr(activity, "frozen")) {
		advice = "goes on when its cgroup is thawed, as by docker unpause or systemctl "
			 "thaw. "
			 "The command names the cgroup.";
		command = text(words, "cat /proc/%u/cgroup", pid);
	} else if (strstr(activity, " to a pipe")) {
		advice = "waits for the program that reads its output, so look at that one. The "
			 "command names the other end of each pipe.";
		command = text(words, "timeout 30 lsof -nPw -E -p %u | grep FIFO", pid);
	} else {
		return false;
	}
	words->next.len = 0;
	NEXT(words, "%s %s", name, advice);
	words->finding->command = command;
	return true;
}

static void suggest_root(struct words *words, const struct tracked *entry)
{
	if (entry->row.sock.inode && host_ask(entry->row.host, FACT_HIDDEN_PROCESSES, 0, 0))
		NEXT(words, " As root, sockq names the process and says what it is doing.");
}

void suggest_watching(struct words *words, const struct tracked *entry, const char *calls)
{
	const struct holder *holder = entry_holder(entry);

	if (!holder) {
		suggest_root(words, entry);
		return;
	}
	if (!calls && suggest_remedy(words, entry, holder->pid))
		return;
	if (!is_safe_to_trace(entry->row.host, holder)) {
		words->finding->command =
			text(words, "ps -L -o tid,stat,pcpu,wchan:32,comm -p %u", holder->pid);
		return;
	}
	NEXT(words, " Tracing slows %s for the 5 s that it lasts.", name_of(words, entry));
	words->finding->command = text(words, "timeout 5 strace -f -tt -T%s%s -p %u",
				       calls ? " -e trace=" : "", calls ? calls : "", holder->pid);
}

void suggest_capture(struct words *words, const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;

	suggest_in_netns(words, entry,
			 text(words, "timeout 10 tcpdump -ni any -c 100 'host %s and port %u'",
			      address_of(words, entry, END_PEER),
			      entry_is_accepted(entry) ? sock->sport : sock->dport));
}

void suggest_asking_peer(struct words *words, const struct tracked *entry)
{
	NEXT(words, " The command is for %s.", address_of(words, entry, END_PEER));
	words->finding->command = text(words, "sockq --why :%u", entry->row.sock.dport);
}

void suggest_buffer(struct words *words, const struct tracked *entry, const char *sysctl,
		    const char *option, uint32_t size)
{
	int64_t limits[3];

	cite_sysctl(words, entry, sysctl);
	/*
	 * sock_diag does not say whether the option was set. The kernel doubles what it is given.
	 */
	if (sysctl_numbers(entry, sysctl, limits, ARRAY_LEN(limits)) < ARRAY_LEN(limits) ||
	    size != limits[2]) {
		NEXT(words,
		     "%s probably sets %s to %u, which turns autotuning off: remove that or raise "
		     "it.",
		     brief(words, entry), option, size / 2);
		return;
	}

	int64_t raised =
		MIN(MAX(limits[2] * BUFFER_GROWTH, BUFFER_SUGGESTED_MIN), BUFFER_SUGGESTED_MAX);

	NEXT(words, "The buffer has reached the limit in %s. The command changes that setting.",
	     sysctl);
	suggest_in_netns(words, entry,
			 text(words, "sysctl -w %s='%" PRId64 " %" PRId64 " %" PRId64 "'", sysctl,
			      limits[0], limits[1], raised));
}
