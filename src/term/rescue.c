#include "rescue.h"

#include <signal.h>

#include "base/file.h"
#include "term/term.h"

static const int deadly[] = { SIGINT,  SIGTERM, SIGHUP,	 SIGQUIT, SIGSEGV, SIGBUS,
			      SIGFPE,  SIGILL,	SIGABRT, SIGTRAP, SIGSYS,  SIGXCPU,
			      SIGALRM, SIGUSR1, SIGUSR2, SIGPWR,  SIGIO,   SIGVTALRM };

/* A signal handler has nowhere else to look. */
static struct {
	volatile sig_atomic_t armed, asked_to_stop;
	int fd;
	struct termios modes;
	char sequence[256];
	size_t sequence_len;
	struct sigaction before[ARRAY_LEN(deadly)];
} rescue;

void term_rescue(void)
{
	if (!rescue.armed)
		return;
	rescue.armed = false;
	tcsetattr(rescue.fd, TCSANOW, &rescue.modes);
	file_write_all(rescue.fd, rescue.sequence, rescue.sequence_len);
}

static void on_deadly_signal(int number, siginfo_t *info, void *context)
{
	size_t i = 0;

	while (deadly[i] != number)
		i++;

	struct sigaction before = rescue.before[i];
	bool asks_to_stop = number == SIGINT || number == SIGTERM || number == SIGHUP;

	/* The program gets one chance to end in good order. */
	if (asks_to_stop && before.sa_handler != SIG_DFL && !rescue.asked_to_stop) {
		rescue.asked_to_stop = true;
		before.sa_handler(number);
		return;
	}
	term_rescue();
	if (asks_to_stop)
		before.sa_handler = SIG_DFL;
	sigaction(number, &before, NULL);
	/* A fault repeats by itself, and keeps its address that way. */
	if ((number != SIGSEGV && number != SIGBUS) || info->si_code <= 0)
		raise(number);
}

void rescue_arm(int fd, const struct termios *modes, struct str sequence)
{
	struct sigaction action = { .sa_sigaction = on_deadly_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };

	rescue.fd = fd;
	rescue.modes = *modes;
	rescue.sequence_len = MIN(sequence.len, sizeof(rescue.sequence));
	memcpy(rescue.sequence, sequence.ptr, rescue.sequence_len);
	rescue.armed = true;
	for (size_t i = 0; i < ARRAY_LEN(deadly); i++) {
		sigaction(deadly[i], NULL, &rescue.before[i]);
		if (rescue.before[i].sa_handler != SIG_IGN)
			sigaction(deadly[i], &action, NULL);
	}
}

void rescue_disarm(void)
{
	rescue.armed = false;
	for (size_t i = 0; i < ARRAY_LEN(deadly); i++)
		sigaction(deadly[i], &rescue.before[i], NULL);
}
