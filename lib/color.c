// SPDX-License-Identifier: GPL-2.0
#include "lib/color.h"

#include "lib/strbuf.h"

#define USUAL_COLORS "error=01;31:warning=00;33"

static struct {
	const char *word;
	char rendition[32]; /* the numbers of a terminal's SGR sequence; empty for no colour */
} severities[] = { { .word = "error" }, { .word = "warning" } };

/* Returns false unless it is KEY=NUMBERS. */
static bool take_setting(char *setting)
{
	const char *key = strsep(&setting, "=");

	if (!setting || setting[strspn(setting, "0123456789;")] ||
	    strlen(setting) >= sizeof(severities->rendition))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(severities); i++)
		if (streq(key, severities[i].word))
			memcpy(severities[i].rendition, setting, strlen(setting) + 1);
	return true;
}

void color_disable(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(severities); i++)
		severities[i].rendition[0] = '\0';
}

void color_enable(void)
{
	autofree char *settings = xstrdup(getenv("SYSTEMTAP_COLORS") ?: USUAL_COLORS);
	bool is_valid = true;

	for (char *rest = settings; rest && *rest;)
		is_valid &= take_setting(strsep(&rest, ":"));
	if (!is_valid)
		color_disable();
}

/* Returns the length of the severity that it has taken from the start of the text, or 0. */
static size_t paint_severity(struct strbuf *out, const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(severities); i++) {
		size_t len = strlen(severities[i].word);

		if (!severities[i].rendition[0] ||
		    strncasecmp(text, severities[i].word, len) != 0 ||
		    (text[len] && text[len] != ':'))
			continue;
		strbuf_addf(out, "\033[%sm%.*s\033[m", severities[i].rendition, (int)len, text);
		return len;
	}
	return 0;
}

const char *colored(const char *text)
{
	static struct strbuf out;
	bool is_due = *text != ' ';

	if (!severities[0].rendition[0] && !severities[1].rendition[0])
		return text;
	out.len = 0;
	for (const char *at = text; *at;) {
		size_t len = is_due && (at == text || at[-1] == ' ') ? paint_severity(&out, at) : 0;

		is_due = *at == '\n' ? at[1] != ' ' : is_due && !len;
		if (!len)
			strbuf_addc(&out, *at);
		at += len ?: 1;
	}
	return *text ? out.data : text;
}
