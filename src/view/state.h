/* What the files of the view share. */
#pragma once

#include "ranking.h"
#include "view/view.h"

enum page_id {
	PAGE_SOCKETS,
	PAGE_PROBLEMS,
	PAGE_LISTENERS,
	PAGE_PROCESSES,
	PAGE_PEERS,
	PAGE_EVENTS,
	PAGE_COUNT,
};

enum total {
	TOTAL_SOCKETS,
	TOTAL_ESTABLISHED,
	TOTAL_LISTENING,
	TOTAL_TIME_WAIT,
	TOTAL_CLOSE_WAIT,
	TOTAL_RECV_Q,
	TOTAL_SEND_Q,
	TOTAL_RX,
	TOTAL_TX,
	TOTAL_RETRANS,
	TOTAL_RTT, /* the worst */
	TOTAL_COUNT,
};

/* The sockets of one listener, process or peer. */
struct group {
	uint64_t key;
	uint64_t first;	   /* the key of the listener, or of any member */
	uint64_t worst;	   /* the key of the member with the worst verdict */
	uint8_t severity;  /* of that member */
	bool held;	   /* a member is open in some process, known or not */
	uint32_t troubled; /* members of that severity */
	double totals[TOTAL_COUNT];
};

/* What a line stands for. Whatever does not apply is NULL. */
struct line {
	const struct tracked *entry;
	const struct group *group;
	const struct problem *problem;
	const struct note *note;
	bool at_fault;
};

struct view;

struct column {
	const char *title;
	const char *help;
	/* A column shows a field of the line's socket, unless it has one of the functions. */
	enum field_id field;
	struct value (*value)(struct view *view, const struct column *column,
			      const struct line *line);
	/* Returns the style of what it puts. A width of INT_MAX asks for the longest wording. */
	unsigned (*text)(struct buf *out, struct view *view, const struct column *column,
			 const struct line *line, int width);
	/* Draws into the columns that the text does not need. */
	void (*ornament)(struct pen *pen, struct view *view, const struct column *column,
			 const struct line *line);
	enum type type; /* of `value` */
	enum total total;
	enum fit fit;
	uint8_t least;	       /* the width below which it is no use; 0 if it cannot be cut */
	uint8_t usual;	       /* the width that it takes at once, so as not to grow later */
	uint8_t most;	       /* the width of text beyond which it is cut; 0 for no limit */
	uint8_t ornament_room; /* what the ornament would like */
	/* Priorities, of which the lower come first: for its least width, and for all its text. */
	uint8_t keep, grow;
	uint8_t expand;	 /* for a longer wording or the whole ornament; 0 if it has neither */
	bool squeezable; /* a little less than `least` is better than nothing */
	bool unsortable;
	bool textless; /* it is all ornament */
	bool exact;    /* -n applies to it, whatever its type */
};

enum {
	LAST_PRIORITY = 20,
	RATE_WIDTH = 8,
	FAR_AWAY = 1 << 28, /* lines */
};

#define NO_ACTION ((struct action){ ACTION_NONE })
#define ENDPOINT_COLUMN                                                                        \
	.value = endpoint_value, .text = endpoint_text, .type = TYPE_TEXT, .fit = FIT_ADDRESS, \
	.least = 8, .most = 52, .keep = 1, .grow = 6, .expand = 13
#define VERDICT_COLUMN                                                                   \
	.type = TYPE_NUMBER, .least = 12, .usual = 12, .most = 44, .keep = 3, .grow = 8, \
	.expand = 18
#define RATE_COLUMN .fit = FIT_RIGHT, .usual = RATE_WIDTH

struct slot {
	struct column column;
	/* The widest text so far, in each wording. Columns only grow, so that they hold still. */
	int longest, shortest;
	int x, width; /* the width is 0 while there is no room for it */
	int ornament_width;
};

struct sort_key {
	struct column column;
	bool descending;
};

/* The state of one page's table. */
struct sheet {
	VEC(struct slot) slots;
	VEC(struct sort_key) sort; /* with none, trouble comes first and lines stay put */
	uint64_t selected;
	size_t position, top;
	bool has_room_for_services; /* in every column of addresses */
	bool reversed;		    /* of the page's own order */
	bool anchored; /* the user has chosen a line; until then the first is selected */
	bool watching; /* or else the last that was first for its trouble, to see it recover */
};

struct page {
	const char *name;
	const char *empty; /* what to say if there is no line */
	const struct column *columns;
	size_t column_count;
	/* For each socket that is shown, and then once. Either may be NULL. */
	void (*take)(struct view *view, const struct tracked *entry);
	void (*finish)(struct view *view);
	/* False if the line is no longer there. */
	bool (*find)(struct view *view, uint64_t key, struct line *line);
};

extern const struct page sockets_page, problems_page, listeners_page, processes_page, peers_page,
	events_page;
extern const struct page *const pages[PAGE_COUNT];

enum dialog {
	DIALOG_NONE,
	DIALOG_HELP,
	DIALOG_COLUMNS,
	DIALOG_SORT,
	DIALOG_FILTER,
	DIALOG_SAVE,
	DIALOG_GO_TO,
	DIALOG_KILL,
};

