// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/source.h"

const struct event_source kernel_code_source = { .id = NO_SOURCE };
