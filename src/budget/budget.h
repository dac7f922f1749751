/* Limits on peaks, as users write them: "[GROUP:]GLOB=SIZE". budget/budget_result.h judges them. A zeroed list is
 * empty. One thread at a time. */
#ifndef BUDGET_BUDGET_H
#define BUDGET_BUDGET_H

#include "budget/capture_summary.h"

/* The limit of "GLOB=baseline": each row's peak in the baseline, with the tolerance on top. */
#define BUDGET_BASELINE (-1)

struct budget {
    size_t group;           /* of a summary */
    char *glob;             /* safe text, like the names that it matches */
    int64_t limit;          /* a peak may reach it */
    enum quantity quantity; /* of the limit, and so of the rows that it is for */
    int64_t time_limit;     /* "5m" is 5 MiB, but for a row of times it is this; else 0 */
};

struct budgets {
    struct budget *items;
    size_t count, capacity;
};

bool budgets_add(struct budgets *budgets, const char *text, struct error *error);

/* Appends the budgets of a file: one a line, with # comments. `text`, from text_file_read, is overwritten. A failure
 * names `path` and as many bad lines as fit. A file with no budget fails too. */
bool budgets_parse(struct budgets *budgets, char *text, const char *path, struct error *error);

void budgets_free(struct budgets *budgets);

/* "Audio", "platform:Total": what stands before the "=". */
struct text budget_subject(size_t group, const char *glob);

/* How far a peak may lie above the baseline's: by the larger of the two. */
struct tolerance {
    int64_t millionths; /* of the baseline's peak */
    int64_t bytes;
};

#define DEFAULT_TOLERANCE "5%,256K"

/* Reads a percentage, a size, or both with a comma between. */
bool tolerance_parse(const char *text, struct tolerance *tolerance, struct error *error);

int64_t tolerance_limit(const struct tolerance *tolerance, enum quantity quantity, int64_t baseline);

#endif
