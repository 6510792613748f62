/* Restoring the terminal when there is no time to do it through ncurses. */
#pragma once

#include <termios.h>

#include "base/str.h"

/* `modes` and `sequence` are what puts the terminal at fd back as it was. */
void rescue_arm(int fd, const struct termios *modes, struct str sequence);
void rescue_disarm(void);
