/* SPDX-License-Identifier: GPL-2.0 */
/* Growable arrays of any type, kept in an arena. All zeroes is an empty vector. */
#ifndef SONDE_LIB_VEC_H
#define SONDE_LIB_VEC_H

#include "lib/arena.h"

#define VEC_FIELDS(type) \
	typeof(type) *v; \
	uint32_t n, cap

#define VEC(type)                 \
	struct {                  \
		VEC_FIELDS(type); \
	}

struct strings {
	VEC_FIELDS(const char *);
};

void *vec_grow(struct arena *arena, void *items, uint32_t *cap, size_t item_size);

/* The item is evaluated before the vector grows, so it may itself push to it. */
#define vec_push(arena, vec, ...)                                                      \
	do {                                                                           \
		typeof(*(vec)->v) item_ = __VA_ARGS__;                                 \
		typeof(vec) vec_ = (vec);                                              \
                                                                                       \
		if (vec_->n == vec_->cap)                                              \
			vec_->v = vec_grow(arena, vec_->v, &vec_->cap, sizeof(item_)); \
		vec_->v[vec_->n++] = item_;                                            \
	} while (0)

#define vec_last(vec) ((vec)->v[(vec)->n - 1])

#define vec_sort(vec, compare)                                                 \
	do {                                                                   \
		if ((vec)->n > 1)                                              \
			qsort((vec)->v, (vec)->n, sizeof(*(vec)->v), compare); \
	} while (0)

/*
 * Declares item as a copy of each element in turn, and item_index as its position. Elements that
 * the body pushes are visited too.
 */
#define vec_each(item, vec)                                                                      \
	for (uint32_t item##_index = 0, item##_more = 1; item##_more && item##_index < (vec)->n; \
	     item##_index++)                                                                     \
		for (typeof(*(vec)->v) item = (item##_more = 0, (vec)->v[item##_index]);         \
		     !item##_more; item##_more = 1)

/* Declares item as a pointer to each element in turn. The body must not push. */
#define vec_each_ref(item, vec) \
	for (typeof(*(vec)->v) *item = (vec)->v; item && item < (vec)->v + (vec)->n; item++)

/* For vec_sort() on struct strings. */
int compare_strings(const void *a, const void *b);

#endif
