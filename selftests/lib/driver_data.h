/* SPDX-License-Identifier: GPL-2.0 */
/* Driver data of every length, in both directions, for any driver's verbs. */
#ifndef SELFTESTS_DRIVER_DATA_H
#define SELFTESTS_DRIVER_DATA_H

#include "buffer.h"
#include "uverbs.h"

#define TAIL_SIZE 24
#define ROOM	  256

#define end_of(type, member) \
	(offsetof(type, member) + sizeof(((type *)0)->member))

struct span {
	size_t start, end;
};

#define SPAN(type, member) { offsetof(type, member), end_of(type, member) }

/* What a verb makes of bytes other than 0 after the request that it knows. */
enum tail {
	TAIL_UNSUPPORTED,
	TAIL_INVALID,
	TAIL_IGNORED,
};

struct verb {
	/* Run the verb with @driver, and destroy whatever it created. */
	int (*call)(const struct uverbs_io *driver);
	const void *request;
	size_t request_size;
	/* Anything shorter is EINVAL, unless @outcome_of_length decides. */
	size_t shortest_request;
	int (*outcome_of_length)(size_t size);
	enum tail tail;
	size_t response_size;
	/* Less room is EINVAL. So is none at all if @needs_response is set. */
	size_t shortest_response;
	bool needs_response;
	/* Or else, with less room the verb works and writes nothing. */
	bool responds_whole;
	/* The parts of the response that mean nothing yet. */
	struct span zero[3];
	/* The verb's own request, if @call reads it from there. */
	void *core;
	size_t core_size;
};

#define CORE_REQUEST(request) .core = &(request), .core_size = sizeof(request)

/* Returns @error, which is the outcome of creating the object. */
int destroy_if_created(const struct uverbs *file, int error, uint32_t command,
		       const uint32_t *handle);

/* The @call of the verbs that are alike on all NICs, and where they run. */
void use_for_calls(const struct uverbs *file, uint32_t pd);
int call_query_device(const struct uverbs_io *driver);
int call_alloc_pd(const struct uverbs_io *driver);
int call_reg_mr(const struct uverbs_io *driver);

/* Run @verb with its valid request. Returns 0 or an errno. */
int call_with_response(const struct verb *verb, void *response, size_t size);

void assert_request_lengths(const struct verb *verb);
void assert_unknown_tail(const struct verb *verb);

/* All of the room is written, unless there is no response, and no more. */
void assert_response_lengths(const struct verb *verb);

/* Memory that cannot be read or written gives EFAULT. */
void assert_bad_addresses(const struct verb *verb);

/* A valid request with one field changed, and the errno that it must get. */
struct mistake {
	int verb;
	struct span field;
	/* Its low bytes come first on every machine that Verbena supports. */
	uint64_t value;
	int error;
};

void assert_mistakes_are_refused(const struct verb *verbs,
				 const struct mistake *mistakes, size_t count);

/* The errnos of a bad request, as opposed to those of a device in trouble. */
bool is_refusal(int error);

/*
 * Give each verb TEST_ROUNDS requests that are spoilt at random. It must accept
 * or refuse each, the same way twice, write only within the room for its
 * response, and leave no page pinned.
 */
void assert_random_requests(const struct verb *verbs, size_t count);

#endif
