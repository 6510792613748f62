/* The input is at once a cgroup path, a runtime's JSON file and a mountinfo file. */
#include "../../src/lookup/cgroup_path.h"
#include "../../src/lookup/json_peek.h"
#include "base/proc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_within(struct str part, struct str whole)
{
	if (part.len && (part.ptr < whole.ptr || part.ptr + part.len > whole.ptr + whole.len))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct str json = { (const char *)data, size };
	AUTO_FREE char *text = mem_dup(data, size);
	struct cgroup_path path = cgroup_path_parse(text);
	const struct str parts[] = { path.unit, path.container_id, path.container_name,
				     path.pod_uid, path.user };
	struct mount mount;
	size_t at = 0;

	for (size_t i = 0; i < ARRAY_LEN(parts); i++)
		require_within(parts[i], str_of(text));
	require_within(json_peek_string(json_peek_member(json, "Name")), json);
	for (struct str item; (item = json_peek_next(json, &at)).len;)
		require_within(json_peek_member(item, "id"), item);
	for (char *rest = text; proc_next_mount(&rest, &mount);)
		require_within(str_of(mount.point), (struct str){ text, size });
	return 0;
}
