/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The doc comments of a tapset. One starts at the left margin with a slash and two stars. Its first
 * line is "NAME - summary", lines of "@name: meaning" follow, and then any paragraphs.
 */
#ifndef SONDE_LANG_DOC_H
#define SONDE_LANG_DOC_H

#include "lang/source.h"
#include "lib/vec.h"

struct doc_item {
	const char *name, *meaning;
};

struct doc {
	struct strings names; /* several are separated by commas */
	const char *summary;
	struct strings forms;	    /* as they are declared, without their bodies */
	VEC(struct doc_item) items; /* parameters, or the variables of an alias */
	struct strings lines;
};

struct docs {
	VEC_FIELDS(struct doc);
};

void read_docs(struct arena *arena, const struct source *source, struct docs *docs);

/* The first line of the comment at the top of a file, apart from its licence; or "". */
const char *read_headline(struct arena *arena, const struct source *source);

#endif
