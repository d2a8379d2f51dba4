// SPDX-License-Identifier: GPL-2.0
/* Processes that create QPs at once. A sample is the time per QP of them all. */
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"

#define PROCESSES 8
#define QPS_EACH  8
#define THINNING  10

static unsigned int bursts(void)
{
	return options.samples / THINNING ?: 1;
}

static void work(pthread_barrier_t *barrier, bool keeps_time)
{
	const char *name = "create_qp, 8 processes";
	struct ibv_qp *qps[QPS_EACH];
	uint64_t start = 0;
	struct nic nic;

	nic_open(&nic);
	for_each_sample(bursts()) {
		pthread_barrier_wait(barrier);
		if (keeps_time)
			start = measure_begin(name);
		pthread_barrier_wait(barrier);

		for (int i = 0; i < QPS_EACH; i++)
			qps[i] = create_qp(&nic);

		pthread_barrier_wait(barrier);
		if (keeps_time)
			measure_end(name, start, PROCESSES * QPS_EACH);
		pthread_barrier_wait(barrier);

		for (int i = 0; i < QPS_EACH; i++)
			check(ibv_destroy_qp(qps[i]), "destroy_qp");
	}
	nic_close(&nic);
}

void bench_parallel(void)
{
	pthread_barrierattr_t shared;
	pthread_barrier_t *barrier;

	barrier = mmap(NULL, sizeof(*barrier), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	need(barrier == MAP_FAILED ? NULL : barrier, "room for a barrier");
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	check(pthread_barrier_init(barrier, &shared, PROCESSES), "a barrier");

	for (int i = 0; i < PROCESSES; i++) {
		if (!fork_child()) {
			work(barrier, !i);
			_exit(EXIT_SUCCESS);
		}
	}
	await_children();
	munmap(barrier, sizeof(*barrier));
}
