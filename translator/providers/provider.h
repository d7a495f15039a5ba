/* SPDX-License-Identifier: GPL-2.0 */
/* A provider knows one family of probe points, and turns each into plain site data. */
#ifndef SONDE_TRANSLATOR_PROVIDER_H
#define SONDE_TRANSLATOR_PROVIDER_H

#include "lang/ast.h"
#include "lang/diag.h"
#include "machine/linux/kernel.h"
#include "runtime/abi/site.h"
#include "translator/backend.h"
#include "translator/target.h"

struct debuginfo;
struct place;

/* What a provider may know of the compilation. */
struct provider_env {
	struct arena *arena;
	struct diag *diag; /* for warnings; errors go through struct failure */
	struct debuginfo *debuginfo;
	const struct kernel *kernel;
	const struct target_facts *target;
	const struct backend *backend;
	const char *name; /* of -m, or NULL */
	uint64_t lacks;	  /* the capabilities for whose lack something has been refused */
	bool guru;
	bool listing;		   /* the sites are only shown */
	bool is_optional;	   /* the point at hand has a `?`, or comes from one that has */
	VEC(struct site *) guards; /* sites without a handler, which keep the others safe */
	struct table known_guards;
	struct table served_files; /* from a path to one of its procfs sites */
	struct file_watches watches;
	uint32_t uses; /* for sonde_script */
};

struct data_type;
struct event_field;

/*
 * A $variable that a provider supplies itself. Its code is an expression in the script language
 * over primitives, such as "__arg(1)", and its setter one that stores the variable named `value`.
 */
struct site_variable {
	const char *name;	 /* without the dollar */
	const char *unavailable; /* why it has no code, or NULL */
	const char *code;
	const char *setter;   /* NULL if it cannot be assigned to */
	const char *as_words; /* makes text of its `value`, if that is no plain number; optional */
	const char *appender; /* does `.=` in place of the setter; optional */
	const struct data_type *type; /* code gives its bits; NULL for a plain number or string */
	const char *type_name; /* of a type of the kernel's, which is looked up at the first use */
	/* One of $$fields. Its type too is looked up at the first use, and no tapset of ours sees
	 * it. */
	const struct event_field *field;
	bool is_string;
	bool is_in_memory;   /* code gives its address */
	bool keeps_dollar;   /* in $$parms and the like */
	bool is_parameter;   /* one of $$parms */
	bool safe_to_set;    /* needs no -g */
	bool in_user_memory; /* its pointers lead into the process */
	bool lasts;	     /* in a .return probe, the code of a parameter needs no @entry */
};

/* The fields are those of struct sonde_site. A NULL text is an empty one. */
struct site {
	enum sonde_source source;
	uint32_t flags;
	const char *point;
	const char *function;
	const char *object;
	const char *symbol;
	const char *build_id;
	uint64_t offset;
	int64_t param[4];
	const char *system;		     /* of a tracepoint */
	bool reads_fields;		     /* its handler does */
	const char *counter;		     /* the name by which @perf reads it */
	const struct place *place;	     /* where its target variables are looked up, or NULL */
	VEC(struct site_variable) variables; /* these come before those of the place */
	const struct failure *undescribed;   /* why its parameters are not among those; or NULL */
	/* A tracepoint's parameters, if the kernel checks the type of what it calls; or NULL. */
	const struct data_members *callback;
};

#define SITE_CONDITION "$guard"
/* With this before it, a name means the field of an event, and never an argument. */
#define FIELD_PREFIX "field_"

struct sites {
	VEC_FIELDS(struct site *);
	/* some have a variable named SITE_CONDITION, and their hits count only if that is true */
	bool have_conditions;
};

struct provider {
	/*
	 * The points that it takes, ending in NULL. (S) and (N) stand for a string and a number,
	 * and {a,b,} for any one of the alternatives: "timer.ms(N){.randomize(N),}".
	 */
	const char *const *forms;
	/* That of its sites; or one of them, if they need the same and are as hot. */
	enum sonde_source source;
	uint64_t also_needs; /* of the back end, beyond what the source does */
	/*
	 * Appends the sites of a point that has one of the forms, without wildcards in its
	 * components' names. Fails if nothing matches.
	 */
	int (*resolve)(struct provider_env *env, const struct point *point, struct sites *sites,
		       struct failure *why);
};

/* Ends in NULL. */
extern const struct provider *const providers[];

extern const struct provider lifecycle_provider;
extern const struct provider timer_provider;
extern const struct provider kernel_function_provider;
extern const struct provider tracepoint_provider;
extern const struct provider syscall_provider;
extern const struct provider profile_provider;
extern const struct provider wall_provider;
extern const struct provider waiting_provider;
extern const struct provider perf_provider;
extern const struct provider watchpoint_provider;
extern const struct provider process_watchpoint_provider;
extern const struct provider netfilter_provider;
extern const struct provider xdp_provider;
extern const struct provider lsm_provider;
extern const struct provider procfs_provider;
extern const struct provider input_provider;
extern const struct provider process_function_provider;
extern const struct provider process_event_provider;
extern const struct provider process_life_provider;
extern const struct provider mark_provider;
extern const struct provider python_provider;
extern const struct provider java_provider;
extern const struct provider plt_provider;
extern const struct provider syscall_site_provider;

/* Returns the first component of this name, or NULL. */
const struct component *point_component(const struct point *point, const char *name);

/* Appends a site whose pp() is the point as written. */
struct site *site_add(struct provider_env *env, struct sites *sites, const struct point *point,
		      enum sonde_source source);

/* Keeps a copy, unless it has an equal one. */
void site_add_guard(struct provider_env *env, const struct site *guard);

/* Gives a site a variable that is always this string. */
void site_add_text(struct arena *arena, struct site *site, const char *name, const char *text);

/* Returns `name("text")`. */
const char *component_text(struct arena *arena, const char *name, const char *text);

#endif
