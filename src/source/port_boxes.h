#pragma once

#include "base/str.h"
#include "source/trace_abi.h"

/*
 * Sets boxes that cover every pair of ports that sock_diag bytecode, which may be empty, can pass.
 */
void port_boxes_cover(struct port_boxes *boxes, struct str bytecode);
