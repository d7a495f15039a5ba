// SPDX-License-Identifier: GPL-2.0
#include "runtime/core/output/record.h"
#include "runtime/core/python/python.h"
#include "runtime/core/stacks/symbol.h"
#include "runtime/core/stacks/unwind.h"

/* What a row and its names may take on average, as a record is put together. */
#define ROW_ROOM 120
/* In row_stacks: one of them is lost, and so the rest and the row itself need not be sent. */
#define ROW_IS_LOST 0xffffffffU

static u64 rows_room(u32 max_depth)
{
	return (u64)max_depth * ROW_ROOM + SONDE_NAME_BUFFER;
}

/* The frames are followed by the unwinder, the bounds and the scratch memory. */
u64 sonde_stack_memory(u32 max_depth)
{
	return sizeof(struct sonde_stack) + max_depth * sizeof(struct sonde_frame) +
	       sizeof(struct sonde_unwinder) + (max_depth + 1) * sizeof(u64) +
	       MAX(rows_room(max_depth), python_walk_memory(max_depth));
}

static u32 max_depth_of(struct sonde_ctx *c)
{
	return (u32)run_limit(cpu_of(c)->run, SONDE_MAXBACKTRACE);
}

struct sonde_stack *sonde_stack_of(struct sonde_ctx *c)
{
	return cpu_of(c)->stack;
}

bool sonde_at_return(struct sonde_ctx *c)
{
	const struct sonde_cpu *cpu = cpu_of(c);

	return c->site->flags & SONDE_SITE_RETURN &&
	       cpu->handler == &cpu->run->handlers[c->site->handler];
}

s64 sonde_p_at_return(struct sonde_ctx *c)
{
	return sonde_at_return(c);
}

void sonde_p_probe_object(struct sonde_ctx *c, char *out)
{
	const struct sonde_site *site = c->site;
	bool in_kernel = !site->object && site_is(site, IN_KERNEL_CODE);

	sonde_string_copy(c, out,
			  in_kernel ? "kernel" : sonde_run_text(cpu_of(c)->run, site->object));
}

void sonde_stack_start(struct sonde_ctx *c, s64 last)
{
	struct sonde_stack *stack = sonde_stack_of(c);
	u32 max_depth = max_depth_of(c);

	stack->depth = 0;
	stack->is_cut = false;
	stack->pid = 0;
	stack->partial = (u64)last < max_depth;
	stack->room = stack->partial ? (u32)last + 1 : max_depth;
	stack->unwinder = (struct sonde_unwinder *)(stack->frames + max_depth);
	stack->bounds = (u64 *)(stack->unwinder + 1);
	stack->scratch = stack->bounds + max_depth + 1;
}

void sonde_stack_cut(struct sonde_ctx *c, enum sonde_loss loss)
{
	sonde_stack_of(c)->is_cut = true;
	sonde_lose(c, loss);
}

bool sonde_stack_push(struct sonde_ctx *c, struct sonde_frame frame)
{
	struct sonde_stack *stack = sonde_stack_of(c);

	if (stack->depth == stack->room) {
		sonde_stack_cut(c, SONDE_LOST_FRAMES);
		return false;
	}
	c->actions--;
	stack->frames[stack->depth++] = frame;
	return !stack->partial || stack->depth < stack->room;
}

static int hex_digit(u8 byte)
{
	byte = lower_case(byte);
	if (byte >= '0' && byte <= '9')
		return byte - '0';
	return byte >= 'a' && byte <= 'f' ? byte - 'a' + 10 : -1;
}

/* Returns the end of the digits. */
static const char *parse_frame(const char *text, struct sonde_frame *frame)
{
	if (text[0] == '0' && lower_case(text[1]) == 'x')
		text += 2;
	for (; text[0] == '0' && hex_digit(text[1]) >= 0; text++)
		frame->layer++;
	for (; hex_digit(*text) >= 0; text++)
		frame->address = frame->address << 4 | (u64)hex_digit(*text);
	return text;
}

static bool ends_word(char byte)
{
	return (u8)byte <= ' ';
}

void sonde_stack_parse(struct sonde_ctx *c, const char *text)
{
	u32 kind = SONDE_FRAME_EXACT;

	sonde_stack_start(c, -1);
	while (*text) {
		struct sonde_frame frame = { .kind = kind };
		const char *end = parse_frame(text, &frame);

		if (end != text && ends_word(*end)) {
			if (!sonde_stack_push(c, frame))
				return;
			kind = SONDE_FRAME_LISTED;
		}
		for (text = end; !ends_word(*text);)
			text++;
		text += *text != '\0';
	}
}

s64 sonde_stack_at(struct sonde_ctx *c, s64 level)
{
	const struct sonde_stack *stack = sonde_stack_of(c);
	const union sonde_value value = { .l = level };

	if ((u64)level < stack->depth)
		return (s64)stack->frames[level].address;
	sonde_fail(c, SONDE_ERROR_VALUE, "the stack has no frame at level %d", &value);
	return 0;
}

static void add_address(struct sonde_sink *sink, const struct sonde_frame *frame)
{
	char text[sizeof("0x") + SONDE_MAX_LAYER + 2 * sizeof(u64)];
	char *const end = text + sizeof(text), *at = end;
	u64 rest = frame->address;

	*--at = ' ';
	do
		*--at = "0123456789abcdef"[rest % 16];
	while (rest /= 16);
	for (u32 i = 0; i < MIN(frame->layer, SONDE_MAX_LAYER); i++)
		*--at = '0';
	*--at = 'x';
	*--at = '0';
	sonde_sink_add(sink, at, (u64)(end - at));
}

