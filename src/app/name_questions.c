#include "name_questions.h"

#include "field/endpoint.h"

void name_questions_add(struct name_questions *names, const struct sock *sock)
{
	for (enum end end = END_LOCAL; end <= END_PEER && sock_is_inet(sock); end++) {
		struct str address = sock_address(sock, end);
		char text[FMT_MAX];

		if (map_add(&names->seen, hash_bytes(0, address.ptr, address.len), 0) == MAP_NONE &&
		    endpoint_host_question(sock, end, text))
			*VEC_PUSH(&names->list) = (struct question){
				.fact = FACT_HOSTNAME,
				.name = arena_dup(&names->text, text, strlen(text)),
			};
	}
}

void name_questions_settle(struct name_questions *names, struct host *host)
{
	if (names->list.len && host->ask_ahead)
		host->ask_ahead(host, names->list.items, names->list.len);
	name_questions_free(names);
}

void name_questions_free(struct name_questions *names)
{
	free(names->list.items);
	map_free(&names->seen);
	arena_free(&names->text);
	*names = (struct name_questions){ 0 };
}
