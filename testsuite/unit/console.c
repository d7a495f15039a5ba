// SPDX-License-Identifier: GPL-2.0
/* The console's defences: damaged modules, and records that no runtime would send. */
#include <elf.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>
#undef fail /* lib/failure.h has its own */

#include "lib/file.h"
#include "console/format/json.h"
#include "console/format/text.h"
#include "console/live/decoder.h"

#define ROUNDS 4000

#define STRING_FIELDS(FIELD)                 \
	FIELD(empty, "")                     \
	FIELD(name, "a")                     \
	FIELD(text, "%*d %s %.*M\n")         \
	FIELD(values, "llsm")                \
	FIELD(keys, "s")                     \
	FIELD(call_text, "%s|%s")            \
	FIELD(call_values, "(0:s)(0:(0:s))") \
	FIELD(library, "libc.so.6")          \
	FIELD(symbol, "getenv")              \
	FIELD(signature, "ss")

#define DECLARE(field, text) char field[sizeof(text)];
#define DEFINE(field, text) .field = text,

struct texts {
	STRING_FIELDS(DECLARE)
};

struct manifest {
	char magic[8];
	u32 version, runtime, release, n_tables;
	struct sonde_extent tables[SONDE_N_TABLES];
	struct sonde_format_row formats[3];
	s64 limits[SONDE_N_LIMITS];
	struct sonde_call_row calls[1];
	_Alignas(8) struct texts texts;
};

struct image {
	Elf64_Ehdr file;
	char names[8];
	struct manifest manifest;
	Elf64_Shdr sections[2];
};

enum {
	FORMAT_TEXT,
	FORMAT_HISTOGRAM,
	FORMAT_CALLS
};

#define TEXT(field) offsetof(struct texts, field)
#define EXTENT(field, count)                            \
	{                                               \
		offsetof(struct manifest, field), count \
	}

static const struct image good = {
	.file = { .e_ident = ELFMAG "\2",
		  .e_shoff = offsetof(struct image, sections),
		  .e_shentsize = sizeof(Elf64_Shdr),
		  .e_shnum = 2 },
	.names = "\0" SONDE_MANIFEST_SECTION,
	.sections = { { .sh_type = SHT_STRTAB,
			.sh_offset = offsetof(struct image, names),
			.sh_size = 8 },
		      { .sh_name = 1,
			.sh_type = SHT_PROGBITS,
			.sh_offset = offsetof(struct image, manifest),
			.sh_size = sizeof(struct manifest) } },
	.manifest = {
		.magic = SONDE_MANIFEST_MAGIC,
		.version = SONDE_FORMAT_VERSION,
		.n_tables = SONDE_N_TABLES,
		.tables = { [SONDE_TABLE_STRINGS] = EXTENT(texts, sizeof(struct texts)),
			    [SONDE_TABLE_FORMATS] = EXTENT(formats, 3),
			    [SONDE_TABLE_CALLS] = EXTENT(calls, 1),
			    [SONDE_TABLE_LIMITS] = EXTENT(limits, SONDE_N_LIMITS) },
		.formats = { { .text = TEXT(text), .values = TEXT(values) },
			     { .kind = SONDE_FORMAT_HISTOGRAM,
			       .values = TEXT(keys),
			       .name = TEXT(name),
			       .hist = { SONDE_PART_HIST_LINEAR, .n_words = 5, .high = 20, .step = 10 } },
			     { .text = TEXT(call_text), .values = TEXT(call_values) } },
		.calls = { { TEXT(library), TEXT(symbol), TEXT(signature) } },
		.texts = { STRING_FIELDS(DEFINE) },
	},
};

static const struct {
	struct sonde_print_record head;
	s64 width, number;
	char string[8];
	u64 size;
	u8 memory[8];
} text_record = { { .header.size = sizeof(text_record), .format = FORMAT_TEXT },
		  3,
		  -7,
		  "\xc3\xa9\xff",
		  2,
		  { 0, 9 } };

static const struct {
	struct sonde_print_record head;
	char key[8];
	struct sonde_summary summary;
	u64 buckets[2];
} hist_record = { { .header.size = sizeof(hist_record), .format = FORMAT_HISTOGRAM },
		  "\"",
		  { 3, 25, 1, 12, 1, 2 },
		  { 1, 2 } };

static const struct {
	struct sonde_print_record head;
	char unset[8], set[8];
} calls_record = {
	{ .header.size = sizeof(calls_record), .format = FORMAT_CALLS }, "UNSET=", "FIRST"
};

static struct arena arena;
static struct module module;
static struct failure why;

static int forget_module(void **state __maybe_unused)
{
	module_deinit(&module);
	arena_deinit(&arena);
	return 0;
}

static int read_image(const void *image, size_t size)
{
	autoclose int fd = memfd_create("module", MFD_CLOEXEC);

	forget_module(NULL);
	assert_int_equal(write_all(fd, image, size), 0);
	return module_read(&arena, arena_printf(&arena, "/proc/self/fd/%d", fd), &module, &why);
}

/* Works on a copy of just the record's size, so that any overrun shows. Returns NULL if refused. */
static const char *render(const void *record, size_t size, struct calls *calls)
{
	autofree struct sonde_header *copy = memcpy(xzalloc(size), record, size);
	struct decoder decoder __cleanup(decoder_deinit);
	struct row row;
	STRBUF(out);

	copy->size = size;
	decoder_init(&decoder, &module, calls);
	if (!decode_print(&decoder, copy, &row))
		return NULL;
	row_as_json(&row, &out);
	row_as_text(&row, &out);
	return strbuf_copy(&out, &arena);
}

