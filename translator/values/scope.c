// SPDX-License-Identifier: GPL-2.0
/* The names that are visible at a site: its provider's, its function's, and then its object's. */
#include "debuginfo/kernel/event_fields.h"
#include "translator/values/values.h"

#define MAX_NAMES_SHOWN 40

struct scope *scope_of_site(struct arena *arena, const struct site *site)
{
	struct scope *scope = arena_new(arena, struct scope);

	scope->site = site;
	if (site && site->place && site->place->object->kind != OBJECT_KERNEL)
		scope->object = site->place->object;
	return scope;
}

struct scope *scope_at_call(struct arena *arena, struct scope *scope)
{
	if (!scope->call) {
		scope->call = scope->at_call ? scope : arena_memdup(arena, scope, sizeof(*scope));
		scope->call->at_call = true;
	}
	return scope->call;
}

static bool is_return(const struct scope *scope)
{
	return scope->site && (scope->site->flags & SONDE_SITE_RETURN);
}

static bool has_returned(const struct scope *scope)
{
	return is_return(scope) && !scope->at_call;
}

static void load_variables(struct resolver *resolver, struct scope *scope)
{
	struct arena *arena = resolver->program->arena;
	const struct place *place = scope->site->place;

	if (scope->site->undescribed) {
		scope->cause = scope->site->undescribed->cause;
		scope->remedy = scope->site->undescribed->remedy;
	}
	if (scope->loaded || !place)
		return;
	scope->loaded = true;
	if (!place_variables(place, &scope->variables, &resolver->why))
		return;
	scope->cause = arena_strdup(arena, resolver->why.cause);
	scope->remedy = arena_strdup(arena, resolver->why.remedy);
}

bool scope_is_described(struct resolver *resolver, struct scope *scope)
{
	load_variables(resolver, scope);
	return !scope->cause;
}

static const struct variable *find_result(struct resolver *resolver, const struct scope *scope)
{
	struct variable *result;

	if (!has_returned(scope)) {
		failure_set(&resolver->why, "'$return' does not exist before the function returns");
		failure_set_remedy(&resolver->why, "%s",
				   is_return(scope) ? "use it outside @entry" :
						      "use it in a .return probe");
		return NULL;
	}
	result = arena_new(resolver->program->arena, struct variable);
	return place_result(scope->site->place, result, &resolver->why) ? NULL : result;
}

/* A search is slow when it fails, and a glob may repeat it at thousands of sites. */
struct answer {
	struct variable variable;
	const char *cause, *remedy;
};

static int search_object(struct resolver *resolver, struct object *object, const char *name,
			 const struct place *place, struct variable *variable)
{
	struct arena *arena = resolver->program->arena;
	const char *file = strchr(name, '@');
	struct formula *constant;
	struct failure unused;
	int64_t number;

	if (file)
		name = arena_printf(arena, "%.*s", (int)(file++ - name), name);
	if (!find_variable(object, name, file, place, variable, &resolver->why))
		return 0;
	if (find_enumerator(object, name, &number, &unused))
		return -1;
	*variable = (struct variable){ .name = name };
	constant = arena_new(arena, struct formula);
	constant->number = number;
	vec_push(arena, &variable->pieces, { PIECE_VALUE, 64, constant });
	return 0;
}

const struct variable *find_global_variable(struct resolver *resolver, struct object *object,
					    const char *name, const struct place *place)
{
	struct arena *arena = resolver->program->arena;
	struct answer *answer;
	STRBUF(key);

	strbuf_addf(&key, "%p %s %s", (void *)object, name,
		    place && place->file ? place->file : "");
	answer = table_get(&resolver->globals, key.data);
	if (!answer) {
		answer = arena_new(arena, struct answer);
		table_set(arena, &resolver->globals, strbuf_copy(&key, arena), answer);
		if (search_object(resolver, object, name, place, &answer->variable)) {
			answer->cause = arena_strdup(arena, resolver->why.cause);
			answer->remedy = arena_strdup(arena, resolver->why.remedy);
		}
	}
	if (!answer->cause)
		return &answer->variable;
	failure_set(&resolver->why, "%s", answer->cause);
	failure_set_remedy(&resolver->why, "%s", answer->remedy);
	return NULL;
}

/* A type that this kernel lacks leaves the variable a plain number. */
static void look_up_type(struct resolver *resolver, struct site_variable *supplied)
{
	struct object *kernel;
	struct failure unused;

	if (supplied->field && !supplied->is_string && !supplied->type)
		supplied->type = field_type(supplied->field);
	if (!supplied->type_name)
		return;
	kernel = debuginfo_kernel(resolver->program->env.debuginfo, &unused);
	supplied->type = kernel ? find_type(kernel, supplied->type_name, &unused) : NULL;
	supplied->type_name = NULL;
}

static bool answers_to(const struct site_variable *supplied, const char *name, bool fields)
{
	if (!supplied->field)
		return streq(supplied->name, name);
	return fields && (streq(supplied->name, name) ||
			  (starts_with(name, FIELD_PREFIX) &&
			   streq(supplied->field->name, name + strlen(FIELD_PREFIX))));
}

static bool find_supplied(struct resolver *resolver, const struct scope *scope, const char *name,
			  bool fields, struct found *found)
{
	vec_each_ref(supplied, &scope->site->variables) {
		if (!answers_to(supplied, name, fields))
			continue;
		look_up_type(resolver, supplied);
		found->supplied = supplied;
		found->at_call = has_returned(scope) && supplied->is_parameter && !supplied->lasts;
		return true;
	}
	return false;
}

