// SPDX-License-Identifier: GPL-2.0
/* Finds the code and the unwind rules in an ELF file. */
#include "runtime/core/stacks/eh_frame.h"
#include "runtime/core/host.h"

#define ELF_MAGIC_32_LSB 0x0101464c457fULL
#define ELF_MAGIC_64_LSB 0x0102464c457fULL
#define SEGMENT_LOAD 1
#define SEGMENT_EH_FRAME_HEADER 0x6474e550
#define SEGMENT_EXECUTABLE 1
#define SECTION_NO_BITS 8
#define SECTION_GNU_HASH 0x6ffffff6
#define NOTE_BUILD_ID 3
#define NOTE_OWNER_GNU 0x554e47

#define MAX_HEADERS 256
#define MAX_HASH_CHAIN 64
#define MAX_EH_FRAME (64 << 20)
/* A program without rules of its own still has those of the C library's start, and of its PLT. */
#define RULES_OF_START_FILES 6

struct elf_header {
	u64 magic, padding;
	u16 type, machine;
	u32 version;
	u64 entry, segments, sections;
	u32 flags;
	u16 size, segment_size, n_segments, section_size, n_sections, section_of_names;
};

struct elf_segment {
	u32 type, flags;
	u64 offset, address, physical, file_size, memory_size, alignment;
};

struct elf32_header {
	u64 magic, padding;
	u16 type, machine;
	u32 version, entry, segments, sections, flags;
	u16 size, segment_size, n_segments;
};

struct elf32_segment {
	u32 type, offset, address, physical, file_size, memory_size, flags, alignment;
};

struct elf_section {
	u32 name, type;
	u64 flags, address, offset, size;
	u32 link, info;
	u64 alignment, row_size;
};

struct elf_symbol {
	u32 name;
	u8 info, other;
	u16 section;
	u64 address, size;
};

/* The words of a filter follow, then each bucket's first symbol, and then the symbols' hashes. */
struct elf_gnu_hash {
	u32 n_buckets, first_symbol, n_filter_words, shift;
};

struct elf_note {
	u32 owner_size, size, type, owner;
	u8 bytes[];
};

struct elf {
	const struct sonde_file *file;
	struct elf_header header;
	bool is_32_bit; /* such code is named, but not unwound */
};

static bool read_32_bit_segment(const struct elf *elf, u32 i, struct elf_segment *segment)
{
	struct elf32_segment own;

	if (!elf->file->read(elf->file, &own, elf->header.segments + i * sizeof(own), sizeof(own)))
		return false;
	*segment =
		(struct elf_segment){ own.type,	    own.flags,	   own.offset,	    own.address,
				      own.physical, own.file_size, own.memory_size, own.alignment };
	return true;
}

static bool read_segment(const struct elf *elf, u32 i, struct elf_segment *segment)
{
	if (i >= MIN(elf->header.n_segments, MAX_HEADERS))
		return false;
	if (elf->is_32_bit)
		return read_32_bit_segment(elf, i, segment);
	return elf->file->read(elf->file, segment, elf->header.segments + i * sizeof(*segment),
			       sizeof(*segment));
}

static bool read_section(const struct elf *elf, u32 i, struct elf_section *section)
{
	return i < MIN(elf->header.n_sections, MAX_HEADERS) &&
	       elf->file->read(elf->file, section, elf->header.sections + i * sizeof(*section),
			       sizeof(*section));
}

static void read_layout(const struct elf *elf, struct sonde_image *image)
{
	struct elf_segment segment;

	image->start = U64_MAX;
	for (u32 i = 0; read_segment(elf, i, &segment); i++) {
		if (segment.type != SEGMENT_LOAD)
			continue;
		image->start = MIN(image->start, segment.address);
		image->end = MAX(image->end, segment.address + segment.memory_size);
		if (segment.flags & SEGMENT_EXECUTABLE &&
		    image->n_segments < SONDE_MAX_CODE_SEGMENTS)
			image->segments[image->n_segments++] =
				(struct sonde_segment){ segment.offset, segment.file_size,
							segment.address };
	}
}

static bool is_named(const struct elf *elf, u64 offset, const char *wanted)
{
	u32 size = string_length(wanted) + 1;
	char name[32];

	if (size > sizeof(name) || !elf->file->read(elf->file, name, offset, size))
		return false;
	while (size && name[size - 1] == wanted[size - 1])
		size--;
	return !size;
}

