// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver_data.h"
#include "host.h"
#include "random.h"

/* Memory that ends @size bytes before an inaccessible page. */
static uint8_t *before_a_hole(size_t size)
{
	size_t page = getpagesize(), room = (size / page + 1) * page;
	uint8_t *hole = memory_alloc(room + page) + room;

	assert_ok(mprotect(hole, page, PROT_NONE));
	return hole - size;
}

/* The first @size bytes of the valid request and a zero tail, and no more. */
static uint8_t *request_of_size(const struct verb *verb, size_t size)
{
	uint8_t *request = memset(before_a_hole(size), 0, size);

	if (verb->request)
		memcpy(request, verb->request,
		       size < verb->request_size ? size : verb->request_size);
	return request;
}

static int call_with_request(const struct verb *verb, const void *request,
			     size_t size)
{
	uint8_t response[ROOM];

	return verb->call(&(struct uverbs_io){
		request, size, response,
		verb->needs_response ? verb->response_size : 0 });
}

int destroy_if_created(const struct uverbs *file, int error, uint32_t command,
		       const uint32_t *handle)
{
	if (!error)
		assert_ok(uverbs_destroy(file, command, *handle, NULL));
	return error;
}

static const struct uverbs *calls_file;
static uint32_t calls_pd;

void use_for_calls(const struct uverbs *file, uint32_t pd)
{
	calls_file = file;
	calls_pd = pd;
}

int call_query_device(const struct uverbs_io *driver)
{
	struct ib_uverbs_query_device_resp limits;

	return uverbs_query_device(calls_file, &limits, driver);
}

int call_alloc_pd(const struct uverbs_io *driver)
{
	uint32_t pd;
	int error = uverbs_alloc_pd(calls_file, &pd, driver);

	return destroy_if_created(calls_file, error,
				  IB_USER_VERBS_CMD_DEALLOC_PD, &pd);
}

int call_reg_mr(const struct uverbs_io *driver)
{
	uint32_t mr;
	int error = uverbs_reg_mr(calls_file, calls_pd, &mr, driver);

	return destroy_if_created(calls_file, error, IB_USER_VERBS_CMD_DEREG_MR,
				  &mr);
}

int call_with_response(const struct verb *verb, void *response, size_t size)
{
	return verb->call(&(struct uverbs_io){
		verb->request, verb->request_size, response, size });
}

static int outcome_of_length(const struct verb *verb, size_t size)
{
	if (verb->outcome_of_length)
		return verb->outcome_of_length(size);
	return size < verb->shortest_request ? EINVAL : 0;
}

void assert_request_lengths(const struct verb *verb)
{
	for (size_t size = 0; size <= verb->request_size + TAIL_SIZE;
	     size += size <= verb->request_size ? 1 : TAIL_SIZE - 1) {
		test_step("%zu bytes", size);
		assert_errno(call_with_request(
				     verb, request_of_size(verb, size), size),
			     outcome_of_length(verb, size));
	}
}

void assert_unknown_tail(const struct verb *verb)
{
	/* Up to 8 bytes reach the kernel inline, and more by address. */
	static const size_t tails[] = { 1, 8, TAIL_SIZE, 4000 };
	static const int errors[] = {
		[TAIL_UNSUPPORTED] = EOPNOTSUPP,
		[TAIL_INVALID] = EINVAL,
		[TAIL_IGNORED] = 0,
	};
	int expected = errors[verb->tail];

	for (size_t i = 0; i < ARRAY_SIZE(tails); i++) {
		size_t size = verb->request_size + tails[i];
		uint8_t *first = request_of_size(verb, size);
		uint8_t *last = request_of_size(verb, size);

		test_step("a tail of %zu bytes", tails[i]);
		first[verb->request_size] = 1;
		last[size - 1] = 0x80;
		assert_errno(call_with_request(verb, first, size), expected);
		assert_errno(call_with_request(verb, last, size), expected);
	}
}

static void assert_zero_where_unused(const struct verb *verb,
				     const uint8_t *response, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		bool unused = i >= verb->response_size;

		for (size_t s = 0; s < ARRAY_SIZE(verb->zero); s++)
			unused |= i >= verb->zero[s].start &&
				  i < verb->zero[s].end;
		test_step("byte %zu of %zu", i, size);
		if (unused)
			assert_eq(response[i], 0);
	}
}

static void assert_responds(const struct verb *verb, size_t size)
{
	static const uint8_t poisons[] = { POISON, (uint8_t)~POISON };
	uint8_t responses[ARRAY_SIZE(poisons)][ROOM];

	for (size_t i = 0; i < ARRAY_SIZE(poisons); i++) {
		test_step("room for %zu bytes", size);
		memset(responses[i], poisons[i], ROOM);
		assert_ok(call_with_response(verb, responses[i], size));
		assert_filled(responses[i] + size, ROOM - size, poisons[i]);
		assert_zero_where_unused(verb, responses[i], size);
	}

	/* A byte that kept both poisons was never written. */
	for (size_t i = 0; i < size; i++) {
		test_step("byte %zu of %zu", i, size);
		assert_true(responses[0][i] != poisons[0] ||
			    responses[1][i] != poisons[1]);
	}
}

