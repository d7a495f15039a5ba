/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the console of one machine keeps in step with the rest of a fleet. It is a process of its
 * own, and sends its rows as a recording. Each of these bytes goes over a socket.
 */
#ifndef SONDE_CONSOLE_LIVE_GATE_H
#define SONDE_CONSOLE_LIVE_GATE_H

#include <stdbool.h>

enum gate_word {
	GATE_READY = 'r', /* the script is built, and the agent runs. It waits for GATE_ARM */
	GATE_ARMED = 'a', /* the command of -c and the time of -T wait for GATE_GO */
	GATE_ARM = 'A',
	GATE_GO = 'G',
	GATE_STOP = 'S',
};

struct gate {
	int socket, rows;
	bool is_alone; /* the fleet has no other machine */
	bool may_arm;  /* it has been told so, perhaps in an attempt with another runtime */
};

#endif
