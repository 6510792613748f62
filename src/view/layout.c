/* Column widths. Room is handed out in order of priority, so a narrow screen sheds the last. */
#include "state.h"

enum {
	/* Each with the blank before it */
	GAUGE_USUAL = 5,
	GAUGE_LEAST = 2,
	/* An address gets this much before any column but the queues, and the rest later. */
	ADDRESS_SHARE = sizeof("255.255.255.255:65535") - 1,
	ADDRESS_PRIORITY = 2,
	SQUEEZE = 2, /* by which a text may fall short of its least width, rather than go */
	WIDE_GAPS_PRIORITY = 14,
	PAIRED_PRIORITY = 4, /* from here on, columns of one priority come together or not at all */
};

struct budget {
	struct slot *slots;
	int count;
	int sorted; /* that slot's title has an arrow, and it is among the last to go */
	int priority;
	int left;
	int gap;
};

/* The width that shows a text of this length, and the title. */
static int room_for(const struct budget *budget, int i, int text)
{
	const struct column *column = &budget->slots[i].column;
	int title = (int)strlen(column->title) + (i == budget->sorted);

	return MAX(MAX(column->most ? MIN(text, column->most) : text, column->usual), title);
}

/* What it takes to show a column whose turn has come, with its gap; else 0. */
static int admission(const struct budget *budget, int i)
{
	const struct slot *slot = &budget->slots[i];
	int keep = i == budget->sorted ? MIN(slot->column.keep, 1) : slot->column.keep;
	int least = room_for(budget, i, slot->shortest);

	if (slot->column.least)
		least = MIN(least, slot->column.least);
	if (slot->column.squeezable)
		least = MIN(least, MAX(budget->left - budget->gap, slot->column.least - SQUEEZE));
	return budget->priority == keep ? least + budget->gap : 0;
}

static void admit(struct budget *budget)
{
	int total = 0;

	for (int i = 0; i < budget->count; i++)
		total += admission(budget, i);
	if (budget->priority >= PAIRED_PRIORITY && total > budget->left)
		return;
	for (int i = 0; i < budget->count; i++) {
		int cost = admission(budget, i);

		if (cost && cost <= budget->left) {
			budget->slots[i].width = cost - budget->gap;
			budget->left -= cost;
		}
	}
}

/* The width that a column can use any part of, at this priority. */
static int divisible_wish(const struct budget *budget, int i)
{
	const struct slot *slot = &budget->slots[i];
	int text = room_for(budget, i, slot->shortest);

	if (slot->column.textless)
		return budget->priority == slot->column.expand ? slot->column.ornament_room : 0;
	return budget->priority == slot->column.grow ? text : 0;
}

/* The width that is of use only in full: a longer wording, or gauges that match. */
static int whole_wish(const struct budget *budget, int i, int gauge)
{
	const struct slot *slot = &budget->slots[i];
	const struct column *column = &slot->column;
	int text = room_for(budget, i, slot->longest);
	bool expands = column->expand && budget->priority == column->expand;

	if (column->textless)
		return 0;
	if (!column->ornament)
		return expands ? text : 0;
	if (budget->priority == column->grow)
		return text + gauge;
	return expands && slot->width > text ? text + column->ornament_room : 0;
}

static void widen_address(struct budget *budget, enum field_id field)
{
	for (int i = 0; i < budget->count; i++) {
		struct slot *slot = &budget->slots[i];
		int wish = MIN(room_for(budget, i, slot->shortest), ADDRESS_SHARE);
		int grant = MIN(wish - slot->width, budget->left);

		if (slot->column.field == field && slot->width && grant > 0) {
			slot->width += grant;
			budget->left -= grant;
		}
	}
}

static void share_evenly(struct budget *budget)
{
	for (int before = -1; before != budget->left;) {
		before = budget->left;
		for (int i = 0; i < budget->count && budget->left > 0; i++) {
			struct slot *slot = &budget->slots[i];

			if (slot->width && slot->width < divisible_wish(budget, i)) {
				slot->width++;
				budget->left--;
			}
		}
	}
}

static bool grant_all_or_none(struct budget *budget, int gauge)
{
	struct slot *slots = budget->slots;
	bool widens_gaps = budget->priority == WIDE_GAPS_PRIORITY;
	int cost = -widens_gaps;

	for (int i = 0; i < budget->count; i++)
		if (slots[i].width)
			cost += MAX(whole_wish(budget, i, gauge) - slots[i].width, 0) + widens_gaps;
	if (cost > budget->left)
		return false;
	budget->left -= cost;
	budget->gap += widens_gaps;
	for (int i = 0; i < budget->count; i++)
		if (slots[i].width)
			slots[i].width = MAX(slots[i].width, whole_wish(budget, i, gauge));
	return true;
}

void layout_columns(struct sheet *sheet, int x, int width)
{
	struct budget budget = {
		.slots = sheet->slots.items,
		.count = (int)sheet->slots.len,
		.sorted = sheet_sorted_slot(sheet),
		.left = width - x + 1, /* the last column needs no gap after it */
		.gap = 1,
	};

	for (int i = 0; i < budget.count; i++)
		budget.slots[i].width = 0;
	for (; budget.priority <= LAST_PRIORITY; budget.priority++) {
		admit(&budget);
		/* Local addresses are much alike, so the peer's is made whole first. */
		if (budget.priority == ADDRESS_PRIORITY) {
			widen_address(&budget, F_dst);
			widen_address(&budget, F_src);
		}
		share_evenly(&budget);
		if (!grant_all_or_none(&budget, GAUGE_USUAL))
			grant_all_or_none(&budget, GAUGE_LEAST);
	}
	sheet->has_room_for_services = true;
	for (int i = 0; i < budget.count; i++) {
		struct slot *slot = &budget.slots[i];
		int spare = MAX(slot->width - room_for(&budget, i, slot->longest) - 1, 0);

		slot->ornament_width = slot->column.textless   ? slot->width
				       : slot->column.ornament ? spare
							       : 0;
		if (slot->column.text == endpoint_text && slot->width &&
		    slot->width < slot->longest)
			sheet->has_room_for_services = false;
		slot->x = x;
		x += slot->width ? slot->width + budget.gap : 0;
	}
}
