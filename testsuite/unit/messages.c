// SPDX-License-Identifier: GPL-2.0
/* Control messages: well formed, malformed and out of order. */
#include "core/rig.h"

#include <errno.h>

enum {
	NUMBER,
	STRING,
	ARRAY
};

static s64 number;
static char string[16];
static u32 handled;

static void note_globals(struct sonde_ctx *c)
{
	char point[sizeof(string)];

	sonde_lock(c);
	number = *(s64 *)rig_address(c, NUMBER);
	memcpy(string, rig_address(c, STRING), sizeof(string));
	sonde_p_pp(c, point);
	sonde_p_pn(c, point);
	sonde_p_ppfunc(c, point);
	assert_int_equal(sonde_p_target(c), 42);
	handled++;
}

static void write_script(void)
{
	rig.n_cpus = 2;
	rig.script.limits[SONDE_MAXSTRINGLEN] = sizeof(string);
	rig_global((struct sonde_global){ .sharded = true, .initial.l = 3 });
	rig_global((struct sonde_global){ .type = SONDE_STRING, .initial.s = "first" });
	rig_global((struct sonde_global){ .sharded = true, .n_keys = 1, .capacity = 10 });
	rig_probe(SONDE_SOURCE_BEGIN, (struct sonde_handler){ .run = note_globals });
	rig_probe(SONDE_SOURCE_KPROBE, (struct sonde_handler){ .run = note_globals });
	handled = 0;
}

/* The string is sent as it is: size bytes, with or without a NUL. */
static int send_global(u32 global, const char *value, u32 size)
{
	struct sonde_global_message *message = malloc(sizeof(*message) + size);
	int result;

	*message = (struct sonde_global_message){
		.header = { .size = sizeof(*message) + size, .type = SONDE_MESSAGE_GLOBAL },
		.global = global,
		.number = -5,
	};
	memcpy(message->string, value, size);
	result = rig_send(message);
	free(message);
	return result;
}

TEST(globals_start_with_their_values)
{
	write_script();
	rig_run(NULL);
	assert_int_equal(number, 3);
	assert_string_equal(string, "first");

	rig_create();
	assert_int_equal(rig_send_sites(), 0);
	assert_int_equal(send_global(NUMBER, "", 0), 0);
	assert_int_equal(send_global(STRING, "longer than is allowed.", 24), 0);
	assert_int_equal(send_global(STRING, "unended!", 8), -EINVAL);
	assert_int_equal(send_global(STRING, "", 0), -EINVAL);
	assert_int_equal(send_global(ARRAY, "", 0), -EINVAL);
	assert_int_equal(send_global(ARRAY + 1, "", 0), -EINVAL);
	assert_int_equal(rig_send_run(NULL), 0);
	assert_int_equal(number, -5);
	assert_string_equal(string, "longer than is ");
	assert_int_equal(rig.losses[SONDE_LOST_STRINGS], 1);
	rig_destroy();
}

static void expect_all_refused(void)
{
	assert_int_equal(rig_send_sites(), -EINVAL);
	assert_int_equal(send_global(NUMBER, "", 0), -EINVAL);
	assert_int_equal(rig_send_run(NULL), -EINVAL);
}

TEST(come_only_in_order)
{
	write_script();
	rig_create();
	assert_int_equal(send_global(NUMBER, "", 0), -EINVAL);
	assert_int_equal(rig_send_run(NULL), -EINVAL);
	assert_int_equal(rig_send_sites(), 0);
	assert_int_equal(rig_send_sites(), -EINVAL);
	assert_int_equal(rig_send_run(expect_all_refused), 0);
	expect_all_refused();
	rig_send_stop();
	assert_int_equal(handled, 1);
	rig_destroy();
}

TEST(an_early_stop_keeps_the_run_from_going_live)
{
	write_script();
	rig_create();
	rig_send_stop();
	assert_int_equal(rig_send_sites(), 0);
	rig_hit(0, 1);
	assert_int_equal(rig_send_run(NULL), 0);
	rig_hit(0, 1);
	assert_int_equal(handled, 1);
	assert_true(rig.ended && !rig.started);
	rig_destroy();
}

