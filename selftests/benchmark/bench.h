/* SPDX-License-Identifier: GPL-2.0 */
/* verbs_bench: what the control path costs, through public verbs alone. */
#ifndef BENCHMARK_BENCH_H
#define BENCHMARK_BENCH_H

#include <err.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/types.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

#define KIB	 1024UL
#define MIB	 (1024 * KIB)
#define GIB	 (1024 * MIB)
#define NIC_PORT 1

/* main.c */
extern struct options {
	const char *device; /* NULL for the first */
	const char *module; /* of the part "kernel" */
	const char *backing; /* of the small pages of the part "regions" */
	int gid_index; /* negative to choose one */
	unsigned int samples;
	unsigned int live; /* the most objects that the part "scale" holds */
	bool tallies;
	bool prints_samples;
} options;

/* These end the program if a call has failed. */
void *need(void *object, const char *what);
void check(int result, const char *what);

/* A child that fails ends its parent, and none outlives it. */
pid_t fork_child(void);
void await_children(void);

/* samples.c. Children of the program record into the same place. */
void samples_init(void);
void samples_print(void);
uint64_t now_ns(void);

/* While this is false, measures leave no samples and no tallies. */
extern bool recording;

/* Sets @recording, so that the first tenth of the turns only warm up. */
#define for_each_sample(count)                  \
	for (int turn = -1 - (int)(count) / 10; \
	     recording = turn >= 0, turn < (int)(count); turn++)

void record(const char *name, const char *unit, int64_t value);

/* Has the lab's model count what lies between the two. They may nest. */
void tally_begin(const char *name);
void tally_end(const char *name, unsigned int operations);

uint64_t measure_begin(const char *name);
void measure_end(const char *name, uint64_t start, unsigned int operations);

#define measure(name, statement)                       \
	do {                                           \
		uint64_t start_ = measure_begin(name); \
		statement;                             \
		measure_end(name, start_, 1);          \
	} while (0)

/* nic.c */
struct nic {
	struct ibv_context *context;
	struct ibv_device_attr limits;
	struct ibv_port_attr port;
	struct ibv_ah_attr self;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
};

struct ibv_device *find_device(void);
void nic_identify(struct nic *nic);
void nic_open(struct nic *nic);
void nic_close(struct nic *nic);
bool nic_is_efa(const struct nic *nic);

struct ibv_cq *create_cq(const struct nic *nic);
struct ibv_srq *create_srq(const struct nic *nic);
struct ibv_mr *reg_mr(const struct nic *nic, void *start, size_t length);
/* Registers a page that is the same for all callers. */
struct ibv_mr *reg_page(const struct nic *nic);
/* An RC QP, or on EFA an SRD QP. It connects to itself. */
struct ibv_qp *create_qp(const struct nic *nic);
void modify_qp(const struct nic *nic, struct ibv_qp *qp,
	       enum ibv_qp_state state);

/* kinds.c: objects that parts create without caring what they are. */
struct kind {
	const char *name;
	void *(*create)(const struct nic *nic);
	void (*destroy)(void *object);
};

extern const struct kind cq_kind, mr_kind, qp_kind, srq_kind;

/* The parts, one to a file. */
void bench_verbs(void);
void bench_qps(void);
void bench_connect(void);
void bench_churn(void);
void bench_regions(void);
void bench_parallel(void);
void bench_scale(void);
void bench_kernel(void);

#endif
