#include "app/destroy.h"

#include "source/destroy.h"

int session_destroy(struct session *session, const struct sock *sock, struct error *err)
{
	if (session->options->replay)
		return error_invalid(err, "a socket in a recording cannot be closed");

	struct destroyer destroyer = { 0 };
	int result = destroy_socket(&destroyer, sock, err);

	destroyer_free(&destroyer);
	return result;
}
