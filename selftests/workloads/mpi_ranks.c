// SPDX-License-Identifier: GPL-2.0
/* Two MPI ranks that check every word of a reduction and of their messages. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

#define RANKS	      2
#define MAX_WORDS     (1 << 20)
#define REDUCED_WORDS 50000

static uint32_t ours[MAX_WORDS], theirs[MAX_WORDS];
static int rank;

/* Differs between ranks and between messages, so stale data cannot pass. */
static uint32_t word_of(int owner, int count, int index)
{
	return (count + index * RANKS + owner) * 2654435761U;
}

static void fill(int count)
{
	for (int i = 0; i < count; i++)
		ours[i] = word_of(rank, count, i);
}

static void expect(const char *what, int index, uint32_t expected)
{
	if (theirs[index] == expected)
		return;
	fprintf(stderr, "rank %d: word %d of %s is %#x, not %#x\n", rank, index,
		what, theirs[index], expected);
	MPI_Abort(MPI_COMM_WORLD, 1);
}

static void reduce(int count)
{
	fill(count);
	MPI_Allreduce(ours, theirs, count, MPI_UINT32_T, MPI_SUM,
		      MPI_COMM_WORLD);
	for (int i = 0; i < count; i++)
		expect("a sum", i, word_of(0, count, i) + word_of(1, count, i));
}

static void exchange(int count)
{
	int peer = !rank;

	fill(count);
	MPI_Sendrecv(ours, count, MPI_UINT32_T, peer, 0, theirs, count,
		     MPI_UINT32_T, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	for (int i = 0; i < count; i++)
		expect("a message", i, word_of(peer, count, i));
}

/* By default, a call that fails ends the job. */
int main(int argc, char **argv)
{
	int size;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	if (size != RANKS) {
		fprintf(stderr, "there are %d ranks, not %d\n", size, RANKS);
		MPI_Abort(MPI_COMM_WORLD, 1);
	}

	reduce(1);
	reduce(REDUCED_WORDS);
	for (int count = 1; count <= MAX_WORDS; count *= 16)
		exchange(count);

	printf("rank %d: all data is right\n", rank);
	return MPI_Finalize();
}
