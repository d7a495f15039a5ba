// SPDX-License-Identifier: GPL-2.0
/* A libFuzzer target for unwind rules. The input serves as an ELF file, and as the stack. */
#include "lib/bytes.h"
#include "runtime/core/host.h"
#include "runtime/core/stacks/unwind.h"

#define MAX_RULES (1 << 20)
#define MAX_STARTS 32
#define MAX_FRAMES 16

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct bytes input;
static struct sonde_image image;

void *host_alloc(u64 size, bool zeroed __maybe_unused)
{
	return calloc(1, size);
}

void host_free(void *memory, u64 size __maybe_unused)
{
	free(memory);
}

static bool read_input(const struct sonde_file *file __maybe_unused, void *to, u64 offset, u64 size)
{
	if (offset > input.size || size > input.size - offset)
		return false;
	memcpy(to, input.data + offset, size);
	return true;
}

bool host_read(void *to, u64 from, u32 size, bool user __maybe_unused)
{
	return read_input(NULL, to, from, size);
}

static bool find(u64 address __maybe_unused, struct sonde_mapping *mapping)
{
	*mapping = (struct sonde_mapping){ .image = &image };
	return true;
}

static u64 displaced(u64 sp __maybe_unused)
{
	return 0;
}

static void walk_from(u64 pc)
{
	static const struct sonde_process process = { find, displaced };
	struct sonde_unwinder unwinder = {
		.registers = { .values = { [UNWIND_PC] = pc, [UNWIND_SP] = 64, [UNWIND_FP] = 128 },
			       .known = (1U << UNWIND_N_REGISTERS) - 1 },
	};
	struct sonde_frame frame;

	sonde_unwind_start(&unwinder, true);
	for (int i = 0; i < MAX_FRAMES && sonde_unwind_next(&unwinder, &process, &frame); i++)
		;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct sonde_eh_frame *rules = &image.eh_frame;

	input = (struct bytes){ (const char *)data, size };
	image = (struct sonde_image){};
	sonde_image_init(&image, &(struct sonde_file){ .read = read_input }, MAX_RULES);
	for (u32 i = 0; i < MIN(rules->n_functions, MAX_STARTS); i++)
		walk_from(rules->base + (rules->index[i] >> 32) + size % 16);
	sonde_image_deinit(&image);
	return 0;
}
