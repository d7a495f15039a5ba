/* SPDX-License-Identifier: GPL-2.0 */
/* A compiled script, as a .ko or a .so, and the tables of its manifest. */
#ifndef SONDE_CONSOLE_LIVE_MODULE_H
#define SONDE_CONSOLE_LIVE_MODULE_H

#include "console/rows/row.h"
#include "lib/failure.h"
#include "lib/strbuf.h"
#include "runtime/abi/limits.h"
#include "runtime/abi/manifest.h"

#define MODULE_TABLE(type)     \
	struct {               \
		const type *v; \
		u32 n;         \
	}

/* Once it has been read, every offset and index in its tables can be trusted. */
struct module {
	const char *path;
	struct strbuf image;
	enum sonde_runtime runtime;
	const char *release;
	MODULE_TABLE(char) strings;
	MODULE_TABLE(struct sonde_site) sites;
	MODULE_TABLE(struct sonde_format_row) formats;
	MODULE_TABLE(struct sonde_place_row) places;
	MODULE_TABLE(struct sonde_global_row) globals;
	MODULE_TABLE(struct sonde_call_row) calls;
	MODULE_TABLE(s64) limits;
	MODULE_TABLE(struct sonde_setting_row) settings;
};

/* Needs module_deinit() even after a failure. */
int module_read(struct arena *arena, const char *path, struct module *module, struct failure *why);
/* Points the tables into a manifest, which must last. */
int module_take_manifest(struct module *module, const struct sonde_manifest *manifest, size_t size,
			 struct failure *why);
void module_deinit(struct module *module);

/* Returns the name of the first table that has a bad row, or NULL. */
const char *module_bad_table(const struct module *module);

/* Returns whether the rows of a format, whose texts have been checked, have a type that makes
 * sense. */
bool module_row_type(struct arena *arena, const struct module *module,
		     const struct sonde_format_row *format, struct row_type *type);

static inline const char *module_text(const struct module *module, sonde_text text)
{
	return module->strings.v + text;
}

#endif
