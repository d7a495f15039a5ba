/* SPDX-License-Identifier: GPL-2.0 */
/* The agent's side of the image map. The tracer fills it, and the console supplies the tables. */
#ifndef SONDE_USER_IMAGES_H
#define SONDE_USER_IMAGES_H

#include "runtime/user/inside/image_map.h"
#include "runtime/user/inside/inside.h"

/* Gives the run an image map if its script needs one. Returns false without memory. */
bool images_prepare(struct inside_run *shared);
/* Returns once the console knows of the images so far, and has sent their tables. */
void images_await(struct sonde_run *run);
/* These return 0 or a negative errno. */
int images_take_table(const struct sonde_table_message *table, u32 size);
int images_take_rules(const struct sonde_rules_message *message, u32 size);

#endif
