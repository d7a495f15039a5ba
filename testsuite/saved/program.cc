// SPDX-License-Identifier: GPL-2.0
/* program returns DEPTH | backtrace | marks | faults | spin: what the saved modules probe. */
#include <csetjmp>
#include <cstring>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <unistd.h>
#include <unwind.h>

#include "../fixtures/fixture.h"

#define PAGE 4096
#define PAGES 16
#define THREADS 3

extern "C" {

struct request {
	int size;
	const char *name;
};

long served;
static char table[PAGES][PAGE] __attribute__((aligned(PAGE)));
static jmp_buf escape;

/* Each function named step_* returns its argument plus one, if it returns. */
PROBED long step_plain(long number)
{
	return number + 1;
}

PROBED long step_deep(long number)
{
	long result = number ? step_deep(number - 1) : 0;

	KEEP(result);
	return result + 1;
}

PROBED long step_tail(long number)
{
	return step_plain(number);
}

PROBED long step_pointer(long number, long (*next)(long))
{
	return next(number);
}

PROBED long step_throw(long number)
{
	if (number % 2)
		throw 7;
	return number + 1;
}

PROBED long step_catch(long number)
{
	try {
		return step_throw(number);
	} catch (int) {
		return number + 1;
	}
}

PROBED long step_jump(long number)
{
	if (number % 2)
		longjmp(escape, 1);
	return number + 1;
}

static _Unwind_Reason_Code go_on(_Unwind_Context *, void *)
{
	return _URC_NO_REASON;
}

PROBED long step_backtrace(long number)
{
	_Unwind_Backtrace(go_on, NULL);
	return number + 1;
}

PROBED long step_thread(long number)
{
	return number + 1;
}

static void *run_thread(void *)
{
	for (long i = 0; i < 10; i++)
		CHECK(step_thread(i) == i + 1);
	return NULL;
}

static void returns(long depth)
{
	pthread_t threads[THREADS];

	CHECK(step_deep(depth - 1) == depth);
	for (volatile long i = 0; i < 4; i = i + 1) {
		CHECK(step_tail(i) == i + 1 && step_pointer(i, step_plain) == i + 1);
		CHECK(step_catch(i) == i + 1);
		if (!setjmp(escape))
			CHECK(step_jump(i) == i + 1);
	}
	for (pthread_t &thread : threads)
		CHECK(!pthread_create(&thread, NULL, run_thread, NULL));
	for (pthread_t thread : threads)
		CHECK(!pthread_join(thread, NULL));
}

PROBED void serve(const struct request *request)
{
	DTRACE_PROBE2(program, serving, request->size, request->name);
	served++;
}

PROBED void marks(void)
{
	const struct request requests[] = { { 3, "first" }, { -4, "second" } };

	served = 10;
	for (const struct request &request : requests)
		serve(&request);
	CHECK(getpgid(getpid()) > 0 && close(12345) < 0);
}

PROBED void touch(void)
{
	for (int i = 0; i < PAGES; i++)
		*(volatile char *)table[i] = 1;
}

/* A sample in this loop finds the text in %rbx. */
PROBED void spin(void)
{
	static const char text[] = "spinning";

	for (long i = 0; i < 300000000; i++)
		__asm__ volatile("" : "+r"(i) : "b"(text));
}
}

int main(int argc, char **argv)
{
	CHECK(argc > 1);
	madvise(table, sizeof(table), MADV_NOHUGEPAGE);
	if (!strcmp(argv[1], "returns"))
		returns(atol(argv[2]));
	else if (!strcmp(argv[1], "backtrace"))
		CHECK(step_backtrace(1) == 2);
	else if (!strcmp(argv[1], "marks"))
		marks();
	else if (!strcmp(argv[1], "faults"))
		touch();
	else
		spin();
	return fflush(stdout);
}
