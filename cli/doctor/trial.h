/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a small script in each way that a user would, and checks that its probe was hit. */
#ifndef SONDE_CLI_DOCTOR_TRIAL_H
#define SONDE_CLI_DOCTOR_TRIAL_H

#include "cli/options/options.h"

typedef int doctor_trial_fn(struct arena *arena, const struct options *options,
			    struct failure *why);

doctor_trial_fn try_script_in_kernel, try_script_as_bpf, try_script_in_guest;
doctor_trial_fn try_script_in_user_space, try_script_in_command, try_script_in_process;

#endif
