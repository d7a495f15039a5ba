// SPDX-License-Identifier: GPL-2.0
#include "console/report/parts.h"

#include "console/format/json.h"
#include "console/format/sheet.h"

void parts_init(struct parts *parts, struct report *whole, bool is_of_fleet)
{
	enum grouping grouping = whole->view.grouping;
	bool has_others = grouping == BY_HOST || grouping == BY_CONTAINER;

	parts->are_shown = has_others && !report_kind_has_setting(whole->kind, "by") &&
			   !format_is_closed(whole->view.format);
	if (whole->view.is_served)
		parts->are_shown = false;
	else if (parts->are_shown ||
		 (is_of_fleet && !has_others && whole->kind->findings && !whole->view.is_whole &&
		  !row_number(&whole->settings, "interval_ns")))
		parts->whole = whole;
}

void parts_deinit(struct parts *parts)
{
	table_each(entry, &parts->reports)
		report_destroy(entry.value);
}

static bool are_containers(const struct parts *parts)
{
	return parts->whole->view.grouping == BY_CONTAINER;
}

static struct report *part_for(struct parts *parts, const char *name, struct failure *why)
{
	struct report *whole = parts->whole, *part = table_get(&parts->reports, name);

	if (part)
		return part;
	part = report_create(whole->kind, &whole->view, &whole->settings, why);
	if (!part)
		return NULL;
	part->run = whole->run;
	part->is_part = true;
	table_set(&whole->arena, &parts->reports, arena_strdup(&whole->arena, name), part);
	return part;
}

static void add_piece(const struct parts *parts, const char *name, const struct strbuf *piece,
		      struct strbuf *out)
{
	struct arena arena __cleanup(arena_deinit) = {};
	STRBUF(members);

	if (!parts->are_shown || !piece->len)
		return;
	if (!report_is_json(parts->whole)) {
		strbuf_adds(out, "\n=== ");
		add_printable(out, are_containers(parts) ?
					   report_container_text(parts->whole, &arena, name) :
					   name);
		strbuf_addf(out, " ===\n%s", piece->data);
		return;
	}
	if (are_containers(parts))
		report_add_container(parts->whole, name, &members);
	else
		json_add_member(&members, "host", name);
	json_add_to_each(out, &members, piece);
}

int parts_take(struct parts *parts, const struct row *row, struct strbuf *out, struct failure *why)
{
	struct report *part;
	const char *name;
	STRBUF(piece);

	if (!parts->whole ||
	    (are_containers(parts) && !column_find(row->type, "container", &(struct column){})))
		return 0;
	name = are_containers(parts) ? row_string(row, "container") : parts->whole->host;
	part = part_for(parts, name, why);
	if (!part)
		return -1;
	part->feed = parts->whole->feed;
	if (part->kind->row(part, row, &piece, why))
		return -1;
	add_piece(parts, name, &piece, out);
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static void write_each(struct parts *parts, void (*write)(struct report *, struct strbuf *),
		       struct strbuf *out)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct strings names = {};

	table_each(entry, &parts->reports)
		vec_push(&arena, &names, entry.key);
	vec_sort(&names, compare_names);
	vec_each(name, &names) {
		struct report *part = table_get(&parts->reports, name);
		STRBUF(piece);

		part->time_ns = parts->whole->time_ns;
		write(part, &piece);
		add_piece(parts, name, &piece, out);
	}
}

void parts_end_interval(struct parts *parts, struct strbuf *out)
{
	if (parts->are_shown)
		write_each(parts, parts->whole->kind->end_interval, out);
}

void parts_finish(struct parts *parts)
{
	table_each(entry, &parts->reports)
		if (parts->whole->kind->finish)
			parts->whole->kind->finish(entry.value, false);
}

void parts_render(struct parts *parts, struct strbuf *out)
{
	if (parts->are_shown)
		write_each(parts, parts->whole->kind->render, out);
}
