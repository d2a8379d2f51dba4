// SPDX-License-Identifier: GPL-2.0
/* Every operation on RC, UC, XRC and DC, with every byte checked. */
#include <stdlib.h>

#include "lib/connected_cases.h"
#include "lib/mlx5.h"

static void one_dci_reaches_several_dcts(void)
{
	struct pair one = mlx5_pair(DC), other = mlx5_pair(DC);

	other.sender = one.sender;
	for (size_t size = 100; size < 104; size++)
		assert_delivers(size % 2 ? &one : &other, size);
}

/* These variables make libmlx5 ask the driver for something else. */
static void with_library_option(long index)
{
	static const char *const options[][2] = {
		{ "MLX5_CQE_SIZE", "128" },
		{ "MLX5_SHUT_UP_BF", "1" },
		{ "MLX5_QP_SIGNATURE", "1" },
	};
	struct pair pair;

	assert_ok(setenv(options[index][0], options[index][1], 1));
	pair = mlx5_pair(RC);
	assert_sends(&pair);
}

const struct family *const family = &mlx5_family;

const struct test tests[] = {
	TEST_WITH(every_operation, "rc", RC),
	TEST_WITH(every_operation, "uc", UC),
	TEST_WITH(every_operation, "xrc", XRC),
	TEST_WITH(every_operation, "dc", DC),
	TEST_WITH(rings_wrap_around, "rc", RC),
	TEST_WITH(rings_wrap_around, "dc", DC),
	TEST(one_dci_reaches_several_dcts),
	TEST_WITH(with_library_option, "long_cqes", 0),
	TEST_WITH(with_library_option, "no_blueflame", 1),
	TEST_WITH(with_library_option, "signed_wqes", 2),
	{},
};