static bool find_local(struct resolver *resolver, struct scope *scope, const char *name,
		       struct found *found)
{
	load_variables(resolver, scope);
	vec_each_ref(variable, &scope->variables) {
		if (!streq(variable->name, name) || (is_return(scope) && !variable->is_parameter))
			continue;
		/* A parameter comes first in the list, but a local hides it. */
		found->variable = variable;
		found->at_call = has_returned(scope);
		if (!variable->is_parameter)
			break;
	}
	return found->variable;
}

/* A bare symbol may be any file's, so only @var finds it. */
static const struct variable *find_typed_global(struct resolver *resolver,
						const struct place *place, const char *name)
{
	const struct variable *variable =
		find_global_variable(resolver, place->object, name, place);

	return variable && variable->type && variable->type->kind == DATA_VOID ? NULL : variable;
}

int scope_find(struct resolver *resolver, struct scope *scope, const char *name, bool globals,
	       struct found *found)
{
	const struct place *place = scope->site ? scope->site->place : NULL;

	*found = (struct found){};
	if (scope->site && find_supplied(resolver, scope, name, globals, found))
		return 0;
	if (!place || name[0] == '$')
		return -1;
	if (streq(name, "return"))
		found->variable = find_result(resolver, scope);
	else if (!find_local(resolver, scope, name, found) && globals && !scope->cause)
		found->variable = find_typed_global(resolver, place, name);
	return found->variable ? 0 : -1;
}

static void add_name(struct arena *arena, struct strings *names, const char *name)
{
	vec_each(other, names)
		if (streq(other, name))
			return;
	vec_push(arena, names, name);
}

static void add_names(struct resolver *resolver, struct scope *scope, bool parameters,
		      struct strings *names)
{
	struct arena *arena = resolver->program->arena;
	uint32_t before = names->n;

	vec_each(supplied, &scope->site->variables)
		if (supplied.is_parameter == parameters && supplied.name[0] != '$' &&
		    !supplied.field && !streq(supplied.name, "return"))
			add_name(arena, names, supplied.name);
	/* A mark's arguments are its parameters, whatever function it lies in. */
	if (parameters && names->n > before)
		return;
	load_variables(resolver, scope);
	vec_each(variable, &scope->variables)
		if (variable.is_parameter == parameters && (parameters || !is_return(scope)))
			add_name(arena, names, variable.name);
}

static bool add_fields(struct resolver *resolver, const struct site *site, struct strings *names)
{
	vec_each(supplied, &site->variables)
		if (supplied.field)
			add_name(resolver->program->arena, names, supplied.name);
	return site->system;
}

bool scope_group(struct resolver *resolver, struct scope *scope, const char *group,
		 struct strings *names)
{
	bool all = streq(group, "$vars");
	struct found found;

	if (!scope->site)
		return false;
	if (streq(group, "$fields"))
		return add_fields(resolver, scope->site, names);
	if (streq(group, "$return")) {
		if (!scope_find(resolver, scope, "return", false, &found))
			vec_push(resolver->program->arena, names, "return");
		return has_returned(scope);
	}
	if (all || streq(group, "$parms"))
		add_names(resolver, scope, true, names);
	if (all || streq(group, "$locals"))
		add_names(resolver, scope, false, names);
	return all || streq(group, "$parms") || streq(group, "$locals");
}

static void list_names(struct resolver *resolver, struct scope *scope, bool fields,
		       struct strings *names)
{
	scope_group(resolver, scope, "$return", names);
	scope_group(resolver, scope, "$vars", names);
	if (fields)
		scope_group(resolver, scope, "$fields", names);
}

void scope_explain(struct resolver *resolver, struct scope *scope, const char *name, bool globals)
{
	const struct site *site = scope->site;
	struct failure *why = &resolver->why;
	struct strings names = {};
	STRBUF(list);

	if (!site) {
		failure_set(why, "there is no '$%s' where no code is probed", name);
		return;
	}
	if (site->place && streq(name, "return"))
		return;
	if (streq(name, "$return")) {
		failure_set(why, "'$$return' does not exist before the function returns");
		failure_set_remedy(why, "use it in a .return probe");
		return;
	}
	list_names(resolver, scope, globals, &names);
	if (scope->cause && !names.n) {
		failure_set(why, "cannot find '$%s': %s", name, scope->cause);
		failure_set_remedy(why, "%s", scope->remedy);
		return;
	}
	failure_set(why, "there is no '$%s' at %s", name, site->point);
	vec_each(other, &names)
		if (other_index < MAX_NAMES_SHOWN)
			strbuf_addf(&list, " $%s", other);
	if (names.n)
		failure_set_remedy(why, "the variables there are%s%s", list.data,
				   names.n > MAX_NAMES_SHOWN ? " and more; -L lists all" : "");
	else
		failure_set_remedy(why, "it has no $variables; those of the script take no '$'");
}

void list_site_variables(struct program *program, const struct site *site, struct strbuf *out)
{
	struct scope *scope = scope_of_site(program->arena, site);
	struct resolver resolver = { .program = program };
	struct strings names = {};
	struct found found;

	list_names(&resolver, scope, true, &names);
	vec_each(name, &names) {
		const struct data_type *type;

		if (scope_find(&resolver, scope, name, true, &found) ||
		    (found.variable ? !found.variable->pieces.n : !found.supplied->code))
			continue;
		type = found.variable ? found.variable->type : found.supplied->type;
		if (type)
			strbuf_addf(out, " $%s:%s", name, data_type_spelling(type));
		else
			strbuf_addf(out, " $%s:%s", name,
				    found.supplied && found.supplied->is_string ? "string" :
										  "long");
	}
}