static bool find_by_name(const struct elf *elf, const char *name, struct sonde_segment *found)
{
	struct elf_section names, section;

	if (!read_section(elf, elf->header.section_of_names, &names))
		return false;
	for (u32 i = 0; read_section(elf, i, &section); i++) {
		if (section.type == SECTION_NO_BITS ||
		    !is_named(elf, names.offset + section.name, name))
			continue;
		*found = (struct sonde_segment){ section.offset, section.size, section.address };
		return true;
	}
	return false;
}

/* The header says where the rules start, and they end with their segment at the latest. */
static bool find_by_header(const struct elf *elf, struct sonde_segment *found)
{
	u8 bytes[12];
	struct sonde_eh_frame header = { .data = bytes, .size = sizeof(bytes) };
	struct cursor cursor = { &header, 4, sizeof(bytes), false };
	struct elf_segment segment;
	u64 address = 0;

	for (u32 i = 0; !address && read_segment(elf, i, &segment); i++) {
		header.address = segment.address;
		if (segment.type == SEGMENT_EH_FRAME_HEADER &&
		    elf->file->read(elf->file, bytes, segment.offset, sizeof(bytes)))
			address = sonde_take_pointer(&cursor, bytes[1]);
	}
	for (u32 i = 0; address && !cursor.bad && read_segment(elf, i, &segment); i++) {
		u64 into = address - segment.address;

		if (segment.type == SEGMENT_LOAD && into < segment.file_size) {
			*found = (struct sonde_segment){ segment.offset + into,
							 segment.file_size - into, address };
			return true;
		}
	}
	return false;
}

static bool read_header(struct elf *elf)
{
	struct elf32_header own;

	if (!elf->file->read(elf->file, &elf->header, 0, sizeof(elf->header)))
		return false;
	elf->is_32_bit = elf->header.magic << 16 == ELF_MAGIC_32_LSB << 16;
	if (!elf->is_32_bit)
		return elf->header.magic << 16 == ELF_MAGIC_64_LSB << 16 &&
		       elf->header.machine == UNWIND_ELF_MACHINE;
	memcpy(&own, &elf->header, sizeof(own));
	elf->header = (struct elf_header){ .segments = own.segments, .n_segments = own.n_segments };
	return true;
}

static u32 gnu_hash(const char *name)
{
	u32 hash = 5381;

	while (*name)
		hash = 33 * hash + (u8)*name++;
	return hash;
}

static bool find_symbol(const struct elf *elf, const struct elf_section *table, const char *name,
			struct elf_symbol *symbol)
{
	const struct sonde_file *file = elf->file;
	struct elf_section symbols, names;
	struct elf_gnu_hash head;
	u32 wanted = gnu_hash(name), hash = 0, number;
	u64 buckets, hashes;

	if (!file->read(file, &head, table->offset, sizeof(head)) || !head.n_buckets ||
	    !read_section(elf, table->link, &symbols) || !read_section(elf, symbols.link, &names))
		return false;
	buckets = table->offset + sizeof(head) + head.n_filter_words * sizeof(u64);
	hashes = buckets + head.n_buckets * sizeof(u32);
	if (!file->read(file, &number, buckets + wanted % head.n_buckets * sizeof(u32),
			sizeof(u32)))
		return false;
	/* The lowest bit of a hash marks the last symbol of its bucket. */
	for (u32 i = 0; i < MAX_HASH_CHAIN && number >= head.first_symbol && !(hash & 1);
	     i++, number++) {
		if (!file->read(file, &hash, hashes + (number - head.first_symbol) * sizeof(u32),
				sizeof(hash)))
			break;
		if ((hash ^ wanted) <= 1 &&
		    file->read(file, symbol, symbols.offset + number * sizeof(*symbol),
			       sizeof(*symbol)) &&
		    is_named(elf, names.offset + symbol->name, name))
			return true;
	}
	return false;
}

bool sonde_file_export(const struct sonde_file *file, const char *name, struct sonde_segment *found)
{
	struct elf elf = { .file = file };
	struct elf_section section = {};
	struct elf_symbol symbol;

	if (!read_header(&elf))
		return false;
	for (u32 i = 0; section.type != SECTION_GNU_HASH; i++)
		if (!read_section(&elf, i, &section))
			return false;
	if (!find_symbol(&elf, &section, name, &symbol) || !symbol.section ||
	    !read_section(&elf, symbol.section, &section))
		return false;
	*found = (struct sonde_segment){ section.offset + symbol.address - section.address,
					 symbol.size, symbol.address };
	return true;
}

