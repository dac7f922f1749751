/* A scan for a subcommand: waiting for it, and its result as plain text. Main thread only. */
#ifndef CLI_SCANNER_H
#define CLI_SCANNER_H

#include "scan/tables/overview.h"
#include "source/source_scan.h"

#include <stdio.h>

/* Shows progress on a terminal. */
bool scanner_scan(struct source *source, const struct scan_options *options, struct error *error);

/* Prints the overview of the scan in `tables`, in 80 columns or those of a wider terminal. */
void scanner_print(FILE *out, const struct tables *tables, const struct overview_options *options);

/* Prints a paragraph in 80 columns. */
void scanner_say(FILE *out, const char *text);

#endif
