/* SPDX-License-Identifier: GPL-2.0 */
/* A host for core, in which tests write the handlers in C and fire the hits themselves. */
#ifndef SONDE_TESTSUITE_RIG_H
#define SONDE_TESTSUITE_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "runtime/core/base.h"
#include "runtime/core/core.h"

#define RIG_MAX 16 /* globals, handlers, sites or errors */

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RIG_TEST(name) cmocka_unit_test_setup(name, rig_reset)

struct rig_error {
	u32 error, place, site, global;
	char message[128];
};

extern struct rig {
	/* What a test may set. */
	struct sonde_script script;
	struct sonde_global globals[RIG_MAX];
	struct sonde_handler handlers[RIG_MAX];
	struct sonde_site sites[RIG_MAX];
	u32 n_sites, n_cpus, ring_size;
	void (*on_print)(const struct sonde_print_record *record);
	void (*on_clock)(void);
	u64 fake_ns;	  /* the time, unless this is 0 */
	u32 failed_alloc; /* the allocation to refuse, from 1 */
	u64 machine_size; /* the memory that the host can spare in all */
	u32 n_offline;	  /* the last CPUs */
	bool cannot_arm;

	/* What happened. */
	struct sonde_run *run;
	u64 allocated, clock_reads;
	u32 n_allocs, n_errors, n_warnings;
	bool started, ended;
	struct rig_error errors[RIG_MAX];
	u64 error_count, losses[SONDE_N_LOSSES];
} rig;

int rig_reset(void **state);

/* These return the number of what they add. A handler gets a site of its own, with that number. */
u32 rig_global(struct sonde_global global);
u32 rig_probe(enum sonde_source source, struct sonde_handler handler);

/*
 * A whole run. live, unless it is NULL, is called once the run has started, and then it is
 * stopped.
 */
void rig_run(void (*live)(void));
/* A whole run, whose only handler is run once, as a begin handler. */
void rig_run_begin(void (*handler)(struct sonde_ctx *c));

/* The steps of rig_run(). */
bool rig_create(void);
struct sonde_sites_message *rig_sites_message(void);
int rig_send(const void *message);
int rig_send_sites(void);
int rig_send_run(void (*live)(void));
void rig_send_stop(void);
void rig_destroy(void);

void rig_hit(u32 cpu, u32 site);
/* Does all the maintenance that is due, as CPU 0. */
void rig_maintain(void);
/* Reads once, checks the records and takes note of them. Returns their size. */
u32 rig_read(void);
/* Calls body in a thread for each CPU but 0, and meanwhile in this thread, until they are done. */
void rig_on_other_cpus(void (*body)(u32 cpu), void (*meanwhile)(void));

/* Where a global is for this handler. */
void *rig_address(struct sonde_ctx *c, u32 global);
struct sonde_map *rig_map(struct sonde_ctx *c, u32 global);
void rig_expect_error(struct sonde_ctx *c, enum sonde_error error, const char *message);

/* Each test gets the same numbers every time. */
u64 rig_random(void);

static inline u32 below(u32 n)
{
	return (rig_random() >> 32) * n >> 32;
}

/* Short numbers are as likely as long ones. */
static inline s64 any_number(void)
{
	return (s64)rig_random() >> below(64);
}

#endif
