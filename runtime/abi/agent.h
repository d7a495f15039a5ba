/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the console and the agent say to each other, besides the control messages and the records
 * that the agent passes on. Their byte stream is the agent's descriptor SONDE_AGENT_FD.
 *
 *	console				agent
 *					HELLO
 *	TARGET, if there is one		forks the command, and holds it
 *	LOAD				loads the script
 *	SITES, GLOBAL..., RUN
 *					the run's records, up to STARTED
 *	RELEASE				lets the command go
 *	INPUT, for each WANT_INPUT
 *	STOP, perhaps			more records; TARGET_ENDED, perhaps; the run's ENDED
 *					unloads the script
 *					DONE
 *	closes the stream		exits
 *
 * The agent may cut this short with FAILURE and DONE. The console may close the stream at any time,
 * and the agent then cleans up alone.
 */
#ifndef SONDE_ABI_AGENT_H
#define SONDE_ABI_AGENT_H

#include "control.h"

#define SONDE_AGENT_FD 3

enum sonde_agent_message_type {
	SONDE_MESSAGE_TARGET = SONDE_MESSAGE_AGENT,
	SONDE_MESSAGE_LOAD,
	SONDE_MESSAGE_RELEASE, /* no body */
};

/* The flags of its header have each enum jit_kind that a command is to be started for. */
struct sonde_target_message {
	struct sonde_header header;
	u32 pid;      /* of -x; 0 for the command of -c */
	u32 ends_run; /* the end of that process does, as that of a command always does */
	char command[];
};

/* The .ko or .so follows. */
struct sonde_load_message {
	struct sonde_header header;
	u32 runtime; /* enum sonde_runtime */
	u32 image_size;
};

enum sonde_agent_record_type {
	SONDE_RECORD_HELLO = SONDE_RECORD_AGENT,
	SONDE_RECORD_TARGET_ENDED, /* only of a command that ended by itself */
	SONDE_RECORD_FAILURE,	   /* the cause and the remedy follow, each with its NUL */
	SONDE_RECORD_DONE,	   /* no body */
	SONDE_RECORD_UNLOADABLE,   /* a failure, when it is the runtime that will not load */
	SONDE_RECORD_TIME, /* before each batch of the run's records, with SONDE_RUN_IS_REMOTE */
	SONDE_RECORD_PROCESS,
};

struct sonde_time_record {
	struct sonde_header header;
	u64 ns; /* of the machine's monotonic clock */
};

/* The command as it is released, and then each of its processes that is of such a kind. */
struct sonde_process_record {
	struct sonde_header header;
	u32 pid;
	u32 unused;
};

struct sonde_hello_record {
	struct sonde_header header;
	char release[72]; /* of the kernel that the agent runs on */
};

struct sonde_target_ended_record {
	struct sonde_header header;
	u32 status; /* that it exited with */
	u32 signal; /* that killed it, or 0 */
};

#endif
