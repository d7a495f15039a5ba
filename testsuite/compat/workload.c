// SPDX-License-Identifier: GPL-2.0
/*
 * usage: workload [SECONDS [DISK]]
 *
 * Does a little of everything that tracing scripts watch, the same each time and without a word,
 * and then sleeps. It overwrites the start of the disk.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/poll.h>
#include <sys/sem.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096
#define MAPPED (4 << 20)
#define PORT 7357

#define must(call) checked((long)(call), #call)

static char page[PAGE] __attribute__((aligned(PAGE)));

static long checked(long result, const char *call)
{
	if (result == -1)
		err(1, "%s", call);
	return result;
}

static void use_files(void)
{
	int fd;

	must(mkdir("folder", 0750));
	/* The C library would call openat, which older scripts do not watch. */
	fd = (int)must(syscall(SYS_open, "folder/a.tar.gz", O_RDWR | O_CREAT, 0640));
	must(write(fd, page, 1000));
	must(pread(fd, page, 300, 0));
	must(fsync(fd));
	close(fd);
	syscall(SYS_open, "folder/missing.zip", O_RDONLY);
	rmdir("folder");
	must(unlink("folder/a.tar.gz"));
	must(rmdir("folder"));

	must(chmod("/dev/null", 0666));
	fd = (int)must(open("/dev/null", O_RDWR));
	must(write(fd, page, 10));
	must(read(fd, page, 20));
	ioctl(fd, TCGETS, page);
	close(fd);
}

static void use_disk(const char *path)
{
	int fd = (int)must(open(path, O_RDWR | O_DIRECT));
	struct iocb request = { .aio_fildes = fd, .aio_buf = (long)page, .aio_nbytes = PAGE };
	struct io_event done;
	aio_context_t context = 0;

	must(write(fd, page, PAGE));
	must(pread(fd, page, PAGE, 64L * PAGE));
	must(syscall(SYS_io_setup, 1, &context));
	must(syscall(SYS_io_submit, context, 1, &(struct iocb *){ &request }));
	must(syscall(SYS_io_getevents, context, 1, 1, &done, NULL));
	close(fd);
}

static void use_memory(void)
{
	char *memory = mmap(NULL, MAPPED, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(memory);
	madvise(memory, MAPPED, MADV_HUGEPAGE);
	for (int i = 0; i < MAPPED; i += 64 * PAGE)
		memory[i] = 1;
	munmap(memory, MAPPED);
}

static void on_signal(int number)
{
}

static void use_processes(void)
{
	pid_t child = (pid_t)must(fork());

	if (!child) {
		execl("/bin/true", "true", "an argument", NULL);
		_exit(1);
	}
	must(waitpid(child, NULL, 0));
	child = (pid_t)must(fork());
	if (!child)
		for (;;)
			pause();
	usleep(200000);
	must(kill(child, SIGKILL));
	must(waitpid(child, NULL, 0));
	signal(SIGUSR1, on_signal);
	must(kill(getpid(), SIGUSR1));
}

static void *nap(void *result)
{
	poll(NULL, 0, 20);
	sched_yield();
	return result;
}

static void use_threads(void)
{
	int semaphore = (int)must(semget(IPC_PRIVATE, 1, 0600));
	pthread_t thread;

	if (!pthread_create(&thread, NULL, nap, NULL))
		pthread_join(thread, NULL);
	must(semop(semaphore, &(struct sembuf){ .sem_op = 1 }, 1));
	must(semctl(semaphore, 0, IPC_RMID));
}

static void use_network(int type)
{
	struct sockaddr_in address = { AF_INET, htons(PORT), { htonl(INADDR_LOOPBACK) } };
	int server = (int)must(socket(AF_INET, type, 0));
	int client = (int)must(socket(AF_INET, type, 0));
	int peer;

	/* Other workloads may be running. */
	while (bind(server, &address, sizeof(address))) {
		if (ntohs(address.sin_port) > PORT + 100)
			err(1, "no port is free");
		address.sin_port = htons(ntohs(address.sin_port) + 1);
	}
	if (type == SOCK_STREAM)
		must(listen(server, 1));
	must(connect(client, &address, sizeof(address)));
	peer = (int)must(type == SOCK_STREAM ? accept(server, NULL, NULL) : dup(server));
	must(send(client, page, 100, 0));
	must(recv(peer, page, 100, 0));
	close(client);
	close(peer);
	close(server);
}

int main(int argc, char **argv)
{
	char folder[] = "/tmp/workload.XXXXXX";

	if (!mkdtemp(folder) || chdir(folder))
		err(1, "%s", folder);
	use_files();
	if (argc > 2)
		use_disk(argv[2]);
	use_memory();
	use_processes();
	use_threads();
	use_network(SOCK_STREAM);
	use_network(SOCK_DGRAM);
	must(rmdir(folder));
	sleep(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
	return 0;
}
