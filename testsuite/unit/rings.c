// SPDX-License-Identifier: GPL-2.0
/* Records: their contents, their order, and the count of those that are dropped. */
#include "core/rig.h"

#define LONGEST 700
#define PER_HIT 3

static char text[LONGEST + 1];
static s64 sent, received, last_received;
static u32 cpu_of_hit;

static const char *text_for(s64 number)
{
	return text + (u64)number * 7919 % LONGEST;
}

static void send_one(struct sonde_ctx *c)
{
	const union sonde_value values[] = { { .l = sent }, { .s = text_for(sent) } };

	sonde_print(c, 5, "ls", values);
	sent++;
}

/* The counter is under a lock, so time order is its order. */
static void send_some(struct sonde_ctx *c)
{
	sonde_lock(c);
	for (u32 i = 0; i < PER_HIT; i++)
		send_one(c);
}

static void send_report(struct sonde_ctx *c)
{
	for (u32 i = 0; i < 3000 * PER_HIT; i++)
		send_one(c);
}

static void receive(const struct sonde_print_record *record)
{
	const s64 *number = (const s64 *)(record + 1);
	const char *s = (const char *)(number + 1);
	const char *end = (const char *)record + record->header.size;

	assert_int_equal(record->format, 5);
	assert_true(*number > last_received);
	assert_string_equal(s, text_for(*number));
	assert_in_range(end - s - strlen(s), 1, 8);
	for (s += strlen(s); s < end; s++)
		assert_int_equal(*s, 0);
	if (received && *number / PER_HIT == last_received / PER_HIT)
		assert_int_equal(record->cpu, cpu_of_hit);
	cpu_of_hit = record->cpu;
	last_received = *number;
	received++;
}

static void write_script(u32 n_cpus)
{
	static const u32 locks[] = { 0 };

	for (u32 i = 0; i < LONGEST; i++)
		text[i] = (char)(1 + below(255));
	sent = received = 0;
	last_received = -1;
	rig.n_cpus = n_cpus;
	rig.ring_size = 1;
	rig.on_print = receive;
	rig_global((struct sonde_global){ 0 });
	rig_probe(SONDE_SOURCE_KPROBE,
		  (struct sonde_handler){ .run = send_some, .n_locks = 1, .locks = locks });
}

static void hit_often(u32 cpu)
{
	for (u32 i = 0; i < 15000; i++)
		rig_hit(cpu, 0);
}

static void read_once(void)
{
	rig_read();
}

static void race(void)
{
	rig_on_other_cpus(hit_often, read_once);
}

TEST(threads_come_in_order_and_add_up)
{
	write_script(4);
	rig_run(race);
	assert_int_equal(sent, 3 * 15000 * PER_HIT);
	assert_int_equal(received + rig.losses[SONDE_LOST_RECORDS], sent);
	assert_true(received > 1000);
}

static void take_turns(void)
{
	for (u32 i = 0; i < 20000; i++) {
		rig.fake_ns += 1 + below(3);
		rig_hit(below(rig.n_cpus), 0);
		if (!below(100))
			rig_read();
	}
}

TEST(nothing_is_lost_while_the_reader_keeps_up)
{
	write_script(7);
	rig.fake_ns = 1;
	rig_run(take_turns);
	assert_int_equal(received, 20000 * PER_HIT);
	assert_int_equal(rig.losses[SONDE_LOST_RECORDS], 0);
}

static void send_unlocked(struct sonde_ctx *c)
{
	for (u32 i = 0; i < PER_HIT; i++)
		send_one(c);
}

/* CPU 0 has read the clock, but not yet published. CPU 1 overtakes it, and the reader looks. */
static void overtake(void)
{
	rig.on_clock = NULL;
	rig.fake_ns += 10;
	rig_hit(1, 1);
	rig.fake_ns += 10;
	assert_int_equal(rig_read(), 0);
}

static void stall_while_stamping(void)
{
	rig.on_clock = overtake;
	rig_hit(0, 1);
	rig_read();
	assert_int_equal(received, 2 * PER_HIT);
}

TEST(a_later_batch_waits_for_an_earlier_one)
{
	write_script(2);
	rig_probe(SONDE_SOURCE_KPROBE, (struct sonde_handler){ .run = send_unlocked });
	rig.fake_ns = 1;
	rig_run(stall_while_stamping);
}

static void hit_once(void)
{
	rig_hit(1, 0);
}

TEST(long_reports_are_whole_and_come_first_and_last)
{
	write_script(2);
	rig_probe(SONDE_SOURCE_BEGIN, (struct sonde_handler){ .run = send_report });
	rig_probe(SONDE_SOURCE_END, (struct sonde_handler){ .run = send_report });
	rig_run(hit_once);
	assert_int_equal(received, 6001 * PER_HIT);
}

