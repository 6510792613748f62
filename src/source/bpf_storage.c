#include <linux/sock_diag.h>

#include "base/bpf.h"
#include "tables.h"

#if SOCKQ_BPF

static int open_map(const struct libbpf *libbpf, uint32_t id, struct bpf_storage_fds *fds,
		    struct error *err)
{
	struct bpf_map_info info = { 0 };
	uint32_t size = sizeof(info);
	int fd = libbpf->bpf_map_get_fd_by_id(id);

	/* Not as -ENOENT, which would pass for a table that the kernel lacks. */
	if (fd < 0 && errno == ENOENT)
		return error_invalid(err, "there is no BPF map %u", id);
	if (fd < 0)
		return error_set(err, errno, "cannot open BPF map %u", id);
	fds->items[fds->count++] = fd;
	if (libbpf->bpf_obj_get_info_by_fd(fd, &info, &size) < 0)
		return error_set(err, errno, "cannot read about BPF map %u", id);
	if (info.type != BPF_MAP_TYPE_SK_STORAGE)
		return error_invalid(err, "BPF map %u is not socket storage", id);
	return 0;
}

int bpf_storage_request(struct nlmsghdr *msg, const struct request *request,
			struct bpf_storage_fds *fds, struct error *err)
{
	struct libbpf libbpf;
	int result = libbpf_load(&libbpf, err);

	if (!result && libbpf.bpf_map_get_next_id(0, &(uint32_t){ 0 }) < 0 && errno != ENOENT)
		return error_set(err, errno, "cannot read BPF maps");
	for (size_t i = 0; !result && i < request->bpf_map_count; i++)
		result = open_map(&libbpf, request->bpf_map_ids[i], fds, err);
	if (result)
		return result;

	/* An empty list asks for the storage of every map. */
	struct nlattr *maps = mnl_attr_nest_start(msg, INET_DIAG_REQ_SK_BPF_STORAGES);

	for (size_t i = 0; i < fds->count; i++)
		mnl_attr_put_u32(msg, SK_DIAG_BPF_STORAGE_REQ_MAP_FD, (uint32_t)fds->items[i]);
	mnl_attr_nest_end(msg, maps);
	return 0;
}

#else

int bpf_storage_request(struct nlmsghdr *msg, const struct request *request,
			struct bpf_storage_fds *fds, struct error *err)
{
	return error_invalid(err, "cannot show BPF maps: this sockq was built without libbpf");
}

#endif
