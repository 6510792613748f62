/* What the path of a cgroup tells, by the naming habits of systemd and the container runtimes. */
#pragma once

#include "base/str.h"

/* Each is borrowed from the path, and empty if the path has none. */
struct cgroup_path {
	struct str unit;
	struct str container_id;   /* 64 hexadecimal digits */
	struct str container_name; /* of LXC and systemd-nspawn, which have no id */
	bool name_is_escaped;	   /* as in the name of a unit: \x2d */
	struct str pod_uid;	   /* under systemd its dashes are underscores */
	struct str user;	   /* the uid of a user's slice */
};

/* Of containers within containers it gives the outermost, which is the one that this host knows. */
struct cgroup_path cgroup_path_parse(const char *path);
