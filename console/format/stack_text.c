// SPDX-License-Identifier: GPL-2.0
/* Stacks as text, a line for each frame. */
#include "console/format/sheet.h"
#include "console/format/text.h"

static void add_brief(struct strbuf *out, u64 address, const struct frame *frame)
{
	if (frame->inlined)
		return;
	if (frame->symbol)
		strbuf_addf(out, "%s+0x%llx", frame->symbol, frame->offset);
	else
		strbuf_addf(out, "0x%llx", address);
}

static void add_place(struct strbuf *out, const struct frame *frame)
{
	if (frame->file)
		strbuf_addf(out, " at %s:%u", frame->file, frame->line);
}

static void add_python(struct strbuf *out, u64 address, const struct frame *frame, bool is_brief)
{
	if (!is_brief)
		strbuf_addf(out, " 0x%llx : ", address);
	strbuf_adds(out, frame->symbol);
	if (is_brief)
		return;
	add_place(out, frame);
	if (frame->object && !frame->file)
		strbuf_addf(out, " at %s", frame->object);
}

static void add_full(struct strbuf *out, u64 address, const struct frame *frame,
		     enum sonde_stack_style style)
{
	strbuf_addf(out, " 0x%llx", address);
	if (frame->inlined)
		strbuf_addf(out, " : %s (inlined)", frame->inlined);
	else if (frame->symbol)
		strbuf_addf(out, " : %s+0x%llx/0x%llx", frame->symbol, frame->offset, frame->size);
	if (style == SONDE_STACK_FILELINE)
		add_place(out, frame);
	if (frame->object && !frame->symbol && frame->size)
		strbuf_addf(out, " [%s+0x%llx/0x%llx]", frame->object, frame->offset, frame->size);
	else if (frame->object)
		strbuf_addf(out, " [%s]", frame->object);
	if (style != SONDE_STACK_FILELINE)
		add_place(out, frame);
}

void stack_as_text(const struct stack *stack, struct strbuf *out)
{
	bool is_brief = stack->style == SONDE_STACK_BRIEF;

	vec_each(level, &stack->levels) {
		STRBUF(line);

		if (level.frame->is_cut)
			strbuf_adds(&line, is_brief ? CUT_FRAME : " " CUT_FRAME);
		else if (level.frame->role == ROLE_PYTHON && level.frame->symbol)
			add_python(&line, level.address, level.frame, is_brief);
		else if (is_brief)
			add_brief(&line, level.address, level.frame);
		else
			add_full(&line, level.address, level.frame, stack->style);
		/* The names of files and functions may hold anything. */
		add_printable(out, strbuf_str(&line));
		strbuf_adds(out, line.len ? "\n" : "");
	}
}