static void add_name(struct sonde_ctx *c, struct sonde_sink *sink, const struct sonde_frame *frame,
		     const struct sonde_locator *locator)
{
	struct sonde_spot spot;

	sonde_frame_locate(c, frame, locator, &spot);
	sonde_spot_describe(sink, frame->address, &spot, false);
	sonde_sink_puts(sink, "\n");
}

void sonde_stack_names(struct sonde_ctx *c, char *out, const struct sonde_locator *locator)
{
	const struct sonde_stack *stack = sonde_stack_of(c);
	struct sonde_sink sink = sonde_string_open(c, out);

	for (u32 i = 0; i < stack->depth; i++) {
		u64 whole = sink.len;

		if (locator)
			add_name(c, &sink, &stack->frames[i], locator);
		else
			add_address(&sink, &stack->frames[i]);
		if (sink.len > sink.size) {
			sink.size = whole;
			break;
		}
	}
	sonde_string_close(c, &sink);
}

void sonde_stack_addresses(struct sonde_ctx *c, char *out)
{
	sonde_stack_names(c, out, NULL);
}

/* The console has the symbols of images, so only the kernel's are looked up here. */
static void add_row(struct sonde_ctx *c, struct sonde_sink *sink, const struct sonde_frame *frame,
		    const struct sonde_locator *locator)
{
	struct sonde_frame_row row = { .address = frame->address, .kind = frame->kind };
	struct sonde_spot spot = {};
	const char *symbol = "", *object = "";
	u32 len;

	if (locator->user) {
		locator->locate(c, frame->address, frame->layer, &spot);
		row.image = spot.image ? spot.image->id : 0;
		row.offset = spot.key;
		if (!spot.image && sonde_stack_of(c)->pid) {
			row.pid = sonde_stack_of(c)->pid;
			row.ns = sonde_stack_of(c)->ns;
		}
	} else {
		sonde_frame_locate(c, frame, locator, &spot);
		symbol = spot.symbol ?: "";
		object = spot.object ?: "";
		row.offset = spot.offset;
		row.size = (u32)spot.size;
	}
	if (spot.image && spot.image->python.support == PYTHON_KNOWN)
		row.size = SONDE_IN_INTERPRETER;
	if (spot.is_python) {
		symbol = spot.symbol ?: "";
		object = spot.object ?: "";
		row.kind = SONDE_FRAME_PYTHON;
		row.offset = spot.line;
	}
	len = string_length(symbol) + 1 + string_length(object);
	row.names_size = ROUND_UP(len + 1, 8);
	sonde_sink_add(sink, (const char *)&row, sizeof(row));
	sonde_sink_add(sink, symbol, string_length(symbol) + 1);
	sonde_sink_puts(sink, object);
	sonde_sink_repeat(sink, '\0', row.names_size - len);
}

void sonde_stack_print(struct sonde_ctx *c, s64 style, const struct sonde_locator *locator)
{
	static const struct {
		struct sonde_frame_row row;
		char names[8];
	} cut = { .row = { .kind = SONDE_FRAME_CUT, .names_size = sizeof(cut.names) } };
	const struct sonde_stack *stack = sonde_stack_of(c);
	struct sonde_sink rows = { .data = stack->scratch,
				   .size = rows_room(max_depth_of(c)) - sizeof(cut) };
	struct sonde_cpu *cpu = cpu_of(c);
	struct sonde_stack_record *record;
	u64 size = 0;

	if (cpu->row_stacks == ROW_IS_LOST)
		return;
	for (u32 i = 0; i < stack->depth; i++) {
		add_row(c, &rows, &stack->frames[i], locator);
		if (rows.len > rows.size) {
			sonde_stack_cut(c, SONDE_LOST_FRAMES);
			break;
		}
		size = rows.len;
	}
	if (stack->is_cut) {
		memcpy(rows.data + size, &cut, sizeof(cut));
		size += sizeof(cut);
	}
	record = sonde_record_add(cpu, SONDE_RECORD_STACK, (u32)(sizeof(*record) + size),
				  URGENCY_OUTPUT);
	if (!record) {
		cpu->row_stacks = cpu->row_stacks ? ROW_IS_LOST : 0;
		return;
	}
	if (cpu->row_stacks)
		style = cpu->row_stacks++ == 1 ? SONDE_STACK_FIRST_OF_ROW : SONDE_STACK_NEXT_OF_ROW;
	record->style = (u32)style;
	record->user = locator->user;
	memcpy(record + 1, rows.data, size);
}

void sonde_row_stacks_begin(struct sonde_ctx *c)
{
	cpu_of(c)->row_stacks = 1;
}

bool sonde_row_stacks_end(struct sonde_ctx *c, u32 count)
{
	u32 sent = cpu_of(c)->row_stacks - 1;

	cpu_of(c)->row_stacks = 0;
	return sent == count;
}

bool sonde_has_arguments(struct sonde_ctx *c)
{
	const bool is_in_code = site_is(c->site, AT_INSTRUCTION);

	if (is_in_code && sonde_at_return(c))
		sonde_fail(c, SONDE_ERROR_FAULT, "a return has no arguments; use @entry()", NULL);
	else if (is_in_code && c->site->flags & SONDE_SITE_WITHIN)
		sonde_fail(c, SONDE_ERROR_FAULT,
			   "arguments have numbers only where a call starts; use .call", NULL);
	else
		return true;
	return false;
}
