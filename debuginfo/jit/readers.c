// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/jit/readers.h"

#include <ctype.h>

#define MAX_CODE_SIZE (256 << 20)
#define MAX_CODE_IN_PIECE (4ULL << 30)

void jit_reader_deinit(struct jit_reader *reader)
{
	strbuf_deinit(&reader->rest);
	strbuf_deinit(&reader->lines);
	*reader = (struct jit_reader){};
}

bool jit_reader_admits(struct jit_reader *reader, uint64_t start, uint64_t size)
{
	if (size > MAX_CODE_SIZE || start + size < start ||
	    reader->code_size + size > MAX_CODE_IN_PIECE)
		return false;
	reader->code_size += size;
	return true;
}

/* Returns what follows V8's word for a kind of function, and its mark for a tier; or NULL. */
static const char *after_v8_tag(const char *name)
{
	static const char *const tags[] = { "JS:",     "LazyCompile:", "Function:",
					    "Script:", "Eval:",	       "InterpretedFunction:" };

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
		if (starts_with(name, tags[i]))
			return name + strlen(tags[i]) + strspn(name + strlen(tags[i]), "~^+*'");
	return NULL;
}

/* Both may have spaces in them. */
static const char *space_before_script(const char *name)
{
	return strstr(name, " /") ?: strstr(name, " file://") ?: strrchr(name, ' ');
}

/*
 * V8 compiles a function several times, as "JS:~parse /srv/app.js:12:5" and "JS:*parse ...". All
 * become "parse (app.js:12:5)", so that they count as one.
 */
void name_generated_code(struct code_history *history, struct generated_code *code,
			 const char *name)
{
	const char *function = after_v8_tag(name);
	const char *space = function ? space_before_script(function) : NULL;
	autofree char *plain = NULL;
	autofree char *script = NULL;

	if (!space || !strchr(space, ':')) {
		code->name = history_text(history, name);
		return;
	}
	script = xstrdup(space + (starts_with(space, " file://") ? strlen(" file://") : 1));
	plain = xasprintf("%.*s%s (%s)", (int)(space - function), function,
			  space == function ? "<anonymous>" : "",
			  *script == '/' ? basename(script) : script);
	for (char *colon; (colon = strrchr(script, ':')) && isdigit((uint8_t)colon[1]);)
		*colon = '\0';
	code->name = history_text(history, plain);
	code->script = *script ? history_text(history, script) : NULL;
}