static void send_and_fail(struct sonde_ctx *c)
{
	send_report(c);
	sonde_p_error(c, text);
}

static void flood_with_errors(void)
{
	for (u32 i = 0; i < 10; i++)
		rig_hit(0, 1);
}

TEST(errors_get_through_a_full_ring)
{
	write_script(1);
	rig_probe(SONDE_SOURCE_KPROBE, (struct sonde_handler){ .run = send_and_fail });
	rig.script.limits[SONDE_MAXERRORS] = 5;
	rig_run(flood_with_errors);
	assert_int_equal(rig.n_errors, 6);
	assert_int_equal(rig.error_count, 6);
	assert_true(rig.losses[SONDE_LOST_RECORDS] > 0);
	assert_int_equal(received + rig.losses[SONDE_LOST_RECORDS], sent);
}

static void report_in_timer(void)
{
	rig_hit(0, 1);
}

static void send_rows(struct sonde_ctx *c)
{
	for (u32 i = 0; i < 4000; i++)
		send_one(c);
}

TEST(a_default_ring_holds_thousands_of_long_rows)
{
	write_script(2);
	rig.ring_size = 0;
	rig_probe(SONDE_SOURCE_KPROBE, (struct sonde_handler){ .run = send_rows });
	rig_run(report_in_timer);
	assert_int_equal(received, 4000);
}

static u64 expected[16];

static void receive_expected(const struct sonde_print_record *record)
{
	assert_memory_equal(record + 1, expected, record->header.size - sizeof(*record));
	received += record->header.size - sizeof(*record);
}

static void send_memory_and_histogram(struct sonde_ctx *c)
{
	static const struct sonde_part hist = { .kind = SONDE_PART_HIST_LINEAR, .n_words = 6 };
	static const u64 stat[] = { 3, 4, 5, 6, 0, 0, 1, 0, 2, 0 };
	const union sonde_value keys[] = { { .l = 2 }, { .s = "AB" }, { .l = 0 }, { .l = 0 } };
	const union sonde_value unreadable[] = { { .l = 1 }, { .l = 16 } };
	const u64 words[] = { 2, 'A' | 'B' << 8, 0, 3, 4, 5, 6, 2 | 3ULL << 32, 1, 0, 2 };

	memcpy(expected, words, sizeof(words));
	sonde_print(c, 0, "k", unreadable);
	rig_expect_error(c, SONDE_ERROR_FAULT, NULL);
	sonde_print_stat(c, 0, "uk", keys, (const void *)stat, NULL, &hist);
}

TEST(memory_and_histograms_are_packed)
{
	received = 0;
	rig.on_print = receive_expected;
	rig_run_begin(send_memory_and_histogram);
	assert_int_equal(received, 11 * 8);
}

static void count_bytes(const struct sonde_print_record *record)
{
	received += record->header.size;
}

static void send_huge(struct sonde_ctx *c)
{
	static char huge[SONDE_MAX_RECORD / 2 - 8];
	const union sonde_value values[] = { { .s = huge }, { .s = huge }, { .l = 0 } };

	memset(huge, 'x', sizeof(huge) - 1);
	for (u32 i = 0; i < 20; i++)
		sonde_print(c, 0, "ss", values);
	sonde_print(c, 0, "ssl", values);
}

TEST(the_largest_record_passes_and_a_larger_is_an_error)
{
	received = 0;
	rig.on_print = count_bytes;
	rig.script.limits[SONDE_MAXSTRINGLEN] = 65536;
	rig_run_begin(send_huge);
	assert_int_equal(received, 20 * SONDE_MAX_RECORD);
	assert_int_equal(rig.n_errors, 1);
}

static void abandon_and_report(struct sonde_ctx *c)
{
	sonde_run_abandon(rig.run);
	send_report(c);
}

TEST(an_abandoned_run_waits_for_no_reader)
{
	write_script(1);
	rig_run_begin(abandon_and_report);
	assert_false(rig.started);
	assert_true(received < sent);
	assert_int_equal(received + rig.losses[SONDE_LOST_RECORDS], sent);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(threads_come_in_order_and_add_up),
		RIG_TEST(nothing_is_lost_while_the_reader_keeps_up),
		RIG_TEST(a_later_batch_waits_for_an_earlier_one),
		RIG_TEST(long_reports_are_whole_and_come_first_and_last),
		RIG_TEST(errors_get_through_a_full_ring),
		RIG_TEST(a_default_ring_holds_thousands_of_long_rows),
		RIG_TEST(memory_and_histograms_are_packed),
		RIG_TEST(the_largest_record_passes_and_a_larger_is_an_error),
		RIG_TEST(an_abandoned_run_waits_for_no_reader),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
