// SPDX-License-Identifier: GPL-2.0
#include "runtime/user/common/encoding.h"

#include <linux/perf_event.h>
#include <stdio.h>

#include "lib/strbuf.h"
#include "machine/linux/pmu.h"

/* AMD's instruction-based sampling. */
#define OPERATIONS_PMU "ibs_op"

struct request {
	struct arena arena;
	struct event_name name;
	struct sonde_pmu_event numbers; /* as the script was compiled */
	bool data;
	struct pmus cores;
	struct sonde_encoding *encoding;
};

static bool has_generic_type(const struct request *r)
{
	return r->numbers.type == PERF_TYPE_HARDWARE || r->numbers.type == PERF_TYPE_HW_CACHE;
}

static bool is_generic(const struct request *r)
{
	return has_generic_type(r) && !(r->numbers.config >> PERF_PMU_TYPE_SHIFT);
}

static bool has_numbers(const struct request *r)
{
	return r->numbers.type != (u32)SONDE_EVENT_UNKNOWN;
}

static void add(struct request *r, struct sonde_pmu_event event)
{
	r->encoding->on[r->encoding->n_pmus++] = event;
}

static int add_terms(struct request *r, const struct pmu *pmu, const char *terms,
		     struct failure *why)
{
	uint64_t configs[PMU_CONFIGS] = {};

	if (pmu_encode(pmu, terms, configs, why))
		return -1;
	add(r, (struct sonde_pmu_event){ .type = pmu->type,
					 .config = configs[0],
					 .config1 = configs[1],
					 .config2 = configs[2] });
	return 0;
}

/* Without a PMU's type in its config, a generic event goes to the first kind of core alone. */
static int add_for_core(struct request *r, const struct pmu *pmu, struct failure *why)
{
	struct sonde_pmu_event event = r->numbers;

	if (!has_numbers(r))
		return add_terms(r, pmu, r->name.event, why);
	if (is_generic(r) && r->cores.n > 1)
		event.config |= (u64)pmu->type << PERF_PMU_TYPE_SHIFT;
	else if (!is_generic(r) && r->cores.n > 1 && event.type != pmu->type)
		return fail(why, "libpfm4 numbers it for another kind of core than %s", pmu->name);
	add(r, event);
	return 0;
}

static int encode_for_named_core(struct request *r, struct failure *why)
{
	STRBUF(names);

	vec_each_ref(pmu, &r->cores) {
		if (streq(pmu->name, r->name.pmu)) {
			r->encoding->flags |= r->cores.n > 1 ? SONDE_ENCODING_CONFINED : 0;
			return add_for_core(r, pmu, why);
		}
		strbuf_addf(&names, "%s%s", names.len ? " or " : "", pmu->name);
	}
	failure_set(why, "no core of this machine has a PMU named %s", r->name.pmu);
	return names.len ? remedy(why, "use %s", names.data) : -1;
}

/* It counts operations rather than cycles if it can, so that a period is one of loads too. */
static bool encode_for_operations(struct request *r)
{
	struct failure ignored;
	struct pmu pmu;

	if (!r->data || !pmu_find(OPERATIONS_PMU, &pmu))
		return false;
	r->encoding->flags =
		streq(r->name.event, "mem-stores") ? SONDE_ENCODING_STORES : SONDE_ENCODING_LOADS;
	if (!add_terms(r, &pmu, "cnt_ctl,swfilt", &ignored))
		return true;
	r->encoding->flags |= SONDE_ENCODING_BOTH_MODES;
	if (add_terms(r, &pmu, "cnt_ctl", &ignored))
		add(r, (struct sonde_pmu_event){ .type = pmu.type });
	return true;
}

static bool may_have(const struct request *r, const struct pmu *pmu)
{
	if (has_numbers(r))
		return is_generic(r) || r->numbers.type == pmu->type;
	/* What sysfs has under these names counts nothing unless it is sampled precisely. */
	if (!r->data && (streq(r->name.event, "mem-loads") || streq(r->name.event, "mem-stores")))
		return false;
	return pmu_has_event(pmu, r->name.event);
}

static int advise_naming_a_core(struct request *r, struct failure *why)
{
	const char *event = r->name.event;
	STRBUF(names);

	if (has_numbers(r) && !is_generic(r)) {
		event = arena_printf(&r->arena, "config=%#llx", r->numbers.config);
		if (r->numbers.config1)
			event = arena_printf(&r->arena, "%s,config1=%#llx", event,
					     r->numbers.config1);
	}
	vec_each_ref(pmu, &r->cores)
		if (may_have(r, pmu))
			strbuf_addf(&names, "%s%s/%s/", names.len ? " or " : "", pmu->name, event);
	failure_set(why, "it would cover only some of this machine's kinds of core");
	return remedy(why, "to keep to one kind, name it %s", strbuf_str(&names));
}

static int encode_for_all_cores(struct request *r, struct failure *why)
{
	u32 count = 0;

	/* What libpfm4 has for loads and stores is for one kind of core. */
	if (r->data && r->cores.n > 1)
		r->numbers.type = SONDE_EVENT_UNKNOWN;
	vec_each_ref(pmu, &r->cores)
		count += may_have(r, pmu);
	if (!count) {
		/* Then its config has the type of one PMU. */
		if (has_generic_type(r) && r->cores.n > 1)
			r->encoding->flags = SONDE_ENCODING_CONFINED;
		if (has_numbers(r))
			add(r, r->numbers);
		return 0;
	}
	if (count < r->cores.n || count > SONDE_MAX_PMUS)
		return advise_naming_a_core(r, why);
	vec_each_ref(pmu, &r->cores)
		if (add_for_core(r, pmu, why))
			return -1;
	/* Only opening it shows whether each kind has it. */
	if (count > 1)
		advise_naming_a_core(r, why);
	return 0;
}

static int encode(struct request *r, struct failure *why)
{
	if (r->name.pmu)
		return encode_for_named_core(r, why);
	return encode_for_operations(r) ? 0 : encode_for_all_cores(r, why);
}

void encoding_find(const struct sonde_site *site, const char *name, struct sonde_encoding *encoding)
{
	struct request r = {
		.numbers = { .type = site->param[SONDE_EVENT_TYPE],
			     .config = site->param[SONDE_EVENT_CONFIG],
			     .config1 = site->offset },
		.data = site->flags & SONDE_EVENT_DATA,
		.encoding = encoding,
	};
	struct failure why = {};

	*encoding = (struct sonde_encoding){};
	r.name = event_name_split(&r.arena, name);
	pmus_of_cores(&r.arena, &r.cores);
	if (encode(&r, &why))
		*encoding = (struct sonde_encoding){ .flags = SONDE_ENCODING_REFUSED };
	snprintf(encoding->refusal, sizeof(encoding->refusal), "%.120s%s%.180s", why.cause,
		 *why.remedy ? "; " : "", why.remedy);
	arena_deinit(&r.arena);
}
