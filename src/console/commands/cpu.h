/* What the command table's rows for sampled stacks run and make. One thread at a time. */
#ifndef CONSOLE_COMMANDS_CPU_H
#define CONSOLE_COMMANDS_CPU_H

#include "console/commands/actions.h"
#include "console/table_view.h"

action act_cpu;
table_maker make_cpu;

#endif
