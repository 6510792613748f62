#include "fd_iterator.h"

#include "base/bpf.h"

#if SOCKQ_BPF
#include "lookup/descriptors_abi.h"

BPF_IMAGE(descriptors);

enum {
	RECORDS_PER_READ = 1024
};

static int compare_pid(const void *pid, const void *table)
{
	uint32_t other = ((const struct fd_table *)table)->pid;

	return (load_u32(pid) > other) - (load_u32(pid) < other);
}

static void take_records(fd_tables *tables, const struct descriptor_record *records, size_t count)
{
	struct fd_table *table = NULL;

	for (const struct descriptor_record *record = records; record < records + count; record++) {
		if (!table || table->pid != record->pid)
			table = bsearch(&record->pid, tables->items, tables->len, sizeof(*table),
					compare_pid);
		if (!table || !table->needs_scan)
			continue;
		if (!table->open)
			strncpy(table->name, record->name, sizeof(table->name) - 1);
		fd_table_set(table, record->fd, record->target);
	}
}

static bool read_records(int fd, fd_tables *tables, const struct breather *breather)
{
	struct descriptor_record records[RECORDS_PER_READ];

	for (size_t held = 0;; breathe(breather)) {
		ssize_t got = read(fd, (char *)records + held, sizeof(records) - held);

		/* The kernel pauses with EAGAIN after many objects that gave no record. */
		if (got < 0 && (errno == EAGAIN || errno == EINTR))
			continue;
		if (got <= 0)
			return !got;
		held += (size_t)got;

		size_t whole = held / sizeof(*records);

		take_records(tables, records, whole);
		held %= sizeof(*records);
		memmove(records, records + whole, held);
	}
}

static bool run_program(const struct libbpf *libbpf, struct bpf_object *object, fd_tables *tables,
			const struct breather *breather)
{
	struct bpf_link *link = libbpf->bpf_program__attach_iter(
		libbpf->bpf_object__find_program_by_name(object, "list_descriptors"), NULL);

	if (!link)
		return false;

	AUTO_CLOSE int fd = libbpf->bpf_iter_create(libbpf->bpf_link__fd(link));
	bool done = fd >= 0 && read_records(fd, tables, breather);

	libbpf->bpf_link__destroy(link);
	return done;
}

bool fd_iterate(fd_tables *tables, const struct breather *breather)
{
	struct libbpf libbpf;
	struct bpf_object *object;
	struct error ignored;

	if (libbpf_load(&libbpf, &ignored) < 0 ||
	    libbpf_open(&libbpf, descriptors_bpf, descriptors_bpf_size, NULL, 0, &object,
			&ignored) < 0)
		return false;

	bool done =
		!libbpf.bpf_object__load(object) && run_program(&libbpf, object, tables, breather);

	libbpf.bpf_object__close(object);
	return done;
}
#else
bool fd_iterate(fd_tables *tables, const struct breather *breather)
{
	return false;
}
#endif
