// SPDX-License-Identifier: GPL-2.0
/* Data that is copied into the send queue at the time of posting. */
#include "requests.h"

#define CHAIN 8

/* Returns how much a request may carry. */
static u32 inline_pair_create(struct pair *pair)
{
	pair->from.cap.max_inline_data = MAX_INLINE;
	pair_create(pair);
	skip_unless(pair->from.cap.max_inline_data,
		    "the device has no inline data");
	return min_t(u32, pair->from.cap.max_inline_data, MAX_INLINE);
}

/* The address is a virtual one, and the key means nothing. */
static void add_inline(struct request *request, const u8 *bytes, u32 length)
{
	request->wr.send_flags |= IB_SEND_INLINE;
	request_add(request, (struct ib_sge){ .addr = (uintptr_t)bytes,
					      .length = length,
					      .lkey = 0xdead00 });
}

static void pass_inline(bool in_pieces)
{
	u8 *source = case_alloc(MAX_INLINE);
	struct request request;
	struct pair pair = {};
	u32 most = inline_pair_create(&pair);
	const u8 *pattern = pair.from.buffer->bytes;

	for (u32 length = 1; length <= most; length += length < 48 ? 1 : 13) {
		u32 head = in_pieces ? length / 3 : 0;
		bool sends = length % 2;

		step("%u bytes", length);
		memcpy(source, pattern, length);
		request_init(&request, sends ? IB_WR_SEND : IB_WR_RDMA_WRITE,
			     1);
		request_aim(&request, &pair.to, 7);
		if (in_pieces)
			add_inline(&request, source, head);
		add_inline(&request, source + head, length - head);
		post(&pair.from, &request);

		/* A send has had to wait, so it would show a late read. */
		memset(source, 0xff, length);
		if (sends) {
			post_receive(&pair.to, 2, 7, MAX_INLINE);
			assert_eq(assert_received(&pair.to, 2, IB_WC_SUCCESS)
					  .byte_len,
				  length);
		}
		assert_sent(&pair.from, 1, IB_WC_SUCCESS);
		assert_arrived(pair.to.buffer, 7, pattern, length);
		assert_untouched(pair.to.buffer);
	}
}

void inline_data(void)
{
	pass_inline(false);
}

/* Beyond 32 bytes, the in-tree hns driver misplaces the second piece. */
void inline_data_in_pieces(void)
{
	pass_inline(true);
}

/* No request of a chain may overwrite the one before, wherever rings end. */
static void write_chains(u32 granule)
{
	struct request *chain = case_alloc(CHAIN * sizeof(*chain));
	struct pair pair = {};
	u32 choices = inline_pair_create(&pair) / granule;
	const u8 *pattern = pair.from.buffer->bytes;
	u32 lengths[CHAIN], count = 0;

	while (count < 6 * pair.from.cap.max_send_wr) {
		step("from request %u", count);
		for (int i = 0; i < CHAIN; i++, count++) {
			lengths[i] = granule * (1 + count * 7 % choices);
			request_init(&chain[i], IB_WR_RDMA_WRITE, i);
			request_aim(&chain[i], &pair.to, i * MAX_INLINE);
			add_inline(&chain[i], pattern + i, lengths[i]);
		}
		requests_chain(chain, CHAIN);
		post(&pair.from, chain);
		for (int i = 0; i < CHAIN; i++) {
			assert_sent(&pair.from, i, IB_WC_SUCCESS);
			assert_arrived(pair.to.buffer, i * MAX_INLINE,
				       pattern + i, lengths[i]);
		}
	}
	assert_untouched(pair.to.buffer);
}

void inline_data_in_whole_sges(void)
{
	write_chains(16);
}

/* The in-tree hns driver rounds the room for these down. */
void inline_data_of_odd_lengths(void)
{
	write_chains(1);
}
