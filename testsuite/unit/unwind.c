// SPDX-License-Identifier: GPL-2.0
/* The unwinder on this very process, against libgcc's, and then on damaged files and stacks. */
#include <alloca.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <ucontext.h>

#include <cmocka.h>

#include "lib/file.h"
#include "runtime/core/host.h"
#include "runtime/core/stacks/unwind.h"

#define MAX_IMAGES 32
#define MAX_DEPTH 64
#define ROUNDS 2000

#define OWN_FRAME __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("")

static struct loaded {
	struct sonde_image image;
	struct strbuf contents;
	u64 bias;
} loaded[MAX_IMAGES];
static u32 n_loaded;
static u64 stack_start, stack_size, allocated;
static u64 trampoline_sp, trampoline_return;

void *host_alloc(u64 size, bool zeroed __maybe_unused)
{
	allocated += size;
	return calloc(1, size);
}

void host_free(void *memory, u64 size)
{
	allocated -= size;
	free(memory);
}

__attribute__((no_sanitize_address)) bool host_read(void *to, u64 from, u32 size,
						    bool user __maybe_unused)
{
	if (from - stack_start > stack_size - size)
		return false;
	for (u32 i = 0; i < size; i++)
		((u8 *)to)[i] = ((const volatile u8 *)from)[i];
	return true;
}

static bool read_contents(const struct sonde_file *file, void *to, u64 offset, u64 size)
{
	const struct strbuf *contents = file->context;

	if (offset > contents->len || size > contents->len - offset)
		return false;
	memcpy(to, contents->data + offset, size);
	return true;
}

static bool load(struct loaded *one, u64 room)
{
	sonde_image_deinit(&one->image);
	one->image = (struct sonde_image){};
	return sonde_image_init(&one->image, &(struct sonde_file){ read_contents, &one->contents },
				room);
}

static int load_object(struct dl_phdr_info *info, size_t size __maybe_unused,
		       void *context __maybe_unused)
{
	struct loaded *one = &loaded[n_loaded];
	const char *path = *info->dlpi_name ? info->dlpi_name : "/proc/self/exe";

	one->bias = info->dlpi_addr;
	if (!file_read(path, &one->contents, SIZE_MAX))
		n_loaded += load(one, UINT64_MAX);
	return n_loaded == MAX_IMAGES;
}

static bool find(u64 address, struct sonde_mapping *mapping)
{
	for (struct loaded *one = loaded; one < loaded + n_loaded; one++)
		if (address - one->bias >= one->image.start &&
		    address - one->bias < one->image.end) {
			*mapping = (struct sonde_mapping){ &one->image, one->bias, 0 };
			return true;
		}
	return false;
}

static u64 displaced(u64 sp)
{
	return sp == trampoline_sp ? trampoline_return : 0;
}

static u32 unwind(u64 pc, u64 sp, u64 fp, u64 bx, struct sonde_frame frames[MAX_DEPTH])
{
	static const struct sonde_process process = { find, displaced };
	struct sonde_unwinder unwinder = {
		.registers = { { [UNWIND_PC] = pc, [UNWIND_SP] = sp, [UNWIND_FP] = fp, [3] = bx },
			       (1U << UNWIND_N_REGISTERS) - 1 },
	};
	u32 depth = 0;

	sonde_unwind_start(&unwinder, true);
	while (depth < MAX_DEPTH && sonde_unwind_next(&unwinder, &process, &frames[depth]))
		depth++;
	return depth;
}

static OWN_FRAME u32 unwind_here(struct sonde_frame frames[MAX_DEPTH])
{
	ucontext_t here;
	const greg_t *registers = here.uc_mcontext.gregs;
	u32 depth;

	getcontext(&here);
	depth = unwind(registers[REG_RIP], registers[REG_RSP], registers[REG_RBP],
		       registers[REG_RBX], frames);
	NO_TAIL_CALL();
	return depth;
}

static u32 n_exact;

/* The two differ in their innermost frames, so they are compared from the outside in. */
static OWN_FRAME void compare_stacks(void)
{
	struct sonde_frame frames[MAX_DEPTH];
	void *expected[MAX_DEPTH];
	u32 depth = unwind_here(frames), n_expected = backtrace(expected, MAX_DEPTH);

	assert_in_range(depth, 6, n_expected + 1);
	assert_ptr_equal(frames[2].address, __builtin_return_address(0));
	n_exact = 0;
	while (--depth > 1) {
		assert_ptr_equal(frames[depth].address, expected[--n_expected]);
		n_exact += frames[depth].kind == SONDE_FRAME_EXACT;
	}
}

static int compare_in_callback(const void *a, const void *b)
{
	compare_stacks();
	return *(const int *)a - *(const int *)b;
}

