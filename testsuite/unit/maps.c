// SPDX-License-Identifier: GPL-2.0
/* Maps against an array that is searched from end to end. */
#include "core/rig.h"

#include "runtime/core/globals/table.h"

#define KEYS 3
#define CAPACITY 600
#define LONGEST 300

struct row {
	union sonde_value slots[KEYS + 1];
};

static struct row rows[CAPACITY];
static u32 n_rows;
static const struct sonde_global *const global = &rig.globals[0];

/* Strings of all lengths, among them the empty one, and bytes that are negative as a char. */
static const char *any_string(u32 variety)
{
	static char text[LONGEST + 1];

	for (u32 i = strlen(text); i < LONGEST; i++)
		text[i] = "ab\xe9"[i * i / 7 % 3];
	return text + LONGEST - below(variety) * (LONGEST / variety);
}

static bool is_string(u32 slot)
{
	return slot < global->n_keys ? global->string_keys >> slot & 1 :
				       global->type == SONDE_STRING;
}

static struct row any_row(void)
{
	u32 variety = global->n_keys == 1 ? LONGEST : global->n_keys == 2 ? 40 : 12;
	struct row row = { 0 };

	for (u32 i = 0; i <= global->n_keys; i++) {
		if (is_string(i))
			row.slots[i].s = any_string(variety);
		else
			row.slots[i].l = (s64)((u64)below(variety) << (below(4) ? 0 : 56)) ^ -4;
	}
	return row;
}

static int compare(u32 slot, union sonde_value a, union sonde_value b)
{
	return is_string(slot) ? strcmp(a.s, b.s) : (a.l > b.l) - (a.l < b.l);
}

static bool agrees(const union sonde_value *a, const union sonde_value *b, u32 given)
{
	for (u32 i = 0; i <= global->n_keys; i++)
		if (given >> i & 1 && compare(i, a[i], b[i]))
			return false;
	return true;
}

static u32 all_keys(void)
{
	return (1U << global->n_keys) - 1;
}

static struct row *find_row(const struct row *wanted, u32 given)
{
	for (u32 i = 0; i < n_rows; i++)
		if (agrees(rows[i].slots, wanted->slots, given))
			return &rows[i];
	return NULL;
}

static void remove_row(struct row *row)
{
	memmove(row, row + 1, (char *)&rows[--n_rows] - (char *)row);
}

static bool use_long_form(void)
{
	return global->n_keys == 1 && !global->string_keys && below(2);
}

static void check_store(struct sonde_ctx *c, struct sonde_map *map, const struct row *row)
{
	struct row *old = find_row(row, all_keys());
	struct sonde_element *element = use_long_form() ?
						sonde_map_get_long(c, map, row->slots[0].l) :
						sonde_map_get(c, map, row->slots);
	u32 value = global->n_keys;

	if (!old && n_rows == global->capacity && !global->wraps) {
		assert_null(element);
		rig_expect_error(c, SONDE_ERROR_ARRAY_FULL, "Array overflow, check MAXMAPENTRIES");
		return;
	}
	assert_non_null(element);
	if (!old) {
		assert_true(is_string(value) ? !*element->slots[value].s :
					       !element->slots[value].l);
		if (n_rows == global->capacity)
			remove_row(rows);
		old = &rows[n_rows++];
	}
	*old = *row;
	if (is_string(value))
		sonde_map_set_string(c, map, element, row->slots[value].s);
	else
		element->slots[value] = row->slots[value];
}

static void check_find(struct sonde_map *map, const struct row *row)
{
	struct row *found = find_row(row, all_keys());
	struct sonde_element *element = use_long_form() ?
						sonde_map_find_long(map, row->slots[0].l) :
						sonde_map_find(map, row->slots);

	assert_int_equal(!element, !found);
	if (element && found)
		assert_true(agrees(element->slots, found->slots, ~0U));
}

static void check_slice(struct sonde_ctx *c, struct sonde_map *map, const struct row *row)
{
	u32 given = 1 + below(all_keys());

	assert_int_equal(sonde_map_has_slice(c, map, row->slots, given), !!find_row(row, given));
	if (below(8))
		return;
	sonde_map_delete_slice(c, map, row->slots, given);
	while (find_row(row, given))
		remove_row(find_row(row, given));
}

static void check_sort(struct sonde_ctx *c, struct sonde_map *map)
{
	struct sonde_order order = { .slot = below(global->n_keys + 1), .descending = below(2) };
	int sign = order.descending ? -1 : 1;

	sonde_map_sort(c, map, &order);
	for (u32 i = 1; i < n_rows; i++) {
		struct row row = rows[i];
		u32 j = i, slot = order.slot;

		for (; j && sign * compare(slot, rows[j - 1].slots[slot], row.slots[slot]) > 0; j--)
			rows[j] = rows[j - 1];
		rows[j] = row;
	}
}

static void check_order(const struct sonde_map *map)
{
	const struct sonde_element *element = sonde_map_first(map), *prev = NULL;

	for (u32 i = 0; i < n_rows; i++, prev = element, element = element->next) {
		assert_non_null(element);
		assert_ptr_equal(element->prev, prev);
		assert_true(agrees(element->slots, rows[i].slots, ~0U));
	}
	assert_null(element);
}

static void random_operations(struct sonde_ctx *c)
{
	struct sonde_map *map = rig_map(c, 0);

	n_rows = 0;
	for (u32 i = 1; i <= 3000; i++) {
		struct row row = any_row();
		u32 choice = below(100);

		if (choice < 65) {
			check_store(c, map, &row);
		} else if (choice < 85) {
			check_find(map, &row);
		} else if (choice < 95) {
			sonde_map_delete(c, map, row.slots);
			if (find_row(&row, all_keys()))
				remove_row(find_row(&row, all_keys()));
		} else {
			check_slice(c, map, &row);
		}
		if (i % 500 == 0)
			check_sort(c, map);
		if (i % 100 == 0)
			check_order(map);
		if (i == 2500) {
			sonde_map_clear(c, map);
			n_rows = 0;
		}
	}
}

