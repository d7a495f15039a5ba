/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the images and the mappings up to date, in a run whose handlers need them. */
#ifndef SONDE_KERNEL_SURVEY_H
#define SONDE_KERNEL_SURVEY_H

/* Returns once what is there now is known. survey_stop() follows a failure too. */
int survey_start(void);
void survey_stop(void);

#endif