static void on_signal(int number __maybe_unused)
{
	compare_stacks();
	NO_TAIL_CALL();
}

static OWN_FRAME __attribute__((no_sanitize_address)) void realigned(size_t size)
{
	char aligned[64] __attribute__((aligned(64)));

	__asm__ volatile("" : : "r"(aligned), "r"(alloca(size)) : "memory");
	compare_stacks();
	NO_TAIL_CALL();
}

static void agrees_with_libgcc(void **state __maybe_unused)
{
	int pair[] = { 2, 1 };

	qsort(pair, 2, sizeof(*pair), compare_in_callback);
	realigned(100);
	assert_int_equal(n_exact, 0);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	raise(SIGUSR1);
	assert_int_equal(n_exact, 2);
}

static void finds_rules_without_sections(void **state __maybe_unused)
{
	Elf64_Ehdr *header = (Elf64_Ehdr *)loaded->contents.data;
	u32 n_functions = loaded->image.eh_frame.n_functions;
	u16 n_sections = header->e_shnum;

	assert_false(load(loaded, 100));
	header->e_shnum = 0;
	assert_true(load(loaded, UINT64_MAX));
	header->e_shnum = n_sections;
	assert_int_equal(loaded->image.eh_frame.n_functions, n_functions);
	realigned(1);
}

static void follows_frame_pointers_and_trampolines(void **state __maybe_unused)
{
	u64 stack[] = { (u64)&stack[2], 0x2000, 0, 0x3000 };
	struct sonde_frame frames[MAX_DEPTH];

	assert_int_equal(unwind(0x1000, (u64)stack, (u64)stack, 0, frames), 3);
	assert_int_equal(frames[1].address, 0x2000);
	assert_int_equal(frames[2].address, 0x3000);

	stack[2] = (u64)&stack[2];
	trampoline_sp = (u64)&stack[2];
	trampoline_return = 0x4000;
	assert_int_equal(unwind(0x1000, (u64)stack, (u64)stack, 0, frames), 3);
	assert_int_equal(frames[1].address, 0x4000);
	trampoline_sp = trampoline_return = 0;
}

static u64 any_code(const struct loaded *one)
{
	const struct sonde_eh_frame *rules = &one->image.eh_frame;

	if (!rules->n_functions)
		return 1;
	return one->bias + rules->base + (rules->index[random() % rules->n_functions] >> 32) +
	       random() % 64;
}

/* The sanitizers are the judges of what is touched. */
static void survives_damage(void **state __maybe_unused)
{
	Elf64_Ehdr header = *(Elf64_Ehdr *)loaded->contents.data;
	u64 stack[256], n_frames = 0;
	struct sonde_frame frames[MAX_DEPTH];

	for (int round = 0; round < ROUNDS; round++) {
		size_t at = (round % 2 ? header.e_shoff : 0) + random() % 1024;
		struct sonde_eh_frame *rules = &loaded->image.eh_frame;
		char kept = loaded->contents.data[at];

		loaded->contents.data[at] = (char)random();
		load(loaded, UINT64_MAX);
		loaded->contents.data[at] = kept;
		for (u32 i = 0; i < rules->size / 16; i++)
			rules->data[random() % rules->size] = (u8)random();
		for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
			stack[i] = random() % 4 ?
					   any_code(&loaded[random() % 2 * random() % n_loaded]) :
					   (u64)&stack[random() % ARRAY_SIZE(stack)];
		n_frames += unwind(any_code(loaded), (u64)stack, (u64)&stack[8], 0, frames);
	}
	assert_true(n_frames > 2ULL * ROUNDS);
}

static int load_all(void **state __maybe_unused)
{
	pthread_attr_t attributes;
	void *start;
	size_t size;

	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstack(&attributes, &start, &size);
	pthread_attr_destroy(&attributes);
	/* Only the top is sure to be mapped. */
	stack_start = (u64)__builtin_frame_address(0) - 16384;
	stack_size = (u64)start + size - stack_start;
	dl_iterate_phdr(load_object, NULL);
	return 0;
}

static int unload_all(void **state __maybe_unused)
{
	for (u32 i = 0; i < MAX_IMAGES; i++) {
		sonde_image_deinit(&loaded[i].image);
		strbuf_deinit(&loaded[i].contents);
	}
	return allocated != 0;
}

/* The locals that stand in for stacks must lie on the real one. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "detect_stack_use_after_return=0";
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_libgcc),
		cmocka_unit_test(finds_rules_without_sections),
		cmocka_unit_test(follows_frame_pointers_and_trampolines),
		cmocka_unit_test(survives_damage),
	};

	return cmocka_run_group_tests(tests, load_all, unload_all);
}
