// SPDX-License-Identifier: GPL-2.0
/* The tables of back ends and of sources, against each other and against the manual. */
#include "translator/backend.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

#include "lib/file.h"
#include "runtime/abi/source.h"

static void each_is_found_by_name_and_by_number(void **state __maybe_unused)
{
	each_backend(backend) {
		assert_ptr_equal(backend_find(backend->name), backend);
		assert_ptr_equal(backend_of(backend->runtime), backend);
	}
	assert_null(backend_find("auto"));
	assert_null(backend_of(99));
}

/* Otherwise a refusal would have no runtime to name. */
static void each_capability_has_a_backend(void **state __maybe_unused)
{
	for (int i = 0; i < SONDE_N_CAPABILITIES; i++)
		assert_non_null(first_backend_that_can(1ULL << i));
}

static void refusals_name_all_that_can(void **state __maybe_unused)
{
	struct arena arena __cleanup(arena_deinit) = {};

	assert_string_equal(backends_that_can(&arena, sonde_source_needs(SONDE_SOURCE_KPROBE)),
			    "kernel or bpf");
	assert_string_equal(backends_that_can(&arena, sonde_source_needs(SONDE_SOURCE_UPROBE)),
			    "kernel, user or bpf");
}

/* sonde_source_has() has three ways to answer, by the shape of the set. */
static void a_trait_holds_for_its_sources_alone(void **state __maybe_unused)
{
	for (enum sonde_trait trait = 0; trait < SONDE_N_TRAITS; trait++) {
		const u64 sources = sonde_sources_with(trait);

		assert_int_not_equal(sources, 0);
		for (u32 source = 0; source < 64; source++)
			assert_int_equal(sonde_source_has(source, trait), sources >> source & 1);
	}
}

static void write_table(struct strbuf *out)
{
	strbuf_addf(out, "\n| it can |");
	each_backend(backend)
		strbuf_addf(out, " %s |", backend->name);
	strbuf_addf(out, "\n|---|");
	each_backend(backend)
		strbuf_addf(out, "---|");
	for (int i = 0; i < SONDE_N_CAPABILITIES; i++) {
		strbuf_addf(out, "\n| %s |", capability_words(1ULL << i));
		each_backend(backend)
			strbuf_addf(out, " %s |", backend_can(backend, 1ULL << i) ? "yes" : "no");
	}
	strbuf_addf(out, "\n\n");
}

static void the_manual_has_the_table(void **state __maybe_unused)
{
	autofree char *path = xasprintf("%s/docs/runtimes.md", getenv("SOURCE") ?: ".");
	STRBUF(manual);
	STRBUF(table);

	assert_int_equal(file_read(path, &manual, 1 << 20), 0);
	write_table(&table);
	if (strstr(strbuf_str(&manual), strbuf_str(&table)))
		return;
	fputs(strbuf_str(&table), stderr);
	fail_msg("%s must have this table", path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_is_found_by_name_and_by_number),
		cmocka_unit_test(each_capability_has_a_backend),
		cmocka_unit_test(refusals_name_all_that_can),
		cmocka_unit_test(a_trait_holds_for_its_sources_alone),
		cmocka_unit_test(the_manual_has_the_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
