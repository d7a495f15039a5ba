// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/kernel/trace_events.h"

/* In struct trace_event_call. Its class and its tracepoint each start with a name. */
#define CLASS_OFFSET 16
#define TRACEPOINT_OFFSET 24
/* In struct trace_event_class, on a kernel with perf events. */
#define FIELDS_OFFSET 32
/* In struct trace_event_fields. Linux 6.2 and 6.1.12 made it longer. */
#define FIELD_TYPE 0
#define FIELD_NAME 8
#define FIELD_SIZE 16
#define FIELD_ALIGNMENT 20
#define FIELD_IS_SIGNED 24
#define FIELD_ROW 40
#define OLD_FIELD_ROW 32

struct image {
	const struct elf_file *file;
	const struct sections *layout;
};

static struct bytes contents_at(const struct image *image, uint64_t address)
{
	if (!image->layout)
		return elf_file_at(image->file, address);
	vec_each(section, image->layout) {
		uint64_t skipped = address - section.address;
		const Elf_Data *data;

		if (skipped >= section.size)
			continue;
		data = elf_getdata(elf_getscn(image->file->elf, section_index), NULL);
		if (data && data->d_buf && skipped < data->d_size)
			return (struct bytes){ (const char *)data->d_buf + skipped,
					       data->d_size - skipped };
	}
	return (struct bytes){};
}

static struct bytes follow(const struct image *image, struct bytes from, size_t offset)
{
	return contents_at(image, bytes_number(from, offset, sizeof(uint64_t)));
}

static const char *text_at(const struct image *image, struct bytes from, size_t offset)
{
	struct bytes text = follow(image, from, offset);

	return text.size && memchr(text.data, '\0', text.size) ? text.data : NULL;
}

static const char *name_of(const struct image *image, struct bytes event, size_t offset)
{
	return text_at(image, follow(image, event, offset), 0);
}

static bool add_field(const struct image *image, struct bytes row, struct strbuf *line)
{
	const char *type = text_at(image, row, FIELD_TYPE), *name = text_at(image, row, FIELD_NAME);
	uint32_t alignment = bytes_number(row, FIELD_ALIGNMENT, sizeof(uint32_t));

	if (!type || !name || strpbrk(type, ";\n") || strpbrk(name, ";\n") ||
	    __builtin_popcount(alignment) != 1)
		return false;
	strbuf_addf(line, ";%s;%s;%u %u %u", type, name,
		    (uint32_t)bytes_number(row, FIELD_SIZE, sizeof(uint32_t)), alignment,
		    (uint32_t)bytes_number(row, FIELD_IS_SIGNED, 1) & 1);
	return true;
}

/* Adds all or none. With the wrong size for a row, the second makes no sense. */
static bool add_fields(const struct image *image, struct bytes rows, size_t row_size,
		       struct strbuf *line)
{
	const size_t start = line->len;

	for (; rows.size >= row_size && bytes_number(rows, FIELD_TYPE, sizeof(uint64_t));
	     bytes_skip(&rows, row_size)) {
		if (!add_field(image, rows, line)) {
			strbuf_set_len(line, start);
			return false;
		}
	}
	return true;
}

void trace_events_list(const struct elf_file *file, const struct sections *layout,
		       struct bytes events, struct strbuf *lines)
{
	const struct image image = { file, layout };

	for (size_t at = 0; at < events.size; at += sizeof(uint64_t)) {
		struct bytes event = follow(&image, events, at);
		struct bytes fields =
			follow(&image, follow(&image, event, CLASS_OFFSET), FIELDS_OFFSET);
		const char *system = name_of(&image, event, CLASS_OFFSET);
		const char *name = name_of(&image, event, TRACEPOINT_OFFSET);

		/* An event without a tracepoint has text in that place, which leads nowhere. */
		if (!system || !name)
			continue;
		strbuf_addf(lines, "%s:%s", system, name);
		if (!add_fields(&image, fields, FIELD_ROW, lines))
			add_fields(&image, fields, OLD_FIELD_ROW, lines);
		strbuf_addc(lines, '\n');
	}
}
