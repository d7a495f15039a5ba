// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/kernel/trace_events.h"

/* In struct trace_event_call. Its class and its tracepoint each start with a name. */
#define CLASS_OFFSET 16
#define TRACEPOINT_OFFSET 24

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

static const char *name_of(const struct image *image, struct bytes event, size_t offset)
{
	struct bytes text = follow(image, follow(image, event, offset), 0);

	return text.size && memchr(text.data, '\0', text.size) ? text.data : NULL;
}

void trace_events_list(const struct elf_file *file, const struct sections *layout,
		       struct bytes events, struct strbuf *lines)
{
	const struct image image = { file, layout };

	for (size_t at = 0; at < events.size; at += sizeof(uint64_t)) {
		struct bytes event = follow(&image, events, at);
		const char *system = name_of(&image, event, CLASS_OFFSET);
		const char *name = name_of(&image, event, TRACEPOINT_OFFSET);

		/* An event without a tracepoint has text in that place, which leads nowhere. */
		if (system && name)
			strbuf_addf(lines, "%s:%s\n", system, name);
	}
}
