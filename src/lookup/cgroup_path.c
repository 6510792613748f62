#include "cgroup_path.h"

#include <ctype.h>

enum {
	CONTAINER_ID_LEN = 64,
	STATIC_POD_UID_LEN = 32,
	POD_UID_LEN = 36,
};

/* What lies between a prefix and a suffix; empty unless the text has both. */
static struct str between(struct str text, const char *prefix, const char *suffix)
{
	size_t before = strlen(prefix), after = strlen(suffix);

	if (text.len <= before + after || memcmp(text.ptr, prefix, before) != 0 ||
	    memcmp(text.ptr + text.len - after, suffix, after) != 0)
		return (struct str){ 0 };
	return (struct str){ text.ptr + before, text.len - before - after };
}

static struct str without_suffix(struct str text, const char *suffix)
{
	struct str rest = between(text, "", suffix);

	return rest.len ? rest : text;
}

static bool is_hex(struct str text, const char *also)
{
	for (size_t i = 0; i < text.len; i++)
		if (!isxdigit((unsigned char)text.ptr[i]) && !strchr(also, text.ptr[i]))
			return false;
	return true;
}

/* ID, docker-ID.scope, crio-ID, SLICE:cri-containerd:ID; but conmon only watches a container. */
static struct str container_id(struct str part)
{
	part = without_suffix(part, ".scope");
	if (part.len < CONTAINER_ID_LEN || memmem(part.ptr, part.len, "conmon-", 7))
		return (struct str){ 0 };

	struct str id = { part.ptr + part.len - CONTAINER_ID_LEN, CONTAINER_ID_LEN };
	bool delimited = id.ptr == part.ptr || id.ptr[-1] == '-' || id.ptr[-1] == ':';

	return delimited && is_hex(id, "") ? id : (struct str){ 0 };
}

/* podUID, kubepods-burstable-podUID.slice */
static struct str pod_uid(struct str part)
{
	const char *end = part.ptr + part.len;

	for (const char *at = part.ptr; (at = memmem(at, (size_t)(end - at), "pod", 3)); at++) {
		struct str uid = { at + 3, strspn(at + 3, "0123456789abcdef-_") };

		if ((at == part.ptr || at[-1] == '-') &&
		    (uid.len == POD_UID_LEN || uid.len == STATIC_POD_UID_LEN))
			return uid;
	}
	return (struct str){ 0 };
}

static void note_container(struct cgroup_path *parsed, struct str parent, struct str part)
{
	struct str machine = between(part, "machine-", ".scope");

	if (str_equal(parent, str_of("lxc")) || str_equal(parent, str_of("lxc.payload")))
		parsed->container_name = part;
	else
		parsed->container_name = between(part, "lxc.payload.", "");
	if (parsed->container_name.len)
		return;
	parsed->container_id = container_id(part);
	if (parsed->container_id.len || between(machine, "qemu\\x2d", "").len)
		return;
	parsed->container_name =
		machine.len ? machine : between(part, "systemd-nspawn@", ".service");
	parsed->name_is_escaped = true;
}

static bool is_unit(struct str part)
{
	static const char *const kinds[] = { ".service", ".scope", ".socket", ".mount", ".swap" };

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (between(part, "", kinds[i]).len)
			return true;
	return false;
}

struct cgroup_path cgroup_path_parse(const char *path)
{
	struct cgroup_path parsed = { 0 };
	struct str parent = { 0 };

	for (const char *at = path; *(at += strspn(at, "/")); at += parent.len) {
		struct str part = { at, strcspn(at, "/") };
		bool inside = parsed.container_id.len || parsed.container_name.len;

		if (inside)
			break;
		/* What lies below a unit is its own affair, except below a user's manager. */
		if (is_unit(part) && (!parsed.unit.len || between(parsed.unit, "user@", "").len))
			parsed.unit = part;
		if (!parsed.user.len)
			parsed.user = between(part, "user-", ".slice");
		if (!parsed.pod_uid.len)
			parsed.pod_uid = pod_uid(part);
		note_container(&parsed, parent, part);
		parent = part;
	}
	return parsed;
}
