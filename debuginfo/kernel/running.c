// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/kernel/running.h"

#include <fcntl.h>
#include <unistd.h>

#include "debuginfo/elf/binary.h"
#include "lib/file.h"
#include "lib/probed.h"

#define MAX_FILE_SIZE (256 << 20)
#define MODULES "/proc/modules"
#define MEMORY "/proc/kcore"

/* The first few symbols may be at 0 by right. */
#define SAMPLE_SIZE 1024

const char *running_build_id(struct arena *arena, const char *module)
{
	const char *path =
		module ? arena_printf(arena, "/sys/module/%s/notes/.note.gnu.build-id", module) :
			 "/sys/kernel/notes";
	STRBUF(notes);

	if (probed_read(path, &notes, MAX_FILE_SIZE))
		return NULL;
	return build_id_in_notes((struct bytes){ notes.data, notes.len }, arena);
}

struct bytes running_btf(struct arena *arena, const char *module)
{
	autofree char *path = xasprintf(RUNNING_BTF_FOLDER "/%s", module ?: "vmlinux");
	STRBUF(btf);

	if (probed_read(path, &btf, MAX_FILE_SIZE) || !btf.len)
		return (struct bytes){};
	return (struct bytes){ arena_memdup(arena, btf.data, btf.len), btf.len };
}

void running_modules(struct arena *arena, struct strings *names)
{
	STRBUF(list);

	if (probed_read(MODULES, &list, MAX_FILE_SIZE))
		return;
	for (char *rest = list.data, *line; (line = strsep(&rest, "\n"));)
		if (*line)
			vec_push(arena, names, arena_strndup(arena, line, strcspn(line, " ")));
}

bool running_has_built_in(const char *module)
{
	autofree char *folder = xasprintf("/sys/module/%s", module);
	autofree char *state = xasprintf("%s/initstate", folder);

	return *module && *module != '.' && probed_is_folder(folder) && !probed_exists(state);
}

bool running_shows_addresses(void)
{
	autoclose int fd = probed_open_head(RUNNING_SYMBOLS, SAMPLE_SIZE);
	char sample[SAMPLE_SIZE + 1] = "", *rest = sample;
	bool shown = false;

	read_all_at(fd, sample, SAMPLE_SIZE, 0);
	while (rest && !shown)
		shown = strtoull(strsep(&rest, "\n"), NULL, 16);
	return shown;
}

static bool read_at(int fd, uint64_t offset, void *to, size_t size)
{
	return pread(fd, to, size, (off_t)offset) == (ssize_t)size;
}

/* A container may have /dev/null in its place. Another machine's is too large to fetch. */
static int open_memory(Elf64_Ehdr *header)
{
	autoclose int fd = probed_is_here() ? open(MEMORY, O_RDONLY | O_CLOEXEC) : -1;

	return read_at(fd, 0, header, sizeof(*header)) ? take_fd(&fd) : -1;
}

bool running_has_memory(void)
{
	autoclose int fd = open_memory(&(Elf64_Ehdr){});

	return fd >= 0;
}

static bool read_segment(int fd, const Elf64_Phdr *segment, struct strbuf *contents)
{
	size_t size = segment->p_filesz;

	if (size > MAX_FILE_SIZE ||
	    !read_at(fd, segment->p_offset, strbuf_reserve(contents, size), size))
		return false;
	strbuf_set_len(contents, size);
	return true;
}

/* One of the notes is the text that describes a crash dump. */
static uint64_t find_code(int fd, const Elf64_Phdr *notes)
{
	static const char key[] = "SYMBOL(_stext)=";
	const char *found;
	STRBUF(text);

	if (!read_segment(fd, notes, &text))
		return 0;
	found = memmem(text.data, text.len, key, strlen(key));
	return found ? strtoull(found + strlen(key), NULL, 16) : 0;
}

bool running_read_memory(struct strbuf *memory, uint64_t *address)
{
	Elf64_Ehdr header;
	autoclose int fd = open_memory(&header);
	uint64_t code = 0;

	for (size_t i = 0; fd >= 0 && i < header.e_phnum; i++) {
		Elf64_Phdr segment;

		if (!read_at(fd, header.e_phoff + i * sizeof(segment), &segment, sizeof(segment)))
			return false;
		if (segment.p_type == PT_NOTE) {
			code = find_code(fd, &segment);
		} else if (code && code - segment.p_vaddr < segment.p_filesz) {
			*address = segment.p_vaddr;
			return read_segment(fd, &segment, memory);
		}
	}
	return false;
}

bool running_has_tracefs(void)
{
	autoclose int fd = probed_open_head(TRACEFS "available_events", 0);

	return fd >= 0;
}

bool running_read_tracefs(const char *name, struct strbuf *contents)
{
	autofree char *path = xasprintf(TRACEFS "%s", name);

	return !probed_read(path, contents, MAX_FILE_SIZE);
}
