// SPDX-License-Identifier: GPL-2.0
#include "core/trace.h"

static void put(struct trace *trace, const char *text, bool needs_comma)
{
	if (trace->file)
		fputs(text, trace->file);
	trace->needs_comma = needs_comma;
}

/* Returns false if there is no file to write the value to. */
static bool put_key(struct trace *trace, const char *key)
{
	if (!trace->file)
		return false;
	put(trace, trace->needs_comma ? ", " : "", true);
	if (key)
		fprintf(trace->file, "\"%s\": ", key);
	return true;
}

void trace_begin(struct trace *trace)
{
	put(trace, "{", false);
}

void trace_end(struct trace *trace)
{
	put(trace, "}\n", false);
}

void trace_flush(struct trace *trace)
{
	if (trace->file)
		fflush(trace->file);
}

void trace_begin_array(struct trace *trace, const char *key)
{
	put_key(trace, key);
	put(trace, "[", false);
}

void trace_end_array(struct trace *trace)
{
	put(trace, "]", true);
}

void trace_number(struct trace *trace, const char *key, u64 value)
{
	if (put_key(trace, key))
		fprintf(trace->file, "%llu", value);
}

void trace_hex(struct trace *trace, const char *key, const void *data,
	       size_t size)
{
	static const char digits[] = "0123456789abcdef";
	const u8 *bytes = data;

	if (!put_key(trace, key))
		return;
	fputc('"', trace->file);
	for (size_t i = 0; i < size; i++) {
		fputc_unlocked(digits[bytes[i] >> 4], trace->file);
		fputc_unlocked(digits[bytes[i] & 0xf], trace->file);
	}
	fputc('"', trace->file);
}

/* The length of the well-formed multi-byte UTF-8 sequence at @text, or 0. */
static size_t utf8_length(const u8 *text)
{
	static const u32 smallest[] = { [2] = 0x80, 0x800, 0x10000 };
	size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
	u32 code = text[0] & (0x7f >> length);

	if (text[0] < 0xc0 || text[0] >= 0xf8)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < smallest[length] || code > 0x10ffff)
		return 0;
	return code >= 0xd800 && code <= 0xdfff ? 0 : length;
}

/* Writes the character at @text and returns how many bytes it took up. */
static size_t put_character(FILE *file, const u8 *text)
{
	size_t length = *text < 0x80 ? 1 : utf8_length(text);

	if (!length)
		fputs("\\ufffd", file);
	else if (*text == '"' || *text == '\\')
		fprintf(file, "\\%c", *text);
	else if (*text < ' ')
		fprintf(file, "\\u%04x", *text);
	else
		fwrite(text, 1, length, file);
	return length ?: 1;
}

void trace_string(struct trace *trace, const char *key, const char *text)
{
	if (!put_key(trace, key))
		return;
	fputc('"', trace->file);
	while (*text)
		text += put_character(trace->file, (const u8 *)text);
	fputc('"', trace->file);
}
