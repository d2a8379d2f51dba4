// SPDX-License-Identifier: GPL-2.0
/* Takes samples and prints them, and asks the lab's model for its tallies. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"

#define MODEL_PORT   "/dev/lab/model"
#define MAX_MEASURES 128
#define MAX_SAMPLES  (64 * KIB)

struct series {
	char name[48];
	const char *unit;
	size_t count;
	int64_t values[MAX_SAMPLES];
};

bool recording;

/* Shared with children. Only one process records at a time. */
static struct series *all;
static int model = -1;

void samples_init(void)
{
	all = mmap(NULL, MAX_MEASURES * sizeof(*all), PROT_READ | PROT_WRITE,
		   MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	need(all == MAP_FAILED ? NULL : all, "room for the samples");
	if (!options.tallies)
		return;

	model = open(MODEL_PORT, O_RDWR);
	check(model < 0 ? -1 : 0, "-t needs the lab: " MODEL_PORT);
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static struct series *series_named(const char *name)
{
	for (struct series *each = all; each < all + MAX_MEASURES; each++) {
		if (!each->count)
			snprintf(each->name, sizeof(each->name), "%s", name);
		if (!strcmp(each->name, name))
			return each;
	}
	errx(EXIT_FAILURE, "too many measures");
}

void record(const char *name, const char *unit, int64_t value)
{
	struct series *series;

	if (!recording)
		return;

	series = series_named(name);
	if (series->count == MAX_SAMPLES)
		errx(EXIT_FAILURE, "too many samples of %s", name);
	series->unit = unit;
	series->values[series->count++] = value;
}

static void await_model(void)
{
	char answer[8] = "";

	if (read(model, answer, sizeof(answer) - 1) < 0 ||
	    strcmp(answer, "ok\n"))
		errx(EXIT_FAILURE, "the model gives no tally");
}

void tally_begin(const char *name)
{
	if (!recording || !options.tallies)
		return;

	dprintf(model, "tally begin %s\n", name);
	await_model();
}

void tally_end(const char *name, unsigned int operations)
{
	if (!recording || !options.tallies)
		return;

	dprintf(model, "tally end %u %s\n", operations, name);
	await_model();
}

uint64_t measure_begin(const char *name)
{
	tally_begin(name);
	return now_ns();
}

void measure_end(const char *name, uint64_t start, unsigned int operations)
{
	uint64_t elapsed = now_ns() - start;

	tally_end(name, operations);
	record(name, "ns", elapsed / operations);
}

static int compare(const void *left, const void *right)
{
	const int64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* By nearest rank, of values that are sorted. */
static int64_t percentile(const struct series *series, unsigned int percent)
{
	return series->values[(series->count * percent + 99) / 100 - 1];
}

static void print_row(struct series *series)
{
	qsort(series->values, series->count, sizeof(*series->values), compare);
	printf("%-36s %7zu %13" PRId64 " %13" PRId64 " %s\n", series->name,
	       series->count, percentile(series, 50), percentile(series, 99),
	       series->unit);
}

static void print_every_sample(const struct series *series)
{
	printf("samples\t%s\t%s\t", series->name, series->unit);
	for (size_t i = 0; i < series->count; i++)
		printf(" %" PRId64, series->values[i]);
	putchar('\n');
}

void samples_print(void)
{
	if (!options.prints_samples)
		printf("%-36s %7s %13s %13s\n", "measure", "samples", "median",
		       "p99");
	for (size_t i = 0; i < MAX_MEASURES && all[i].count; i++) {
		if (options.prints_samples)
			print_every_sample(&all[i]);
		else
			print_row(&all[i]);
	}
}
