// SPDX-License-Identifier: GPL-2.0
/* allocations THREADS TREES: each thread builds and frees that many trees, of 1,023 blocks each. */
#include <pthread.h>
#include <stdlib.h>

#define DEPTH 10
#define MAX_THREADS 64

struct node {
	struct node *left, *right;
};

static __attribute__((noinline)) struct node *build(int depth)
{
	struct node *node = malloc(sizeof(*node) + depth * sizeof(long));

	if (!node)
		abort();
	node->left = depth > 1 ? build(depth - 1) : NULL;
	node->right = depth > 1 ? build(depth - 1) : NULL;
	return node;
}

static void destroy(struct node *node)
{
	if (!node)
		return;
	destroy(node->left);
	destroy(node->right);
	free(node);
}

static void *work(void *trees)
{
	for (long i = 0; i < (long)trees; i++)
		destroy(build(DEPTH));
	return NULL;
}

int main(int argc, char **argv)
{
	long n_threads = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
	pthread_t threads[MAX_THREADS];

	if (n_threads < 1 || n_threads > MAX_THREADS)
		return 2;
	for (long i = 0; i < n_threads; i++)
		pthread_create(&threads[i], NULL, work, (void *)strtol(argv[2], NULL, 10));
	for (long i = 0; i < n_threads; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
