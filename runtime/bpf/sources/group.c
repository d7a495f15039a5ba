// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/source.h"

/* Equal texts lie at one offset. */
static int compare_places(const struct sonde_site *a, const struct sonde_site *b,
			  bool returns_apart)
{
	return COMPARE(a->offset, b->offset)						 ?:
		       (site_is(a, IN_PROGRAM_CODE) ? 0 : COMPARE(a->symbol, b->symbol)) ?:
		       COMPARE(a->object, b->object)					 ?:
		       returns_apart ? COMPARE(site_is_return(a), site_is_return(b)) :
				       0;
}

static int compare_sites(const void *left, const void *right, void *returns_apart)
{
	const struct sonde_site *const *a = left, *const *b = right;

	return compare_places(*a, *b, *(bool *)returns_apart) ?: COMPARE(*a, *b);
}

static int compare_first_rows(const void *a, const void *b)
{
	return COMPARE(group_site(a), group_site(b));
}

static void add_member(struct site_group *group, const struct sonde_site *site)
{
	*group->end++ = (struct group_member){ site, .saved_offset = group->saved_size };
	group->flags |= site->flags;
	group->n_returns += site_is_return(site);
	if (site_saves_entry(site))
		group->saved_size += sizeof(struct saved_entry) +
				     ROUND_UP(sonde_run_entry_size(bpf_run, site), sizeof(u64));
}

int groups_create(struct site_groups *groups, struct site_list sites, bool returns_apart)
{
	struct group_member *members = heap_alloc(sites.n * sizeof(*members));
	struct site_group *group = NULL;

	*groups = (struct site_groups){ .v = heap_alloc(sites.n * sizeof(*group)) };
	if (!members || !groups->v)
		return source_fail(NULL, "not enough memory to arm the probes");
	qsort_r(sites.v, sites.n, sizeof(*sites.v), compare_sites, &returns_apart);
	vec_each(site, &sites) {
		if (!group || compare_places(group_site(group), site, returns_apart)) {
			group = &groups->v[groups->n++];
			group->members = group->end = &members[site_index];
		}
		add_member(group, site);
	}
	vec_sort(groups, compare_first_rows);
	return 0;
}

void groups_fix(const struct site_groups *groups)
{
	const struct group_member *first = NULL, *end = NULL;

	vec_each_ref(group, groups) {
		first = first ? MIN(first, group->members) : group->members;
		end = MAX(end, group->end);
	}
	heap_fix(groups->v, groups->n * sizeof(*groups->v));
	heap_fix(first, (end - first) * sizeof(*first));
}

void handlers_add_group(bool *handlers, const struct site_group *group)
{
	group_each(member, group)
		handlers_add_site(handlers, member->site);
}

static const struct sonde_site *find_required(const struct site_group *group)
{
	group_each(member, group)
		if (!(member->site->flags & SONDE_SITE_OPTIONAL))
			return member->site;
	return NULL;
}

int group_refuse(struct site_groups *groups, struct site_group *group, const char *format, ...)
{
	const struct sonde_site *required = find_required(group),
				*site = required ?: group_site(group);
	autofree char *reason = NULL;
	va_list args;

	if (group->is_refused)
		return 0;
	group->is_refused = true;
	if (!required && ++groups->n_refused < groups->n) {
		sonde_run_lose(bpf_run, SONDE_LOST_SITES, group->end - group->members);
		return 0;
	}
	va_start(args, format);
	reason = xvasprintf(format, args);
	va_end(args);
	return source_fail(site, "cannot probe %s%s%s: %s",
			   site_is_return(site) ? "the return of " : "",
			   site_text(site->function ?: site->point),
			   required || groups->n == 1 ? "" : ", nor any other match", reason);
}
