#include "pump.h"

#include <pthread.h>

#include "base/cpu.h"
#include "base/thread.h"
#include "repeats.h"

enum {
	/* A thread pays for itself only on a reply longer than this many batches. */
	BATCHES_WITHOUT_THREAD = 12,
	SLOT_COUNT = 24,
	/* Threads are woken for several batches at once, to save context switches. */
	WAKE_THRESHOLD = 6,
};

struct slot {
	struct batch batch;
	struct lane *lane;
	char *buffer;
};

struct slot_queue {
	struct slot *items[SLOT_COUNT];
	size_t first, count;
	pthread_cond_t filled;
};

struct lane {
	struct pump *pump;
	size_t index;
	struct diag *diag;
	bool sent;
	struct repeats repeats;
	pthread_t thread;
	bool threaded;
	int result;
	struct error err;
};

struct pump {
	const struct dump *dump;
	pump_send_fn *send;
	const void *context;
	pthread_mutex_t lock;
	struct slot slots[SLOT_COUNT];
	struct slot_queue spare, ready;
	size_t running;
	bool stopping;
};

static void queue_push(struct slot_queue *queue, struct slot *slot)
{
	queue->items[(queue->first + queue->count++) % SLOT_COUNT] = slot;
	if (queue->count >= WAKE_THRESHOLD)
		pthread_cond_broadcast(&queue->filled);
}

static struct slot *queue_pop(struct slot_queue *queue)
{
	struct slot *slot = queue->items[queue->first];

	queue->first = (queue->first + 1) % SLOT_COUNT;
	queue->count--;
	return slot;
}

static int send_once(struct lane *lane, struct error *err)
{
	if (lane->sent)
		return 0;
	lane->sent = true;
	return lane->pump->send(lane->pump->context, lane->index, lane->diag, err);
}

static void *receive_lane(void *context)
{
	struct lane *lane = context;
	struct pump *pump = lane->pump;

	lane->result = send_once(lane, &lane->err);
	pthread_mutex_lock(&pump->lock);
	while (!lane->result && lane->diag->busy && !pump->stopping) {
		if (!pump->spare.count) {
			pthread_cond_wait(&pump->spare.filled, &pump->lock);
			continue;
		}

		struct slot *slot = queue_pop(&pump->spare);

		pthread_mutex_unlock(&pump->lock);
		slot->lane = lane;
		slot->batch = pump->dump->label;
		lane->result = diag_receive(lane->diag, slot->buffer, &slot->batch, &lane->err);
		pthread_mutex_lock(&pump->lock);
		if (lane->result)
			break;
		queue_push(&pump->ready, slot);
	}
	pump->running--;
	pthread_cond_broadcast(&pump->ready.filled);
	pthread_mutex_unlock(&pump->lock);
	return NULL;
}

static int emit_ready(struct pump *pump, struct error *err)
{
	int result = 0;

	pthread_mutex_lock(&pump->lock);
	while (!result && (pump->running || pump->ready.count)) {
		if (!pump->ready.count) {
			pthread_cond_wait(&pump->ready.filled, &pump->lock);
			continue;
		}

		struct slot *slot = queue_pop(&pump->ready);

		pthread_mutex_unlock(&pump->lock);
		result = repeats_drop(&slot->lane->repeats, &slot->batch, err);
		pthread_mutex_lock(&pump->lock);
		queue_push(&pump->spare, slot);
	}
	pump->stopping = true;
	pthread_cond_broadcast(&pump->spare.filled);
	pthread_mutex_unlock(&pump->lock);
	return result;
}

static int run_threads(struct pump *pump, struct lane *lanes, size_t count, struct error *err)
{
	AUTO_FREE char *buffers = mem_resize(NULL, SLOT_COUNT, DIAG_BATCH_SIZE);

	for (size_t i = 0; i < SLOT_COUNT; i++) {
		pump->slots[i].buffer = buffers + i * DIAG_BATCH_SIZE;
		queue_push(&pump->spare, &pump->slots[i]);
	}
	pthread_mutex_lock(&pump->lock);
	for (size_t i = 0; i < count; i++) {
		lanes[i].threaded = thread_start(&lanes[i].thread, receive_lane, &lanes[i]);
		pump->running += lanes[i].threaded;
	}
	pthread_mutex_unlock(&pump->lock);

	int result = emit_ready(pump, err);

	for (size_t i = 0; i < count; i++) {
		if (lanes[i].threaded)
			pthread_join(lanes[i].thread, NULL);
		if (!result && lanes[i].result) {
			result = lanes[i].result;
			*err = lanes[i].err;
		}
	}
	return result;
}

static int run_here(struct lane *lane, size_t batches, struct error *err)
{
	int result = send_once(lane, err);

	for (; !result && lane->diag->busy && batches; batches--)
		result = diag_step(lane->diag, &lane->pump->dump->label, repeats_drop,
				   &lane->repeats, err);
	return result;
}

int pump_lanes(const struct dump *dump, size_t count, pump_send_fn *send, const void *context,
	       struct error *err)
{
	struct pump pump = {
		.dump = dump,
		.send = send,
		.context = context,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.spare.filled = PTHREAD_COND_INITIALIZER,
		.ready.filled = PTHREAD_COND_INITIALIZER,
	};
	struct diag further[PUMP_LANES_MAX] = { 0 };
	struct lane lanes[PUMP_LANES_MAX];

	for (size_t i = 0; i < count; i++)
		lanes[i] = (struct lane){
			.pump = &pump,
			.index = i,
			.diag = i ? &further[i] : dump->diag,
			.repeats.dump = dump,
		};

	int result = count == 1 ? run_here(lanes, BATCHES_WITHOUT_THREAD, err) : 0;

	if (!result &&
	    (count > 1 || (dump->diag->busy && !dump->request->thrifty && cpu_count() > 1)))
		result = run_threads(&pump, lanes, count, err);
	for (size_t i = 0; i < count; i++) {
		/* All that is left of a lane without a thread. */
		if (!result)
			result = run_here(&lanes[i], SIZE_MAX, err);
		repeats_free(&lanes[i].repeats);
		diag_close(&further[i]);
	}
	return result;
}

static int send_message(const void *request, size_t lane, struct diag *diag, struct error *err)
{
	return diag_send(diag, request, err);
}

int pump_converse(const struct dump *dump, const struct nlmsghdr *request, struct error *err)
{
	return pump_lanes(dump, 1, send_message, request, err);
}
