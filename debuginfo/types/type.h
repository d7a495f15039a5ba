/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The types of probed code, from DWARF or BTF. Typedefs and qualifiers show only in a type's
 * spelling. Asking twice for one type gives the same pointer.
 */
#ifndef SONDE_DEBUGINFO_TYPES_TYPE_H
#define SONDE_DEBUGINFO_TYPES_TYPE_H

#include "debuginfo/debuginfo.h"

enum data_kind {
	DATA_VOID,
	DATA_INTEGER, /* bool and char too */
	DATA_ENUM,
	DATA_FLOAT,
	DATA_POINTER, /* or a reference */
	DATA_ARRAY,
	DATA_STRUCT, /* or a class */
	DATA_UNION,
	DATA_FUNCTION,
};

struct data_type {
	struct object *object; /* whose address space its pointers lead into */
	enum data_kind kind;
	bool is_signed;
	bool is_char;
	bool is_bool;
	bool is_exotic; /* a float that is complex or decimal */
	bool is_reference;
	bool incomplete; /* a struct or union of which no definition can be found; or unknown */
	uint64_t size;	 /* in bytes */
	uint64_t count;	 /* of an array's elements; 0 if unknown */
	struct data_type_origin *origin;
};

struct data_member {
	const char *name; /* NULL if it is anonymous, or a base class */
	const struct data_type *type;
	uint64_t bit_offset;
	uint32_t bit_size; /* 0 unless it is a bit field */
};

struct data_members {
	VEC_FIELDS(struct data_member);
};

struct enumerator {
	const char *name;
	int64_t value;
};

struct enumerators {
	VEC_FIELDS(struct enumerator);
};

/* One of the forms of Rust's enum. Its member has its name, and is a struct of its fields. */
struct variant {
	struct data_member member;
	int64_t tag;	 /* only the low bits are sure to be right */
	bool is_default; /* it has all the tags that no other has */
};

struct variants {
	VEC_FIELDS(struct variant);
	struct data_member tag; /* without a type if there is only one form */
};

/* As SystemTap lists it: "struct file*", "char const*", "size_t", "int[]". */
const char *data_type_spelling(const struct data_type *type);

/* The same without typedefs and qualifiers. */
const struct data_type *data_type_plain(const struct data_type *type);

/* What a pointer points to, or an array's element. Never NULL. */
const struct data_type *data_type_target(const struct data_type *type);
const struct data_type *data_type_pointer(const struct data_type *target);

/* The members of a struct or a union, as declared. */
const struct data_members *data_type_members(const struct data_type *type);
/* Appends those of an enum, as declared. Only the low bits of a value are sure to be right. */
void data_type_enumerators(const struct data_type *type, struct arena *arena,
			   struct enumerators *enumerators);
/* Appends none unless a struct stands for such an enum. */
void data_type_variants(const struct data_type *type, struct arena *arena,
			struct variants *variants);
/*
 * Looks through anonymous members and base classes too, and gives the offset within type. The
 * failure lists the members that there are.
 */
int data_type_member(const struct data_type *type, const char *name, struct data_member *member,
		     struct failure *why);

/*
 * Finds "file", "struct file", "union sigval", "enum pid_type", "size_t", "unsigned long" or
 * "ns::Box". A module knows the kernel's types too. The failure suggests near names.
 */
const struct data_type *find_type(struct object *object, const char *text, struct failure *why);
int find_enumerator(struct object *object, const char *name, int64_t *value, struct failure *why);
/* The same, but returns 1 with a failure if the name has several values, as in different files. */
int find_unique_enumerator(struct object *object, const char *name, int64_t *value,
			   struct failure *why);

/* The parameters of a function of the kernel or a module, by its BTF, with no offsets. */
int find_parameters(struct object *object, const char *function, struct data_members *parameters,
		    struct failure *why);

#endif
