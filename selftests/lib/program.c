// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program.h"

static char command_line[256], output[1 << 16];

static pid_t start(int output_fd)
{
	char words[sizeof(command_line)], *rest = strcpy(words, command_line);
	posix_spawn_file_actions_t actions;
	char *argv[32] = {};
	pid_t pid;
	int error;

	for (size_t i = 0; rest && i < ARRAY_SIZE(argv) - 1; i++)
		argv[i] = strsep(&rest, " ");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
	error = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (error == ENOENT)
		test_skip("needs the program %s", argv[0]);
	assert_ok(error);
	return pid;
}

static __printf(1, 0) bool succeeds(const char *command, va_list args)
{
	int ends[2], status;
	FILE *stream;
	pid_t pid;

	vsnprintf(command_line, sizeof(command_line), command, args);
	assert_ok(pipe2(ends, O_CLOEXEC));
	pid = start(ends[1]);
	close(ends[1]);
	stream = assert_created(fdopen(ends[0], "r"));
	output[fread(output, 1, sizeof(output) - 1, stream)] = '\0';
	fclose(stream);
	assert_eq(waitpid(pid, &status, 0), pid);
	return !status;
}

const char *try_program(const char *command, ...)
{
	va_list args;
	bool succeeded;

	va_start(args, command);
	succeeded = succeeds(command, args);
	va_end(args);
	return succeeded ? output : NULL;
}

const char *run_program(const char *command, ...)
{
	va_list args;

	va_start(args, command);
	if (!succeeds(command, args))
		fail_at(ASSERTION(command_line), "%.*s",
			(int)strcspn(output, "\n"), output);
	va_end(args);
	return output;
}

long number_after(const char *text, const char *key)
{
	const char *found;
	char word[64];

	snprintf(word, sizeof(word), " %s ", key);
	found = strstr(text, word);
	return found ? strtol(found + strlen(word), NULL, 0) : -1;
}
