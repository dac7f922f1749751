#include "cli/run/deferred_errors.h"

#include "cli/message.h"

#include <string.h>

void notices_warn(struct notices *notices, const struct error *warning)
{
    for (size_t i = 0; i < notices->count; i++)
        if (strcmp(notices->list[i].text, warning->text) == 0)
            return;
    if (notices->count < NOTICES_MOST)
        notices->list[notices->count++] = *warning;
    if (!notices->held)
        notices_release(notices);
}

void notices_fail(struct notices *notices, const struct error *failure)
{
    notices->failed = true;
    notices_warn(notices, failure);
}

void notices_release(struct notices *notices)
{
    notices->held = false;
    while (notices->printed < notices->count)
        message("%s", notices->list[notices->printed++].text);
}
