/* SPDX-License-Identifier: GPL-2.0 */
/* The colours of errors and warnings. There are none until color_enable() is called. */
#ifndef SONDE_LIB_COLOR_H
#define SONDE_LIB_COLOR_H

/* Takes them from $SYSTEMTAP_COLORS, if that is set. */
void color_enable(void);
void color_disable(void);

/* Messages, with the first "error" or "warning" of each in colour. Lasts until the next call. */
const char *colored(const char *text);

#endif
