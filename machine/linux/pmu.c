// SPDX-License-Identifier: GPL-2.0
#include "machine/linux/pmu.h"

#include <ctype.h>
#include <errno.h>

#include "lib/file.h"

#define LARGEST_FILE 4096

static const char *const config_names[PMU_CONFIGS] = { "config", "config1", "config2" };

/* A dot starts the name of a file about an event, such as its unit. */
static bool is_plain_name(const char *name)
{
	return *name && !strpbrk(name, "/.");
}

/* Gives the first line. The folder is empty, or ends in a slash. */
static bool read_entry(const struct pmu *pmu, const char *folder, const char *name,
		       struct strbuf *text)
{
	autofree char *path = xasprintf(PMU_FOLDER "/%s/%s%s", pmu->name, folder, name);

	if (!is_plain_name(name) || file_read(path, text, LARGEST_FILE) || !text->len)
		return false;
	strbuf_set_len(text, strcspn(text->data, "\n"));
	return true;
}

bool pmu_find(const char *name, struct pmu *pmu)
{
	STRBUF(type);

	pmu->name = name;
	if (!read_entry(pmu, "", "type", &type))
		return false;
	pmu->type = strtoul(type.data, NULL, 10);
	return true;
}

static int compare_types(const void *a, const void *b)
{
	return COMPARE(((const struct pmu *)a)->type, ((const struct pmu *)b)->type);
}

/* The PMUs of other devices have a "cpumask" instead, or nothing. */
void pmus_of_cores(struct arena *arena, struct pmus *pmus)
{
	struct strings names = {};
	struct pmu pmu;

	folder_list(arena, PMU_FOLDER, &names);
	vec_each(name, &names) {
		const char *cpus = arena_printf(arena, PMU_FOLDER "/%s/cpus", name);

		if ((streq(name, "cpu") || file_exists(cpus)) && pmu_find(name, &pmu))
			vec_push(arena, pmus, pmu);
	}
	vec_sort(pmus, compare_types);
}

/* Takes the next range from a list such as "0-7,32". */
static bool take_range(char **list, unsigned long *first, unsigned long *last)
{
	if (!isdigit((unsigned char)**list))
		return false;
	*first = *last = strtoul(*list, list, 10);
	if (**list == '-')
		*last = strtoul(*list + 1, list, 10);
	*list += **list == ',';
	return true;
}

bool pmu_cpus(const struct pmu *pmu, cpu_set_t *cpus)
{
	unsigned long cpu, last;
	STRBUF(list);

	if (!read_entry(pmu, "", "cpus", &list))
		return false;
	CPU_ZERO(cpus);
	for (char *rest = list.data; take_range(&rest, &cpu, &last);)
		for (; cpu <= last && cpu < CPU_SETSIZE; cpu++)
			CPU_SET(cpu, cpus);
	return true;
}

void pmu_list_events(struct arena *arena, const struct pmu *pmu, struct strings *names)
{
	struct strings files = {};

	folder_list(arena, arena_printf(arena, PMU_FOLDER "/%s/events", pmu->name), &files);
	vec_each(file, &files)
		if (is_plain_name(file))
			vec_push(arena, names, file);
}

bool pmu_has_event(const struct pmu *pmu, const char *name)
{
	STRBUF(terms);

	return read_entry(pmu, "events/", name, &terms);
}

static uint64_t *find_config(uint64_t configs[PMU_CONFIGS], const char *name)
{
	for (int i = 0; i < PMU_CONFIGS; i++)
		if (streq(name, config_names[i]))
			return &configs[i];
	return NULL;
}

/* Spreads a value over some ranges of bits, from its lowest. Returns what did not fit. */
static uint64_t deposit(uint64_t *config, char *ranges, uint64_t value)
{
	unsigned long bit, last;

	while (take_range(&ranges, &bit, &last))
		for (; bit <= last && bit < 64; bit++, value >>= 1)
			*config = (*config & ~(1ULL << bit)) | (value & 1) << bit;
	return value;
}

/* A field's format reads like "config:0-7,32-35". */
static int set_field(const struct pmu *pmu, const char *field, uint64_t value,
		     uint64_t configs[PMU_CONFIGS], struct failure *why)
{
	uint64_t *config = find_config(configs, field);
	char *ranges;
	STRBUF(format);

	if (config) {
		*config = value;
		return 0;
	}
	if (!read_entry(pmu, "format/", field, &format)) {
		failure_set(why, "%s has no event or field '%s'", pmu->name, field);
		return remedy(why, "see events/ and format/ in " PMU_FOLDER "/%s", pmu->name);
	}
	ranges = format.data;
	config = find_config(configs, strsep(&ranges, ":"));
	if (!config || !ranges)
		return fail(why, "the field '%s' of %s cannot be set", field, pmu->name);
	if (deposit(config, ranges, value))
		return fail(why, "the value is too large for the field '%s'", field);
	return 0;
}

static int apply_term(const struct pmu *pmu, char *term, uint64_t configs[PMU_CONFIGS],
		      struct failure *why)
{
	const char *field = strsep(&term, "=");
	uint64_t value;
	char *end;

	if (!term)
		return set_field(pmu, field, 1, configs, why);
	errno = 0;
	value = strtoull(term, &end, 0);
	if (errno || *end || !isdigit((unsigned char)*term))
		return fail(why, "the field '%s' takes a number, not '%s'", field, term);
	return set_field(pmu, field, value, configs, why);
}

int pmu_encode(const struct pmu *pmu, const char *terms, uint64_t configs[PMU_CONFIGS],
	       struct failure *why)
{
	autofree char *copy = xstrdup(terms);

	for (char *rest = copy, *term; (term = strsep(&rest, ","));) {
		STRBUF(event);
		char *fields = read_entry(pmu, "events/", term, &event) ? event.data : term;

		while (fields)
			if (apply_term(pmu, strsep(&fields, ","), configs, why))
				return -1;
	}
	return 0;
}

struct event_name event_name_split(struct arena *arena, const char *name)
{
	char *text = arena_strdup(arena, name), *end = strchr(text, '\0'), *slash;
	struct event_name parts = { .event = text };

	if (ends_with(text, ":u") || ends_with(text, ":k")) {
		parts.mode = end[-1];
		end -= strlen(":u");
		*end = '\0';
	}
	slash = strchr(text, '/');
	if (slash && slash > text && slash + 2 < end && strchr(slash + 1, '/') == end - 1) {
		*slash = end[-1] = '\0';
		parts.pmu = text;
		parts.event = slash + 1;
	}
	return parts;
}
