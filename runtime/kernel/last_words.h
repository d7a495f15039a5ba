/* SPDX-License-Identifier: GPL-2.0 */
/* In a throw-away guest, an oops in an interrupt waits for the script's output before it panics. */
#ifndef SONDE_KERNEL_LAST_WORDS_H
#define SONDE_KERNEL_LAST_WORDS_H

void last_words_init(void);
void last_words_deinit(void);

#endif
