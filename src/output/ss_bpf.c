/* --bpf-maps: a socket's BPF storage, by its BTF type or else in hexadecimal. */
#include <linux/sock_diag.h>

#include "base/bpf.h"
#include "base/map.h"
#include "model/rare.h"
#include "ss_tokens.h"

#if SOCKQ_BPF

/* How to print the values of one map. */
struct value_type {
	struct btf *btf;
	struct btf_dump *printer; /* NULL if the map has gone or has no type */
	uint32_t id;
};

struct ss_bpf_maps {
	struct libbpf libbpf;
	bool loaded;
	struct map index; /* from a map's id to its place in types */
	VEC(struct value_type) types;
	struct buf *out; /* of the value that is being printed */
};

struct ss_bpf_maps *ss_bpf_maps_new(void)
{
	struct ss_bpf_maps *maps = MEM_NEW(struct ss_bpf_maps);

	/* The source has loaded it already, unless the sockets come from a file. */
	maps->loaded = !libbpf_load(&maps->libbpf, &(struct error){ 0 });
	return maps;
}

void ss_bpf_maps_free(struct ss_bpf_maps *maps)
{
	if (!maps)
		return;
	for (size_t i = 0; i < maps->types.len; i++) {
		maps->libbpf.btf_dump__free(maps->types.items[i].printer);
		maps->libbpf.btf__free(maps->types.items[i].btf);
	}
	free(maps->types.items);
	map_free(&maps->index);
	free(maps);
}

PRINTF_LIKE(2, 0) static void print_piece(void *context, const char *format, va_list args)
{
	struct ss_bpf_maps *maps = context;
	AUTO_FREE char *piece = NULL;

	if (vasprintf(&piece, format, args) < 0)
		mem_exhausted();
	buf_puts(maps->out, piece);
}

static struct value_type load_type(struct ss_bpf_maps *maps, uint32_t map_id)
{
	const struct libbpf *libbpf = &maps->libbpf;
	struct value_type type = { 0 };
	struct bpf_map_info info = { 0 };
	uint32_t size = sizeof(info);
	AUTO_CLOSE int fd = libbpf->bpf_map_get_fd_by_id(map_id);

	if (fd < 0 || libbpf->bpf_obj_get_info_by_fd(fd, &info, &size) < 0)
		return type;
	type.id = info.btf_value_type_id;
	type.btf = libbpf->btf__load_from_kernel_by_id(info.btf_id);
	if (type.btf)
		type.printer = libbpf->btf_dump__new(type.btf, print_piece, maps, NULL);
	return type;
}

static bool put_typed(const struct ss_line *line, uint32_t map_id, struct str value)
{
	const struct btf_dump_type_data_opts options = {
		.sz = sizeof(options),
		.indent_level = 2,
		.compact = line->show->oneline,
		.emit_zeroes = true,
	};
	struct ss_bpf_maps *maps = line->bpf_maps;

	if (!maps->loaded)
		return false;
	if (map_add(&maps->index, map_id, (uint32_t)maps->types.len) == MAP_NONE)
		*VEC_PUSH(&maps->types) = load_type(maps, map_id);

	const struct value_type *type = &maps->types.items[map_get(&maps->index, map_id)];

	maps->out = line->out;
	return type->printer &&
	       maps->libbpf.btf_dump__dump_type_data(type->printer, type->id, value.ptr, value.len,
						     &options) >= 0;
}

#else

struct ss_bpf_maps *ss_bpf_maps_new(void)
{
	return NULL;
}

void ss_bpf_maps_free(struct ss_bpf_maps *maps)
{
}

static bool put_typed(const struct ss_line *line, uint32_t map_id, struct str value)
{
	return false;
}

#endif

static void put_storage(const struct ss_line *line, struct str attrs)
{
	uint32_t map_id = payload_u32(attr_find(attrs, SK_DIAG_BPF_STORAGE_MAP_ID));
	struct str value = attr_find(attrs, SK_DIAG_BPF_STORAGE_MAP_VALUE);
	bool oneline = line->show->oneline;
	struct buf *out = line->out;

	buf_put_labelled(out, oneline ? " map_id:" : "\n\tmap_id:", map_id);
	buf_puts(out, oneline ? " [ " : " [\n");

	size_t start = out->len;

	if (!put_typed(line, map_id, value)) {
		out->len = start;
		buf_puts(out, oneline ? "" : "\t\t");
		for (size_t i = 0; i < value.len; i++)
			buf_printf(out, "%02x", (uint8_t)value.ptr[i]);
	}
	buf_puts(out, oneline ? " ]" : "\n\t]");
}

void ss_put_bpf_storage(const struct ss_line *line)
{
	struct str rest = sock_attr(&line->row->sock, INET_DIAG_SK_BPF_STORAGES);

	for (struct str storage; (storage = attr_find(rest, SK_DIAG_BPF_STORAGE)).ptr;) {
		size_t used =
			MIN((size_t)(storage.ptr - rest.ptr) + NLA_ALIGN(storage.len), rest.len);

		put_storage(line, storage);
		rest = (struct str){ rest.ptr + used, rest.len - used };
	}
}