struct editor {
	struct buf text;
	size_t cursor;
};

/* Where things were drawn, for the mouse. */
struct landmarks {
	int tabs_y, tab_ends[PAGE_COUNT];
	int heading_y, lines;
	int timeline_y, timeline_x, timeline_width;
	int dialog_y;
	int width;
};

struct reach {
	struct map keys;
	size_t lines; /* of the sockets page, from the top */
	size_t goal;  /* a line beyond them, to select once it is there */
	bool measured, exceeded;
};

struct view {
	struct view_setup setup;
	const struct view_status *status;
	unsigned names;
	bool names_asked_for; /* by key, so they show even if addresses are cut for them */
	bool panes_hidden;

	enum page_id page;
	struct sheet sheets[PAGE_COUNT];
	/* Enter on a group shows its sockets alone. */
	struct {
		enum page_id from; /* PAGE_SOCKETS if there is none */
		uint64_t key;
		struct buf label;
	} drill;
	struct {
		bool open;
		uint64_t key;
		int top;
	} detail;

	enum dialog dialog;
	struct editor editor;
	size_t choice, choice_top; /* in a list of choices, or in the help */
	int help_overflow;	   /* lines of the help that did not fit */
	uint64_t doomed;	   /* the socket that K asks about */
	struct buf filter_text;
	const struct query *filter;
	struct buf message;
	enum ink message_ink;
	int64_t message_shown_at; /* 0 until it has been drawn */

	/* The current page, as last gathered */
	const struct scene *gathered_from;
	uint32_t gathered_version;
	uint64_t gathered_notes;
	struct ranking ranking;
	VEC(struct group) groups;
	struct map group_positions;
	uint32_t states[STATE_COUNT];
	uint32_t problem_count;
	uint32_t shown, hidden; /* open sockets; the second by the filter line */

	/* The diagnosis of one socket, kept for when it cannot be asked */
	struct {
		uint64_t key;
		enum stage stage;
		bool sends;
		struct buf plain;
	} focus;

	/* The same for the unanswered requests: a line for each group */
	struct {
		int64_t time; /* of the sample that they are from; 0 to ask again */
		int count;
		struct buf lines;
	} waits;

	struct reach reach;
	int64_t moves_due; /* lines, asked for while there were none to move over */
	struct landmarks marks;
	struct buf scratch, sort_bytes;
};

static inline struct scene *scene_of(const struct view *view)
{
	return view->status->scene;
}

/* The scene is on its way to another moment, and shows none. */
static inline bool view_is_seeking(const struct view *view)
{
	return view->status->sought && !scene_of(view)->settled;
}

static inline const struct tracked *entry_of(const struct view *view, uint64_t key)
{
	return tracker_find(scene_of(view)->tracker, key);
}

static inline struct sheet *sheet_of(struct view *view)
{
	return &view->sheets[view->page];
}

/* Has the page gathered anew before it is next used. */
static inline void view_invalidate(struct view *view)
{
	view->gathered_from = NULL;
}

/* sheet.c: the lines of the current page, and the selection among them */
bool view_shows(const struct view *view, const struct tracked *entry);
void sheet_gather(struct view *view);
void sheet_add_line(struct view *view, const struct line *line, uint64_t tie, uint64_t key);
/* False past the end. */
bool sheet_line_at(struct view *view, size_t position, struct line *line);
bool sheet_selected_line(struct view *view, struct line *line);
void sheet_select(struct view *view, size_t position);
void sheet_move(struct view *view, int64_t by);
/* By this column alone, in its usual direction; NULL for the page's own order. */
void sheet_sort_by(struct view *view, const struct column *column);
void sheet_reverse(struct view *view);
/* The place of the column that leads the sort, or -1. */
int sheet_sorted_slot(const struct sheet *sheet);
int sheet_find_slot(const struct sheet *sheet, const struct column *column);
/* One that was asked for is among the last to give way. */
void sheet_add_column(struct sheet *sheet, struct column column);
/* As it is, at the end, unless it is there already. */
void sheet_add_slot(struct sheet *sheet, struct column column);

/* reach.c: whether a scene that leaves sockets out will do */
bool reach_covers_line(const struct view *view, size_t position);
bool reach_covers_screen(struct view *view);

/* layout.c: shares out a line from x to the width, and sets each slot's place */
void layout_columns(struct sheet *sheet, int x, int width);

/* table.c */
/* The first line to show, as near to `top` as keeps the selected one on screen. */
size_t scroll_to(size_t top, size_t selected, size_t count, int lines);
void table_draw(struct view *view, struct pen pen);
/* Lets the columns shrink again. */
void table_remeasure(struct view *view);

/* cells.c: what the columns of several pages have in common */
struct value column_value(struct view *view, const struct column *column, const struct line *line);
enum type column_type(const struct column *column);
unsigned column_put(struct buf *out, struct view *view, const struct column *column,
		    const struct line *line, int width);
