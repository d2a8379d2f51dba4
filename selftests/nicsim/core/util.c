// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/util.h"

void *zalloc(size_t size)
{
	void *memory = calloc(1, size ?: 1);

	if (!memory) {
		fputs("nicsim: out of memory\n", stderr);
		abort();
	}
	return memory;
}

int message_add(struct message *message, const char *format, ...)
{
	size_t used = strlen(message->text);
	va_list args;

	va_start(args, format);
	vsnprintf(message->text + used, sizeof(message->text) - used, format,
		  args);
	va_end(args);
	return -1;
}

bool parse_number(const char *text, u64 max, u64 *number)
{
	if (!*text || text[strspn(text, "0123456789")])
		return false;
	errno = 0;
	*number = strtoull(text, NULL, 10);
	return !errno && *number <= max;
}
