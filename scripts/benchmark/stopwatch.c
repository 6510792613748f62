/*
 * usage: stopwatch PROGRAM [ARGUMENT...]
 *
 * Runs a program with its output on a pipe, and prints its wall time and CPU time in seconds and
 * its peak memory in KiB. This is not done from Python, because a child's peak includes the memory
 * that it had before exec, and because starting a child there takes longer than a small listing.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	SPLICE_BYTES = 1 << 20
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	/* The child sets this, so that the fork is not timed. */
	double *start = mmap(NULL, sizeof(*start), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct rusage usage;
	int output[2];
	int status;

	if (argc < 2)
		errx(1, "no program to run");
	if (start == MAP_FAILED || sink < 0 || pipe2(output, O_CLOEXEC) < 0)
		err(1, "cannot prepare");

	pid_t child = fork();

	if (child < 0)
		err(1, "cannot fork");
	if (child == 0) {
		dup2(output[1], STDOUT_FILENO);
		*start = now();
		execv(argv[1], argv + 1);
		err(1, "cannot run %s", argv[1]);
	}
	close(output[1]);
	while (splice(output[0], NULL, sink, NULL, SPLICE_BYTES, 0) > 0)
		continue;
	if (wait4(child, &status, 0, &usage) < 0)
		err(1, "cannot wait");

	double wall = now() - *start;

	printf("%.6f %.6f %ld\n", wall, seconds(usage.ru_utime) + seconds(usage.ru_stime),
	       usage.ru_maxrss);
	return status != 0;
}
