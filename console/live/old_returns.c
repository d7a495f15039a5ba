// SPDX-License-Identifier: GPL-2.0
#include "console/live/old_returns.h"

#include "debuginfo/code/exits.h"
#include "debuginfo/layout.h"
#include "lib/table.h"

struct upgrade {
	const struct module *module;
	struct arena *arena; /* of the sites */
	struct arena scratch;
	struct debuginfo *debuginfo;
	VEC(struct sonde_site) sites;
	struct table added;
};

/* The limit is older than the sites at exits, and the only mark of a module's age. */
static bool is_old(const struct module *module)
{
	return module->runtime == SONDE_RUNTIME_USER && module->limits.n <= SONDE_STP_RESERVE;
}

/* Fails if the file is another build by now, which the runtime then reports. */
static bool find_place(struct upgrade *upgrade, const struct sonde_site *site, struct place *place)
{
	const char *build_id = module_text(upgrade->module, site->build_id);
	uint64_t start, start_offset, offset;
	struct failure ignored;

	place->object =
		debuginfo_program(upgrade->debuginfo, module_text(upgrade->module, site->object),
				  (int)site->param[SONDE_PARAM_PID], &ignored);
	if (!place->object || !streq(place->object->build_id ?: "", build_id) ||
	    program_code_start(place->object, &start, &start_offset, &ignored))
		return false;
	place->address = site->offset - start_offset + start;
	return !object_file_offset(place->object, place->address, &offset, &ignored) &&
	       offset == site->offset;
}

/* An old site does not tell a pass through such a loop from a call. */
static bool loops_to_a_start(const struct bodies *bodies)
{
	vec_each(body, bodies)
		vec_each(exit, &body->exits)
			if (exit.kind == EXIT_LOOP)
				return true;
	return false;
}

static void add_site(struct upgrade *upgrade, const struct sonde_site *of,
		     const struct object *object, uint64_t address, u32 flags, u32 conditions)
{
	const char *key = arena_printf(&upgrade->scratch, "%u %u %lld %llx %x", of->object,
				       of->symbol, of->param[SONDE_PARAM_PID], (u64)address, flags);
	struct sonde_site site = *of;
	struct failure ignored;
	uint64_t offset;

	if (table_get(&upgrade->added, key) ||
	    object_file_offset(object, address, &offset, &ignored))
		return;
	table_set(&upgrade->scratch, &upgrade->added, key, upgrade);
	site.flags = flags | (of->flags & SONDE_SITE_OPTIONAL);
	site.offset = offset;
	site.handler = site.entry_handler = SONDE_NO_HANDLER;
	site.param[SONDE_PARAM_CONDITIONS] = conditions;
	vec_push(upgrade->arena, &upgrade->sites, site);
}

static bool add_exits(struct upgrade *upgrade, const struct sonde_site *site)
{
	static const u32 flags[] = { [EXIT_RETURN] = SONDE_SITE_EXIT,
				     [EXIT_TAIL] = SONDE_SITE_TAIL,
				     [EXIT_LEAP] = SONDE_SITE_LEAP };
	struct bodies bodies = {};
	struct place place = {};

	if (!find_place(upgrade, site, &place) ||
	    !find_bodies(&place, &upgrade->scratch, &bodies) || loops_to_a_start(&bodies))
		return false;
	vec_each(body, &bodies) {
		vec_each(exit, &body->exits)
			add_site(upgrade, site, place.object, exit.address, flags[exit.kind],
				 exit.conditions);
		if (body_index)
			add_site(upgrade, site, place.object, body->entry, SONDE_SITE_CALLEE, 0);
	}
	return true;
}

void old_returns_add_exits(struct arena *arena, struct module *module)
{
	struct upgrade upgrade = { .module = module, .arena = arena };

	if (!is_old(module))
		return;
	upgrade.debuginfo = debuginfo_create(&upgrade.scratch, NULL);
	for (u32 i = 0; i < module->sites.n; i++)
		vec_push(arena, &upgrade.sites, module->sites.v[i]);
	for (u32 i = 0; i < module->sites.n; i++) {
		const struct sonde_site *site = &module->sites.v[i];

		if (site_is(site, IN_PROGRAM_CODE) && site->flags & SONDE_SITE_RETURN &&
		    add_exits(&upgrade, site))
			upgrade.sites.v[i].flags |= SONDE_SITE_HAS_EXITS;
	}
	module->sites.v = upgrade.sites.v;
	module->sites.n = upgrade.sites.n;
	debuginfo_destroy(upgrade.debuginfo);
	arena_deinit(&upgrade.scratch);
}
