#include "source/trace.h"

#include "base/bpf.h"

static int trace_unavailable(int result, struct error *err)
{
	struct error cause = *err;

	error_invalid(err,
		      "cannot trace: %s\nSampling needs none of that: try \"sockq -t -I 10ms "
		      "--changes\", or -E for closes.",
		      cause.text);
	return result;
}

#if SOCKQ_BPF

#include <linux/sock_diag.h>
#include <sys/stat.h>

#include "port_boxes.h"

BPF_IMAGE(trace);

enum {
	/* The ring holds about 80,000 events, so this keeps up with over a million a second. */
	DRAIN_EVERY_MSEC = 50,
	BATCH_SIZE = 32 << 10,
	/* A drain must end though events come faster than they are printed. */
	EVENTS_PER_DRAIN = 100000,
};

#define INITIAL_PIDNS_INODE 0xeffffffcU

static const struct {
	const char *name;
	uint32_t kinds;
	bool always;
} programs[] = {
	/* It also learns owners and ages, for every other kind. */
	{ "on_state", BIT(TRACE_STATE), true },
	{ "on_retransmit", BIT(TRACE_RETRANSMIT) },
	{ "on_reset_sent", BIT(TRACE_RESET) },
	{ "on_reset_received", BIT(TRACE_RESET) },
	{ "on_segment", BIT(TRACE_CWND) | BIT(TRACE_ACK) },
};

struct trace {
	struct source source;
	struct libbpf libbpf;
	struct trace_settings settings;
	struct bpf_object *object;
	struct bpf_program *chosen[ARRAY_LEN(programs)];
	struct bpf_link *links[ARRAY_LEN(programs)];
	struct ring_buffer *ring;
	int timer;

	/* During a drain */
	struct buf messages;
	struct batch batch;
	batch_fn *emit;
	void *context;
	struct error *err;
	int result;
	unsigned drained;
};

static struct trace *trace_of(struct source *source)
{
	return CONTAINER_OF(source, struct trace, source);
}

static int emit_messages(struct trace *trace)
{
	trace->batch.data = trace->messages.data;
	trace->batch.len = trace->messages.len;
	trace->messages.len = 0;
	if (trace->batch.len && !trace->result)
		trace->result = trace->emit(trace->context, &trace->batch, trace->err);
	return trace->result;
}

static int take_record(void *context, void *data, size_t size)
{
	struct trace *trace = context;
	const struct trace_record *record = data;
	struct trace_event event = record->event;
	const struct nlattr attr = { NLA_HDRLEN + sizeof(event), INET_ATTR_TRACE };
	const struct nlmsghdr header = {
		.nlmsg_len = NLMSG_LENGTH(sizeof(record->head)) + attr.nla_len,
		.nlmsg_type = SOCK_DIAG_BY_FAMILY,
	};
	uint32_t netns = trace->settings.netns ? 0 : record->netns;

	if (netns != trace->batch.netns || trace->messages.len >= BATCH_SIZE)
		emit_messages(trace);
	trace->batch.netns = netns;
	event.time += (uint64_t)(trace->batch.time.wall - trace->batch.time.mono);
	buf_put(&trace->messages, &header, sizeof(header));
	buf_put(&trace->messages, &record->head, sizeof(record->head));
	buf_put(&trace->messages, &attr, sizeof(attr));
	buf_put(&trace->messages, &event, sizeof(event));
	return trace->result || ++trace->drained == EVENTS_PER_DRAIN ? -ECANCELED : 0;
}

static int map_fd(const struct trace *trace, const char *name)
{
	return trace->libbpf.bpf_map__fd(
		trace->libbpf.bpf_object__find_map_by_name(trace->object, name));
}

static int trace_drain(struct source *source, batch_fn *emit, void *context, struct error *err)
{
	struct trace *trace = trace_of(source);
	uint64_t ticks;

	if (!trace->ring)
		return 0;
	if (read(trace->timer, &ticks, sizeof(ticks)) < 0 && errno != EAGAIN)
		return error_set(err, errno, "cannot read the trace's timer");
	trace->batch =
		(struct batch){ .time = clock_now(), .table = TABLE_TCP, .origin = ORIGIN_TRACE };
	trace->emit = emit;
	trace->context = context;
	trace->err = err;
	trace->result = 0;
	trace->drained = 0;
	trace->libbpf.ring_buffer__consume(trace->ring);
	trace->libbpf.bpf_map_lookup_elem(map_fd(trace, ".bss"), &(uint32_t){ 0 }, &source->lost);
	return emit_messages(trace);
}

static int explain_refusal(int code, struct error *err)
{
	if (code == EPERM)
		return error_invalid(err, "it needs root, or CAP_BPF and CAP_PERFMON");
	if (code == EMFILE || code == ENOMEM)
		return error_set(err, code, "its program does not load");
	/* libbpf reports any failure to read the kernel's BTF as ESRCH. */
	if (code == ESRCH && access("/sys/kernel/btf/vmlinux", R_OK) == 0)
		return error_invalid(
			err, "cannot read the kernel's BTF; are memory or descriptors short?");
	if (access("/sys/kernel/btf/vmlinux", R_OK) != 0)
		return error_invalid(err, "it needs the kernel's BTF, /sys/kernel/btf/vmlinux");
	return error_set(err, code, "the kernel refused its program, which needs Linux 5.12");
}

