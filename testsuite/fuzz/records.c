// SPDX-License-Identifier: GPL-2.0
/* A libFuzzer target for records. The input serves as each kind, from the module seed.so. */
#include "runtime/console/print.h"
#include "runtime/console/problems.h"
#include "runtime/console/stack.h"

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
	struct print print __cleanup(print_deinit) = { .module = the_module() };

	if (!print_decode(&print, record))
		return;
	print_as_text(&print, out);
	print_as_json(&print, out);
}

static void take_stack(const struct sonde_stack_record *record, struct strbuf *out)
{
	struct images images __cleanup(images_deinit) = {};
	struct stack stack __cleanup(stack_deinit) = { .images = &images };

	if (record->header.size >= sizeof(*record) && stack_decode(&stack, record))
		stack_as_json(&stack, out);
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
