/* SPDX-License-Identifier: GPL-2.0 */
/* What sonde-workload does. */
#ifndef SONDE_CLI_RUN_WORKLOAD_H
#define SONDE_CLI_RUN_WORKLOAD_H

/* Starts a line "NAME: NANOSECONDS", with which the workload tells what it has timed itself. */
#define WORKLOAD_FIGURE "workload: "

/* "rest" calls nap() and then spin(), which uses CPU time. "timed" also prints what they took. */
#define NAPS 10
#define NAP_MS 20
#define SPIN_MS 100

/* "touch" has touch() take a fault in each page of the arrays named large and small. */
#define LARGE_PAGES 768
#define SMALL_PAGES 256

/* "hoard" has hoard() allocate so many blocks, and free every other one. */
#define HOARD_BLOCKS 200
#define HOARD_BLOCK_SIZE 48

/* "split" divides CPU time between one_part() and three_parts(), which is inlined. */
#define SPLIT_MS 1000

/* "contend" has a thread wait for the mutex named contended. This gives that wait's bounds. */
void contend(long long *least_ns, long long *most_ns);

#endif