static void assert_writes_nothing(const struct verb *verb, size_t size,
				  int error)
{
	uint8_t response[ROOM];

	test_step("room for %zu bytes", size);
	memset(response, POISON, ROOM);
	assert_errno(call_with_response(verb, response, size), error);
	assert_filled(response, ROOM, POISON);
}

void assert_response_lengths(const struct verb *verb)
{
	size_t exact = verb->response_size, least = verb->shortest_response;
	size_t sizes[] = { 0,	      1,     least,	exact / 2,
			   exact - 1, exact, exact + 1, exact + TAIL_SIZE };

	if (!exact)
		return assert_writes_nothing(verb, TAIL_SIZE, 0);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		if (sizes[i] < least && (sizes[i] || verb->needs_response))
			assert_writes_nothing(verb, sizes[i], EINVAL);
		else if (sizes[i] < exact && verb->responds_whole)
			assert_writes_nothing(verb, sizes[i], 0);
		else
			assert_responds(verb, sizes[i]);
	}
}

void assert_bad_addresses(const struct verb *verb)
{
	bool is_read = verb->request_size || verb->tail != TAIL_IGNORED;
	size_t size = verb->shortest_request > TAIL_SIZE ?
			      verb->shortest_request :
			      TAIL_SIZE;
	uint8_t *hole = before_a_hole(0);

	test_step("bad addresses");
	assert_errno(call_with_request(verb, hole, size), is_read ? EFAULT : 0);
	if (verb->response_size)
		assert_errno(call_with_response(verb, hole - 1,
						verb->response_size),
			     EFAULT);
}

void assert_mistakes_are_refused(const struct verb *verbs,
				 const struct mistake *mistakes, size_t count)
{
	long pinned = pinned_pages();

	for (size_t i = 0; i < count; i++) {
		struct verb verb = verbs[mistakes[i].verb];
		struct span field = mistakes[i].field;
		uint8_t request[ROOM], response[ROOM];

		test_step("mistake %zu", i);
		verb.request = memcpy(request, verb.request, verb.request_size);
		memcpy(request + field.start, &mistakes[i].value,
		       field.end - field.start);
		assert_errno(call_with_response(&verb, response,
						verb.response_size),
			     mistakes[i].error);
		assert_eq(pinned_pages(), pinned);
	}
}

bool is_refusal(int error)
{
	static const int refusals[] = { EINVAL,	 EOPNOTSUPP, ENOMEM, EFAULT,
					EPERM,	 EACCES,     ENOENT, EBADF,
					ENODATA, ENETUNREACH };

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		if (error == refusals[i])
			return true;
	}
	return false;
}

struct attempt {
	uint8_t core[ROOM], request[ROOM];
	size_t size, room;
};

static void spoil(const struct verb *verb, struct attempt *attempt)
{
	if (random_one_in(8))
		attempt->size = random_below(verb->request_size + TAIL_SIZE);
	if (random_one_in(8))
		attempt->room = random_below(verb->response_size + TAIL_SIZE);
	if (random_one_in(2))
		random_spoil(attempt->core, verb->core_size);
	for (int fields = random_below(3); fields; fields--)
		random_spoil(attempt->request, attempt->size);
}

static int try_attempt(const struct verb *verb, const struct attempt *attempt,
		       uint8_t *hole)
{
	uint8_t response[ROOM];
	int error;

	memset(response, POISON, ROOM);
	if (verb->core)
		memcpy(verb->core, attempt->core, verb->core_size);
	error = verb->call(&(struct uverbs_io){
		memcpy(hole - attempt->size, attempt->request, attempt->size),
		attempt->size, response, attempt->room });

	if (!is_refusal(error))
		assert_ok(error);
	assert_filled(response + attempt->room, ROOM - attempt->room, POISON);
	return error;
}

/* A request that was accepted is spoilt further, to get past the first checks. */
static void walk_from_the_valid_request(const struct verb *verb, size_t index)
{
	struct attempt valid = { .size = verb->request_size,
				 .room = verb->response_size };
	unsigned long rounds = test_setting("TEST_ROUNDS", 40);
	uint8_t *hole = before_a_hole(ROOM) + ROOM;
	long pinned = pinned_pages();
	struct attempt last;

	if (verb->core)
		memcpy(valid.core, verb->core, verb->core_size);
	if (verb->request)
		memcpy(valid.request, verb->request, verb->request_size);
	last = valid;

	random_start(index);
	for (unsigned long round = 0; round < rounds; round++) {
		struct attempt next = random_one_in(16) ? valid : last;
		int error;

		test_step("verb %zu, round %lu", index, round);
		spoil(verb, &next);
		error = try_attempt(verb, &next, hole);
		if (!error)
			last = next;
		if (error != ENOMEM && random_one_in(8))
			assert_errno(try_attempt(verb, &next, hole), error);
		assert_eq(pinned_pages(), pinned);
	}
	assert_ok(try_attempt(verb, &valid, hole));
}

void assert_random_requests(const struct verb *verbs, size_t count)
{
	require_verbena("is not known to survive random requests");
	require_disruption();
	for (size_t i = 0; i < count; i++) {
		if (verbs[i].call)
			walk_from_the_valid_request(&verbs[i], i);
	}
}
