/* Scanning the heap and loading the tracker from the prompt, and the views of a scan. One thread at a time. */
#ifndef CONSOLE_COMMANDS_SCAN_H
#define CONSOLE_COMMANDS_SCAN_H

#include "console/table_view.h"

struct console;

#define NO_SCAN "no scan is known at this moment; 'scan' makes one of a running process"

bool act_scan(struct console *console, const char *argument, struct error *error);
bool act_attach_or_load(struct console *console, const char *argument, struct error *error);
bool act_detach(struct console *console, const char *argument, struct error *error);

/* Takes in a scan that has ended, and shows it. */
void scan_follow(struct console *console);

table_maker make_scan_overview, make_holders;

/* Once, for a scan that the user has asked for elsewhere: in a recording, or at the exit under `run --scan`. */
void scan_show_unseen(struct console *console);

#endif
