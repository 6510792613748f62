/* The rates of a scene as a whole. */
#pragma once

#include "view/scene.h"

/* Once a sample. It also extends the series, since both come from the sockets that have moved. */
void meters_update(struct scene *scene, const struct conclusions *conclusions);

/* short_lived.c: the TCP connections that opened and closed since the sample before, unseen */
uint32_t short_lived_count(const struct tracker *tracker);