bool column_equal(const struct column *a, const struct column *b);
/* Fills in a socket's line. False if entry is NULL. */
bool line_of_entry(const struct view *view, const struct tracked *entry, struct line *line);
/* A sum or a plotted point as a value. A recording can hold rates too large to be whole. */
struct value value_of_amount(enum type type, double amount);
/* For a column of address and port, whose field is F_src or F_dst. */
struct value endpoint_value(struct view *view, const struct column *column,
			    const struct line *line);
unsigned endpoint_text(struct buf *out, struct view *view, const struct column *column,
		       const struct line *line, int width);
/* Bytes, or on a listener connections. */
void put_queue(struct buf *out, const struct view *view, const struct sock *sock,
	       struct value value);

/* wording.c */
/* An unaccepted connection belongs to its listener's process. */
struct holders holders_of(const struct tracked *entry);
void put_process(struct buf *out, const struct tracked *entry, bool with_pid);
void put_endpoint(struct buf *out, const struct view *view, const struct tracked *entry,
		  enum end end);
/* "curl 127.0.0.1:47520 → 127.0.0.1:8080". Ports are numbers, as in the words of a finding. */
void put_socket(struct buf *out, const struct view *view, const struct tracked *entry);
/* Of a closed socket, in the longest wording that fits. */
void put_final_totals(struct buf *out, const struct tracked *entry, int width);
/* By a format of strftime(). */
void put_local_time(struct buf *out, int64_t wall, const char *format);
/* Whole seconds, minutes or hours. */
void put_duration(struct buf *out, int64_t usec);
void put_problem_age(struct buf *out, const struct view *view, const struct problem *problem);
/* The longest wording of a problem that fits. */
unsigned put_problem(struct buf *out, const struct line *line, int width);
unsigned severity_style(enum severity severity);
unsigned problem_style(const struct problem *problem);

/* sockets.c */
struct column column_of_field(enum field_id field);

/* problems.c: NULL if none of its sockets is shown */
const struct tracked *problem_first_shown(const struct view *view, const struct problem *problem);
/* 0 if no request has long been unanswered, or there is no room to say so. */
int waits_strip_height(struct view *view, int room);
void waits_strip_draw(struct view *view, struct pen pen);

/* groups.c */
bool group_has(const struct view *view, enum page_id page, uint64_t key,
	       const struct tracked *entry);

/* widgets.c */
struct gauge {
	double share; /* of 1; negative if unknown */
	bool full;
};

struct gauge gauge_of_recv(const struct tracked *entry);
struct gauge gauge_of_send(const struct tracked *entry);
bool window_is_zero(const struct tracked *entry);
enum ink gauge_ink(const struct line *line, struct gauge gauge, bool receives);
unsigned gauge_full_style(enum ink ink);
void gauge_draw(struct pen *pen, enum ink ink, struct gauge gauge, int width);
double trend_peak(const struct trend *trend, int width);
/* Bars across the pen's box and `height` lines down, with the latest on the right. */
void plot_draw(struct pen pen, int height, enum ink ink, const struct trend *trend);
/* A line across the pen's box, with a title if there is one. Moves the pen to the next line. */
void rule_draw(struct pen *pen, unsigned style, struct str title);

/* path.c: from writer to reader. Each moves the pen to the line after what it draws. */
void focus_on(struct view *view, const struct tracked *entry);
void path_draw(struct view *view, struct pen *pen, const struct line *line);

/* detail.c */
void detail_draw(struct view *view, struct pen pen);
/* The height that the preview under a table takes, given the room for both. */
int preview_height(const struct pen *body, size_t table_lines, const struct line *line);
void preview_draw(struct view *view, struct pen pen, const struct line *line);

/* plots.c: in at most so many rows, each of which takes `height` lines and a blank one */
void plots_draw(struct view *view, struct pen *pen, const struct tracked *entry, int rows,
		int height);

/* field_sheet.c */
void field_sheet_draw(struct view *view, struct pen *pen, const struct tracked *entry);

/* events.c */
int events_strip_height(const struct view *view, int room);
void events_strip_draw(struct view *view, struct pen pen);

/* header.c */
void header_draw(struct view *view, struct pen *pen);

/* timeline.c */
void timeline_draw(struct view *view, struct pen pen);

/* dialogs.c */
void dialog_open(struct view *view, enum dialog dialog);
struct action dialog_input(struct view *view, struct input input);
/* False if no dialog is using the footer. */
bool dialog_draw_footer(struct view *view, struct pen *pen);
/* The socket that K asks about, on lines that it takes from the bottom. */
void question_draw(struct view *view, struct pen *body);

/* chooser.c */
void chooser_input(struct view *view, struct input input);
void chooser_draw(struct view *view, struct pen pen);

/* help.c */
void help_draw(struct view *view, struct pen pen);

/* hints.c */
void hints_draw(struct view *view, struct pen pen);

/* editor.c */
void editor_set(struct editor *editor, struct str text);
/* Whether the text has changed. */
bool editor_input(struct editor *editor, uint32_t press);
void editor_draw(const struct editor *editor, struct pen *pen, int width);

/* keys.c: how far a key moves in a list that shows this many lines; 0 for any other key */
int64_t motion_of(uint32_t press, int lines);
