/* SPDX-License-Identifier: GPL-2.0 */
/* What kind of thread is running, and when those that are in a followed call leave the CPU. */
#ifndef SONDE_KERNEL_TASKS_THREADS_H
#define SONDE_KERNEL_TASKS_THREADS_H

/* Sets up what the script's primitives need. threads_stop() may follow a failure, or no call. */
int threads_start(void);
void threads_stop(void);

#endif
