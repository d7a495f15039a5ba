// SPDX-License-Identifier: GPL-2.0
/* A libFuzzer target for records. The input serves as each kind, from the module seed.so. */
#include "console/format/json.h"
#include "console/format/text.h"
#include "console/live/decoder.h"
#include "console/live/problems.h"
#include "console/live/symbolizer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct module *the_module(void)
{
	static struct module module;
	static struct arena arena;
	struct failure why;

	if (!module.path && module_read(&arena, "seed.so", &module, &why))
		abort();
	return &module;
}

static void take_print(const struct sonde_header *record, struct strbuf *out)
{
	struct decoder decoder __cleanup(decoder_deinit);
	struct row row;

	decoder_init(&decoder, the_module(), NULL);
	decoder_add_stack(&decoder, true);
	if (!decode_print(&decoder, record, &row))
		return;
	row_as_text(&row, out);
	row_as_json(&row, out);
}

static void take_stack(const struct sonde_stack_record *record, struct strbuf *out)
{
	static const struct row_type printed = { ROW_STACK, "", "", .kinds = "k" };
	struct images images __cleanup(images_deinit) = {};
	struct symbolizer symbolizer __cleanup(symbolizer_deinit) = { .images = &images };
	struct stack stack = {};

	if (record->header.size >= sizeof(*record) && symbolize(&symbolizer, record, &stack))
		row_as_json(&(struct row){ &printed, &(struct value){ .stack = &stack } }, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t whole = sizeof(struct sonde_header) + ROUND_UP(size, 8);
	autofree struct sonde_header *record = xzalloc(whole);
	STRBUF(out);

	record->size = whole;
	memcpy(record + 1, data, size);
	take_print(record, &out);
	take_stack((void *)record, &out);
	if (problem_record_ok(the_module(), (void *)record))
		describe_error(&out, the_module(), (void *)record);
	if (whole >= sizeof(struct sonde_ended_record))
		describe_losses(&out, the_module(), (void *)record);
	return 0;
}