static bool is_needed(const struct trace *trace, size_t program)
{
	return programs[program].always || programs[program].kinds & trace->settings.kinds;
}

static int attach(struct trace *trace, struct error *err)
{
	const struct libbpf *libbpf = &trace->libbpf;
	struct bpf_program **chosen = trace->chosen;
	int result = libbpf_open(libbpf, trace_bpf, trace_bpf_size, &trace->settings,
				 sizeof(trace->settings), &trace->object, err);

	if (result)
		return result;
	for (size_t i = 0; i < ARRAY_LEN(programs); i++) {
		chosen[i] =
			libbpf->bpf_object__find_program_by_name(trace->object, programs[i].name);
		libbpf->bpf_program__set_autoload(chosen[i], is_needed(trace, i));
	}
	result = libbpf->bpf_object__load(trace->object);
	if (result)
		return explain_refusal(-result, err);
	trace->ring = libbpf->ring_buffer__new(map_fd(trace, "records"), take_record, trace, NULL);
	if (!trace->ring)
		return error_set(err, errno, "cannot map its ring buffer");
	for (size_t i = 0; i < ARRAY_LEN(programs); i++)
		if (is_needed(trace, i) &&
		    !(trace->links[i] = libbpf->bpf_program__attach(chosen[i])))
			return explain_refusal(errno, err);
	return 0;
}

static int trace_subscribe(struct source *source, const struct request *request, struct error *err)
{
	struct trace *trace = trace_of(source);

	if (!(request->selection.protos & BIT(PROTO_TCP)))
		return error_usage(err, "--trace sees only TCP, which is not selected");
	port_boxes_cover(&trace->settings.ports, request->bytecode);

	int result = attach(trace, err);

	if (result)
		return trace_unavailable(result, err);
	trace->timer = clock_ticker_open(DRAIN_EVERY_MSEC * USEC_PER_MSEC);
	if (trace->timer < 0)
		return error_set(err, -trace->timer, "cannot start the trace's timer");
	return trace->timer;
}

/* The kernel does not run a program on a CPU where it is already running. */
static uint64_t most_events_skipped(const struct trace *trace, size_t program)
{
	const struct libbpf *libbpf = &trace->libbpf;
	/* A run gives at most one event of each kind, and retransmissions are made up for. */
	uint32_t kinds = programs[program].kinds & trace->settings.kinds & ~BIT(TRACE_RETRANSMIT);
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	libbpf->bpf_obj_get_info_by_fd(libbpf->bpf_program__fd(trace->chosen[program]), &info,
				       &size);
	return info.recursion_misses * (uint64_t)__builtin_popcount(kinds);
}

/* What is already in the ring can still be drained. */
static void trace_unsubscribe(struct source *source)
{
	struct trace *trace = trace_of(source);

	for (size_t i = 0; i < ARRAY_LEN(programs); i++) {
		if (!trace->links[i])
			continue;
		trace->libbpf.bpf_link__destroy(trace->links[i]);
		trace->links[i] = NULL;
		source->skipped += most_events_skipped(trace, i);
	}
}

static int trace_dump(struct source *source, const struct request *request, batch_fn *emit,
		      void *context, struct error *err)
{
	return 0;
}

static void trace_free(struct source *source)
{
	struct trace *trace = trace_of(source);

	trace_unsubscribe(source);
	trace->libbpf.ring_buffer__free(trace->ring);
	trace->libbpf.bpf_object__close(trace->object);
	fd_cleanup(&trace->timer);
	buf_free(&trace->messages);
	free(trace);
}

int source_trace_new(struct source **source, uint32_t kinds, bool all_netns, struct error *err)
{
	struct libbpf libbpf;
	struct stat netns;
	struct stat pidns;
	int result = libbpf_load(&libbpf, err);

	if (result)
		return trace_unavailable(result, err);
	if (stat("/proc/thread-self/ns/net", &netns) < 0 || stat("/proc/self/ns/pid", &pidns) < 0)
		return error_set(err, errno,
				 "cannot tell this namespace from others without /proc");

	struct trace *trace = MEM_NEW(struct trace);

	*trace = (struct trace){
		.source = { .dump = trace_dump, .subscribe = trace_subscribe,
			    .unsubscribe = trace_unsubscribe, .drain = trace_drain, .free = trace_free },
		.libbpf = libbpf,
		.settings = {
			.pidns_dev = pidns.st_dev,
			.pidns_inode = pidns.st_ino == INITIAL_PIDNS_INODE ? 0 : pidns.st_ino,
			.netns = all_netns ? 0 : (uint32_t)netns.st_ino,
			.kinds = kinds,
		},
		.timer = -1,
	};
	*source = &trace->source;
	return 0;
}

#else

int source_trace_new(struct source **source, uint32_t kinds, bool all_netns, struct error *err)
{
	return trace_unavailable(error_invalid(err, "this sockq was built without libbpf"), err);
}

#endif