void sonde_image_lay_out(struct sonde_image *image, const struct sonde_file *file)
{
	struct elf elf = { .file = file };

	if (read_header(&elf))
		read_layout(&elf, image);
}

static sonde_allocator *allocator_of(const struct sonde_image *image)
{
	return image->alloc ?: host_alloc;
}

static bool read_rules(const struct elf *elf, struct sonde_image *image, u64 room)
{
	struct sonde_eh_frame *rules = &image->eh_frame;
	struct sonde_segment found;

	if (!(find_by_name(elf, ".eh_frame", &found) || find_by_header(elf, &found)) || !found.size)
		return true;
	if (found.size > MIN(room, MAX_EH_FRAME))
		return false;
	rules->data = allocator_of(image)(found.size, false);
	if (!rules->data)
		return false;
	rules->size = (u32)found.size;
	rules->address = found.address;
	return !elf->file->read(elf->file, rules->data, found.offset, found.size) ||
	       sonde_eh_frame_index(rules, allocator_of(image));
}

bool sonde_image_init(struct sonde_image *image, const struct sonde_file *file, u64 room)
{
	struct elf elf = { .file = file };
	struct sonde_segment found;

	if (!read_header(&elf))
		return true;
	read_layout(&elf, image);
	if (elf.is_32_bit)
		return true;
	python_recognize(&image->python, file);
	image->eh_frame.base = image->start;
	if (!read_rules(&elf, image, room))
		return false;
	image->may_have_more_rules = find_by_name(&elf, ".debug_frame", &found) ||
				     find_by_name(&elf, ".go.buildinfo", &found) ||
				     (image->eh_frame.n_functions <= RULES_OF_START_FILES &&
				      find_by_name(&elf, ".text", &found));
	return true;
}

static void free_rules(const struct sonde_eh_frame *rules)
{
	if (rules->data)
		host_free(rules->data, rules->size);
	if (rules->index)
		host_free(rules->index, rules->n_functions * sizeof(u64));
}

bool sonde_image_take_rules(struct sonde_image *image, const struct sonde_rules_message *message,
			    u32 size)
{
	struct sonde_eh_frame *rules;

	if (size < sizeof(*message) || message->size > MIN(size - sizeof(*message), MAX_EH_FRAME) ||
	    !message->size || image->more_rules)
		return false;
	rules = allocator_of(image)(sizeof(*rules), true);
	if (!rules)
		return false;
	rules->base = image->start;
	rules->size = message->size;
	rules->data = allocator_of(image)(message->size, false);
	if (rules->data) {
		memcpy(rules->data, message->rules, message->size);
		sonde_eh_frame_index(rules, allocator_of(image));
	}
	store_release(&image->more_rules, rules);
	return rules->data;
}

void sonde_image_deinit(struct sonde_image *image)
{
	free_rules(&image->eh_frame);
	if (!image->more_rules)
		return;
	free_rules(image->more_rules);
	host_free(image->more_rules, sizeof(*image->more_rules));
}

bool sonde_image_bias(const struct sonde_image *image, u64 start, u64 size, u64 offset, u64 *bias)
{
	for (u32 i = 0; i < image->n_segments; i++) {
		const struct sonde_segment *segment = &image->segments[i];

		if (offset < segment->offset + segment->size && segment->offset < offset + size) {
			*bias = start - offset + segment->offset - segment->address;
			return true;
		}
	}
	return false;
}

void sonde_find_build_id(char text[SONDE_BUILD_ID_ROOM], const void *data, u64 size)
{
	for (const char *at = data; size >= sizeof(struct elf_note); at += 4, size -= 4) {
		const struct elf_note *note = (const struct elf_note *)at;

		if (note->type != NOTE_BUILD_ID || note->owner_size != sizeof(note->owner) ||
		    note->owner != NOTE_OWNER_GNU || note->size > size - sizeof(*note) ||
		    note->size > SONDE_BUILD_ID_ROOM / 2)
			continue;
		for (u32 i = 0; i < 2 * note->size; i++)
			*text++ = "0123456789abcdef"[note->bytes[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
		*text = '\0';
		return;
	}
}
