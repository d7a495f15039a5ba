/* SPDX-License-Identifier: GPL-2.0 */
/* The scripts that the editor has open, as it has sent them. */
#ifndef SONDE_CLI_LSP_DOCUMENT_H
#define SONDE_CLI_LSP_DOCUMENT_H

#include "cli/lsp/protocol.h"

struct document {
	struct document *next;
	char *uri;
	json_int_t version;
	struct strbuf text;
	bool unchecked; /* no check has been started on this text */
};

/* These take the head of a list. */
struct document *document_find(struct document *documents, const char *uri);
/* Returns the one that has this URI, or else a new and empty one. */
struct document *document_open(struct document **documents, const char *uri, struct failure *why);
void document_close(struct document **documents, struct document *document);

/* The change has a text, and may have the range that this replaces. */
int document_change(struct document *document, const json_t *change, struct failure *why);

#endif
