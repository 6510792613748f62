#include "model/batch.h"

/* Each batch is stored as its struct and then its data; the struct may be unaligned. */
static struct batch stored_at(const struct batch_store *store, size_t at)
{
	struct batch batch;

	memcpy(&batch, store->bytes.data + at, sizeof(batch));
	batch.data = store->bytes.data + at + sizeof(batch);
	return batch;
}

static bool continues(const struct batch *a, const struct batch *b)
{
	return a->time.mono == b->time.mono && a->netns == b->netns && a->table == b->table &&
	       a->origin == b->origin;
}

void batch_store_add(struct batch_store *store, const struct batch *batch)
{
	struct batch head = store->bytes.len ? stored_at(store, store->last) : *batch;

	if (!store->bytes.len || !continues(&head, batch)) {
		head = *batch;
		head.len = 0;
		store->last = store->bytes.len;
		buf_fill(&store->bytes, 0, sizeof(head));
	}
	buf_put(&store->bytes, batch->data, batch->len);
	buf_fill(&store->bytes, 0, NLMSG_ALIGN(batch->len) - batch->len);
	head.len += NLMSG_ALIGN(batch->len);
	memcpy(store->bytes.data + store->last, &head, sizeof(head));
}

int batch_store_keep(void *store, const struct batch *batch, struct error *err)
{
	batch_store_add(store, batch);
	return 0;
}

int batch_store_emit(const struct batch_store *store, batch_fn *emit, void *context,
		     struct error *err)
{
	int result = 0;

	for (size_t at = 0; at < store->bytes.len && !result;) {
		struct batch batch = stored_at(store, at);

		result = emit(context, &batch, err);
		at += sizeof(batch) + batch.len;
	}
	return result;
}
