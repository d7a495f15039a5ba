/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Questions to sources.def. Only a source's own provider and runtime files name it. All other code
 * asks for a trait, so that a new source is treated rightly by its row alone.
 */
#ifndef SONDE_ABI_SOURCE_H
#define SONDE_ABI_SOURCE_H

#include "capability.h"
#include "types.h"

enum sonde_source {
#define SOURCE(name, ...) SONDE_SOURCE_##name,
#include "sources.def"
#undef SOURCE
	SONDE_N_SOURCES,
};

_Static_assert(SONDE_N_SOURCES <= 32, "a set of sources must fit in a u32");

enum sonde_trait {
	/* When it fires. */
	SONDE_TRAIT_PASSIVE,   /* never, and it has no handler */
	SONDE_TRAIT_ALONE,     /* in the run's own thread, while no other site is live */
	SONDE_TRAIT_TIMED,     /* by the clock, so the task that it interrupts means nothing */
	SONDE_TRAIT_HOT,       /* so often that its handlers should share no cache line */
	SONDE_TRAIT_RETURNING, /* also at returns: it may have SONDE_SITE_RETURN */
	SONDE_TRAIT_SCOPED,    /* never in a process outside the scope */

	/* Where it is. */
	SONDE_TRAIT_AT_INSTRUCTION,  /* and the hit has that instruction's registers */
	SONDE_TRAIT_IN_KERNEL_CODE,  /* object names a module, or is empty for the kernel */
	SONDE_TRAIT_IN_PROGRAM_CODE, /* object is a file's path. More such sites may come later */
	SONDE_TRAIT_IN_PROCESS,	     /* it is about the target, unless the back end sees all */
	SONDE_TRAIT_IN_SYSCALL,	     /* in the kernel, yet with the registers of the process */

	/* What it stands for. */
	SONDE_TRAIT_AN_ADDRESS,	  /* of a file or a module, which is looked up when arming */
	SONDE_TRAIT_A_PERF_EVENT, /* which event.h describes; function is the event's name */
	SONDE_TRAIT_A_SAMPLE,	  /* taken by an interrupt; entry is a struct sonde_sample */

	/* What else a hit brings in its entry. */
	SONDE_TRAIT_GIVEN_ARGUMENTS, /* the param[0] numbers that __arg() reads */
	SONDE_TRAIT_GIVEN_TEXT,	     /* a struct sonde_site_text */
	SONDE_TRAIT_GIVEN_TASK,	     /* in the kernel, its task, which may not be the current one */

	SONDE_N_TRAITS,
};

/* A bit for each source that has the trait. */
static inline __attribute__((__always_inline__)) u32 sonde_sources_with(enum sonde_trait trait)
{
	u32 sources = 0;

#define IS(name) (trait == SONDE_TRAIT_##name)
#define SOURCE(name, need, type, return_type, traits) \
	sources |= (u32)(traits) << SONDE_SOURCE_##name;
#include "sources.def"
#undef SOURCE
#undef IS
	return sources;
}

/* The table folds away. What is left is one comparison, or one test of a bit. */
static inline __attribute__((__always_inline__)) bool sonde_source_has(u32 source,
								       enum sonde_trait trait)
{
	const u32 sources = sonde_sources_with(trait);

	if (!(sources & (sources + 1)))
		return source < (u32)__builtin_popcount(sources);
	if (!(sources & (sources - 1)))
		return source == (u32)__builtin_ctz(sources);
	return source < SONDE_N_SOURCES && sources >> source & 1;
}

/* As in site_is(site, HOT). It takes anything that has a source: also the translator's sites. */
#define source_is(source, trait) sonde_source_has(source, SONDE_TRAIT_##trait)
#define site_is(site, trait) sonde_source_has((site)->source, SONDE_TRAIT_##trait)

/* The capabilities that a back end must have for it. */
static inline u64 sonde_source_needs(enum sonde_source source)
{
	static const u32 needs[] = {
#define SOURCE(name, need, ...) SONDE_CAN_##need,
#include "sources.def"
#undef SOURCE
	};

	return needs[source];
}

#endif
