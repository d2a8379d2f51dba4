// SPDX-License-Identifier: GPL-2.0
/* create_qp COUNT: prints the microseconds that each of COUNT RC QPs takes. */
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void *need(void *object, const char *what)
{
	if (!object)
		err(EXIT_FAILURE, "%s", what);
	return object;
}

static long long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
	struct ibv_device **list = need(ibv_get_device_list(NULL), "devices");
	struct ibv_context *context =
		need(ibv_open_device(need(*list, "a device")), "a context");
	struct ibv_pd *pd = need(ibv_alloc_pd(context), "a PD");
	struct ibv_cq *cq =
		need(ibv_create_cq(context, 64, NULL, NULL, 0), "a CQ");

	if (argc != 2)
		errx(2, "usage: create_qp COUNT");

	for (int left = atoi(argv[1]); left > 0; left--) {
		struct ibv_qp_init_attr attr = {
			.qp_type = IBV_QPT_RC,
			.send_cq = cq,
			.recv_cq = cq,
			.cap = { 64, 64, 1, 1, 0 },
		};
		long long start = now_us();
		struct ibv_qp *qp = need(ibv_create_qp(pd, &attr), "a QP");

		printf("%lld ", now_us() - start);
		if (ibv_destroy_qp(qp))
			errx(EXIT_FAILURE, "cannot destroy a QP");
	}
	putchar('\n');
	return EXIT_SUCCESS;
}