TEST(behave_like_a_list)
{
	rig_probe(SONDE_SOURCE_BEGIN, (struct sonde_handler){ .run = random_operations });
	rig_global((struct sonde_global){ .n_keys = 1 });
	for (u32 n_keys = 1; n_keys <= KEYS; n_keys++) {
		for (u32 strings = 0; strings < 2U << n_keys; strings++) {
			rig.globals[0] = (struct sonde_global){
				.type = strings & 1 ? SONDE_STRING : SONDE_LONG,
				.n_keys = n_keys,
				.string_keys = strings >> 1,
				.wraps = below(2),
				.capacity = below(2) ? CAPACITY : 1 + below(CAPACITY / 2),
			};
			rig_run(NULL);
			assert_int_equal(rig.n_errors, 0);
		}
	}
}

static struct sonde_element *store(struct sonde_ctx *c, const char *key, const char *value)
{
	struct sonde_element *element =
		sonde_map_get(c, rig_map(c, 0), &(union sonde_value){ .s = key });

	if (element)
		sonde_map_set_string(c, rig_map(c, 0), element, value);
	return element;
}

static void add_string_map(u32 capacity, bool wraps)
{
	rig_global((struct sonde_global){ .type = SONDE_STRING,
					  .n_keys = 1,
					  .string_keys = 1,
					  .capacity = capacity,
					  .sized = true,
					  .wraps = wraps });
}

static void use_own_strings(struct sonde_ctx *c)
{
	struct sonde_element *element = store(c, "key", "value");

	element = store(c, element->slots[1].s, element->slots[0].s);
	assert_string_equal(element->slots[0].s, "value");
	assert_string_equal(element->slots[1].s, "key");
	store(c, "value", element->slots[1].s + 1);
	assert_string_equal(element->slots[1].s, "ey");
	sonde_map_delete_slice(c, rig_map(c, 0), element->slots, 1);
	assert_null(sonde_map_first(rig_map(c, 0)));
}

TEST(take_strings_from_the_element_that_goes)
{
	add_string_map(1, true);
	rig_run_begin(use_own_strings);
	assert_int_equal(rig.n_errors, 0);
}

static void fill_with_each_length(struct sonde_ctx *c)
{
	char key[1024];

	for (int len = 3; len < 1024; len += 13) {
		sonde_map_clear(c, rig_map(c, 0));
		for (int i = 0; i < 300; i++) {
			assert_int_equal(snprintf(key, sizeof(key), "%*d", len, i), len);
			store(c, key, key);
			assert_int_equal(c->error, SONDE_OK);
		}
	}
	store(c, "one more", "");
}

TEST(have_memory_for_their_whole_capacity)
{
	add_string_map(300, false);
	rig_run_begin(fill_with_each_length);
	assert_int_equal(rig.n_errors, 1);
	assert_int_equal(rig.errors[0].error, SONDE_ERROR_ARRAY_FULL);
	assert_string_equal(rig.errors[0].message, "Array overflow, check size limit (300)");
}

static u32 fill_until_failure(struct sonde_ctx *c)
{
	char key[64];
	u32 count = 0;

	do {
		snprintf(key, sizeof(key), "%20u", count++);
		store(c, key, key);
	} while (!c->error);
	rig_expect_error(c, SONDE_ERROR_MEMORY, NULL);
	return count;
}

static void exhaust_and_reuse(struct sonde_ctx *c)
{
	u32 first = fill_until_failure(c);

	/* An element of 48 bytes, two strings of 32, and a bucket. */
	assert_in_range(first, 1024 * 1024 / 125, 1024 * 1024 / 112);
	for (int round = 0; round < 10; round++) {
		sonde_map_clear(c, rig_map(c, 0));
		assert_int_equal(fill_until_failure(c), first);
	}
}

TEST(run_out_of_memory_and_get_it_back)
{
	rig.script.limits[SONDE_STP_MAXMEMORY] = 1024;
	add_string_map(1 << 24, false);
	rig_run_begin(exhaust_and_reuse);
	assert_int_equal(rig.n_errors, 0);
}

static void check_chains(struct sonde_ctx *c)
{
	struct sonde_map *map = rig_map(c, 0);

	for (u32 shift = 0; shift <= 48; shift += 3) {
		u64 steps = 0;

		for (s64 i = 0; i < 20000; i++)
			sonde_map_get_long(c, map, i << shift);
		for (struct sonde_element *element = map->first; element; element = element->next)
			for (struct sonde_element *e = element; e; e = e->chain)
				steps++;
		assert_in_range(steps, 20000, 3 * 20000);
		sonde_map_clear(c, map);
	}
}

TEST(keep_their_chains_short)
{
	rig_global((struct sonde_global){ .n_keys = 1, .capacity = 65536 });
	rig_probe(SONDE_SOURCE_BEGIN, (struct sonde_handler){ .run = check_chains });
	for (int seed = 0; seed < 3; seed++)
		rig_run(NULL);
	assert_int_equal(rig.n_errors, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(behave_like_a_list),
		RIG_TEST(take_strings_from_the_element_that_goes),
		RIG_TEST(have_memory_for_their_whole_capacity),
		RIG_TEST(run_out_of_memory_and_get_it_back),
		RIG_TEST(keep_their_chains_short),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
