#include "source/all_netns.h"

#include "app/session.h"
#include "lookup/live_host.h"

int session_attach_all_netns(struct session *session, struct error *err)
{
	struct netns_list *list = live_host_namespaces(session->host);

	if (source_live_is_redirected())
		return error_invalid(err, "--all-netns asks the kernel, so it cannot be used with "
					  "TCPDIAG_FILE, PROC_ROOT or PROC_NET_*");
	session->source = source_all_netns_new(list, &session->console->notifier);
	return 0;
}
