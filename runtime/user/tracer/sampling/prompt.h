/* SPDX-License-Identifier: GPL-2.0 */
/* Gets to the samples of Python programs before their frames change. */
#ifndef SONDE_USER_TRACER_SAMPLING_PROMPT_H
#define SONDE_USER_TRACER_SAMPLING_PROMPT_H

#include "runtime/user/tracer/sampling/samplers.h"

/* For each sample whose stack may be walked, before its handlers run. Sets moment->is_still. */
void prompt_take_sample(const struct sampled_process *process, struct moment *moment);

#endif
