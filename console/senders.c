// SPDX-License-Identifier: GPL-2.0
#include "console/senders.h"

#include "console/format/sheet.h"
#include "console/rows/facts.h"

#define MAX_LINE_SIZE ((size_t)64 << 10)
#define FEW_MACHINES 8

enum coverage {
	WHOLE,
	IN_PART,
	LEFT_OUT,
	N_COVERAGES
};

void senders_deinit(struct senders *senders)
{
	vec_each(sender, &senders->all)
		strbuf_deinit(&sender->line);
	arena_deinit(&senders->arena);
}

static struct sender *add_sender(struct senders *senders, const char *host, bool is_of_fleet)
{
	struct sender *sender = arena_new(&senders->arena, struct sender);

	*sender = (struct sender){ senders->all.n, arena_strdup(&senders->arena, host),
				   .is_of_fleet = is_of_fleet };
	sender->label = senders->numbers_lines ?
				arena_printf(&senders->arena, "%u", senders->n_machines) :
				sender->host;
	vec_push(&senders->arena, &senders->all, sender);
	senders->n_machines += is_of_fleet;
	return sender;
}

void senders_add_feed(struct senders *senders, const char *host)
{
	vec_push(&senders->arena, &senders->feeds, { .present = add_sender(senders, host, false) });
}

bool senders_take_fact(struct senders *senders, u32 index, const struct row *row)
{
	struct feed_senders *feed = &senders->feeds.v[index];

	if (row_is_fact(row, &machine_fact)) {
		vec_push(&senders->arena, &feed->machines,
			 add_sender(senders, row_string(row, "name"), true));
	} else if (row_is_fact(row, &from_fact)) {
		if ((u64)row_number(row, "machine") < feed->machines.n)
			feed->present = feed->machines.v[row_number(row, "machine")];
		feed->present->has_started = true;
	} else if (row_is_fact(row, &machine_end_fact)) {
		feed->present->has_started = row_number(row, "has_started");
		feed->present->is_whole = row_number(row, "is_whole");
	} else {
		return false;
	}
	return true;
}

static void end_line(struct sender *sender, struct strbuf *out)
{
	add_printable(out, sender->label);
	strbuf_adds(out, ": ");
	strbuf_add(out, strbuf_str(&sender->line), sender->line.len);
	strbuf_addc(out, '\n');
	sender->line.len = 0;
}

void sender_add_text(struct sender *sender, const struct strbuf *text, struct strbuf *out)
{
	for (const char *at = strbuf_str(text), *end = at + text->len; at < end;) {
		const char *newline = memchr(at, '\n', end - at);

		strbuf_add(&sender->line, at, (newline ?: end) - at);
		if (newline || sender->line.len >= MAX_LINE_SIZE)
			end_line(sender, out);
		at = newline ? newline + 1 : end;
	}
}

void sender_end_line(struct sender *sender, struct strbuf *out)
{
	if (sender->line.len)
		end_line(sender, out);
}

void senders_end_lines(struct senders *senders, struct strbuf *out)
{
	vec_each(sender, &senders->all)
		sender_end_line(sender, out);
}

bool senders_describe(const struct senders *senders, struct strbuf *out)
{
	struct strbuf names[N_COVERAGES] = {};
	u32 counts[N_COVERAGES] = {};

	vec_each(sender, &senders->all) {
		enum coverage coverage = sender->is_whole    ? WHOLE :
					 sender->has_started ? IN_PART :
							       LEFT_OUT;

		if (!sender->is_of_fleet)
			continue;
		strbuf_adds(&names[coverage], counts[coverage]++ ? ", " : ": ");
		add_printable(&names[coverage], sender->host);
	}
	strbuf_addf(out, "This covers %u of %u machine%s%s.", counts[WHOLE], senders->n_machines,
		    plural(senders->n_machines),
		    counts[WHOLE] <= FEW_MACHINES ? strbuf_str(&names[WHOLE]) : "");
	if (counts[IN_PART])
		strbuf_addf(out, " Cut short%s.", names[IN_PART].data);
	if (counts[LEFT_OUT])
		strbuf_addf(out, " Left out%s.", names[LEFT_OUT].data);
	strbuf_addc(out, '\n');
	for (int i = 0; i < N_COVERAGES; i++)
		strbuf_deinit(&names[i]);
	return counts[WHOLE] == senders->n_machines;
}