TEST(bad_sites_are_refused)
{
	const struct sonde_site bad[] = {
		{ .source = SONDE_N_SOURCES, .entry_handler = SONDE_NO_HANDLER },
		{ .handler = 2, .entry_handler = SONDE_NO_HANDLER },
		{ .source = SONDE_SOURCE_KPROBE, .flags = SONDE_SITE_RETURN, .entry_handler = 2 },
		{ .source = SONDE_SOURCE_KPROBE },
		{ .source = SONDE_SOURCE_BEGIN, .flags = SONDE_SITE_RETURN },
		{ .source = SONDE_SOURCE_TIMER, .entry_handler = SONDE_NO_HANDLER },
		{ .build_id = 8, .entry_handler = SONDE_NO_HANDLER },
		/* It would read @entry values that it has not got. */
		{ .handler = 1, .entry_handler = SONDE_NO_HANDLER },
	};

	write_script();
	rig.handlers[1].entry_size = 24;
	rig_create();
	for (u32 i = 0; i < ARRAY_SIZE(bad); i++) {
		rig.sites[1] = bad[i];
		assert_int_equal(rig_send_sites(), -EINVAL);
	}
	rig.sites[1] = (struct sonde_site){ .source = SONDE_SOURCE_KPROBE,
					    .flags = SONDE_SITE_RETURN,
					    .handler = 1 };
	assert_int_equal(rig_send_sites(), 0);
	assert_int_equal(sonde_run_entry_size(rig.run, &rig.sites[1]), 24);
	rig_destroy();
}

static void hit_every_site(void)
{
	u32 count;

	sonde_run_sites(rig.run, &count);
	while (count--)
		rig_hit(0, count);
}

/* The message has exactly its size on the heap, so that ASan sees a read beyond it. */
static int send_damaged_sites(void)
{
	struct sonde_sites_message *whole = rig_sites_message();
	u32 size = below(4) ? whole->header.size : below(whole->header.size);
	u32 *words = (u32 *)whole, n_words = whole->header.size / 4;
	void *message = malloc(size + !size);
	int result;

	whole->header.size = size;
	for (u32 i = below(3); i; i--)
		words[below(n_words)] = below(2) ? below(10) : (u32)any_number();
	result = sonde_run_control(rig.run, memcpy(message, whole, size), size);
	free(message);
	free(whole);
	return result;
}

TEST(damage_is_refused_or_harmless)
{
	u32 refused = 0;

	write_script();
	rig.n_cpus = 1;
	rig.ring_size = 1;
	rig.sites[0].source = SONDE_SOURCE_KPROBE;
	for (u32 i = 0; i < 500; i++) {
		rig_create();
		while (send_damaged_sites())
			refused++;
		assert_int_equal(rig_send_run(hit_every_site), 0);
		rig_destroy();
	}
	assert_true(refused > 200);
}

TEST(any_allocation_may_fail)
{
	write_script();
	for (rig.failed_alloc = 1; !handled; rig.failed_alloc++) {
		int error;

		if (!rig_create()) {
			assert_int_equal(rig.allocated, 0);
			continue;
		}
		error = rig_send_sites();
		if (error) {
			assert_int_equal(error, -ENOMEM);
		} else {
			assert_int_equal(rig_send_run(NULL), 0);
			assert_true(rig.ended);
			assert_int_equal(rig.n_errors, !handled);
		}
		rig_destroy();
	}
	assert_true(rig.failed_alloc > 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(globals_start_with_their_values),
		RIG_TEST(come_only_in_order),
		RIG_TEST(an_early_stop_keeps_the_run_from_going_live),
		RIG_TEST(bad_sites_are_refused),
		RIG_TEST(damage_is_refused_or_harmless),
		RIG_TEST(any_allocation_may_fail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