static void assert_json(const char *rendered, const char *json)
{
	assert_non_null(rendered);
	assert_string_equal(arena_strndup(&arena, rendered, strcspn(rendered, "\n")), json);
}

static void assert_refused(const struct image *image, const char *reason)
{
	assert_int_equal(read_image(image, sizeof(*image)), -1);
	assert_non_null(strstr(why.cause, reason));
}

static void damage(void *data, size_t size)
{
	static const u8 edges[] = { 0, 1, 0x7f, 0x80, 0xff, '%', '*', 'l', 's', 'm', ')' };

	for (long n = 1 + random() % 3; n; n--)
		((u8 *)data)[random() % size] =
			random() % 2 ? random() : edges[random() % sizeof(edges)];
}

static void good_records_are_rendered(void **state __maybe_unused)
{
	assert_int_equal(read_image(&good, sizeof(good)), 0);
	assert_json(render(&text_record, sizeof(text_record), NULL),
		    "{\"type\":\"text\",\"text\":\" -7 \xc3\xa9\\ufffd 0009\\n\","
		    "\"hex\":\"202d3720c3a9ff20303030390a\",\"values\":[3,-7,"
		    "{\"text\":\"\xc3\xa9\\ufffd\",\"hex\":\"c3a9ff\"},"
		    "{\"text\":\"\\u0000\\t\",\"hex\":\"0009\"}]}");
	assert_json(render(&hist_record, sizeof(hist_record), NULL),
		    "{\"type\":\"histogram\",\"name\":\"a\",\"keys\":[\"\\\"\"],\"count\":3,"
		    "\"sum\":25,\"min\":1,\"max\":12,\"avg\":8,\"kind\":\"linear\",\"buckets\":["
		    "{\"low\":0,\"high\":9,\"count\":1},{\"low\":10,\"high\":19,\"count\":2}]}");
}

static void calls_nest_and_survive_null(void **state __maybe_unused)
{
	setenv("FIRST", "SECOND", true);
	setenv("SECOND", "last", true);
	assert_int_equal(read_image(&good, sizeof(good)), 0);
	assert_json(
		render(&calls_record, sizeof(calls_record), calls_resolve(&arena, &module, &why)),
		"{\"type\":\"text\",\"text\":\"(null)|last\",\"values\":[\"(null)\",\"last\"]}");
}

static void missing_functions_are_named(void **state __maybe_unused)
{
	struct image image = good;

	image.manifest.texts.symbol[0] = 'z';
	assert_int_equal(read_image(&image, sizeof(image)), 0);
	assert_null(calls_resolve(&arena, &module, &why));
	assert_string_equal(why.cause, "libc.so.6 has no function 'zetenv'");
}

static void bad_rows_are_named(void **state __maybe_unused)
{
	struct image image = good;

	image.manifest.formats[FORMAT_HISTOGRAM].hist.step = 0;
	assert_refused(&image, "bad format");
	image = good;
	image.manifest.texts.values[1] = 's';
	assert_refused(&image, "bad format");
	image = good;
	image.manifest.texts.signature[1] = 'i';
	assert_refused(&image, "bad format");
	image.manifest.texts.signature[1] = 'x';
	assert_refused(&image, "bad library function");
	image.manifest.tables[SONDE_TABLE_SITES].count = UINT32_MAX;
	assert_refused(&image, "bad header");
	image.manifest.version++;
	assert_refused(&image, "a newer Sonde");
}

static void all_that_is_cut_short_is_refused(void **state __maybe_unused)
{
	for (size_t size = 0; size < sizeof(good); size++)
		assert_int_equal(read_image(&good, size), -1);
	assert_int_equal(read_image(&good, sizeof(good)), 0);
	for (size_t size = 8; size < sizeof(text_record); size += 8)
		assert_null(render(&text_record, size, NULL));
	for (size_t size = 8; size < sizeof(hist_record); size += 8)
		assert_null(render(&hist_record, size, NULL));
}

static bool render_damaged(const void *record, size_t size)
{
	autofree struct sonde_print_record *copy = memcpy(xzalloc(size), record, size);

	damage(copy, size);
	/* A call with damaged arguments is the library's affair. */
	if (copy->format < module.formats.n &&
	    strchr(module_text(&module, module.formats.v[copy->format].values), '('))
		return false;
	return render(copy, size, NULL);
}

/* The sanitizers judge. The counts show that the damage was neither all fatal nor all harmless. */
static void random_damage_does_no_harm(void **state __maybe_unused)
{
	int modules = 0, records = 0;

	srandom(1);
	for (int round = 0; round < ROUNDS; round++) {
		struct image image = good;

		damage(&image, sizeof(image));
		if (read_image(&image, sizeof(image)))
			continue;
		modules++;
		records += render_damaged(&text_record, sizeof(text_record));
		records += render_damaged(&hist_record, sizeof(hist_record));
	}
	assert_in_range(modules, ROUNDS / 10, ROUNDS - ROUNDS / 10);
	assert_in_range(records, modules / 5, 2 * modules - modules / 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(good_records_are_rendered),
		cmocka_unit_test(calls_nest_and_survive_null),
		cmocka_unit_test(missing_functions_are_named),
		cmocka_unit_test(bad_rows_are_named),
		cmocka_unit_test(all_that_is_cut_short_is_refused),
		cmocka_unit_test(random_damage_does_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, forget_module);
}
