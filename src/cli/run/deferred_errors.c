#include "cli/run/deferred_errors.h"

#include "cli/message.h"

#include <string.h>

void deferred_errors_warn(struct deferred_errors *errors, const struct error *warning)
{
    for (size_t i = 0; i < errors->count; i++)
        if (strcmp(errors->list[i].text, warning->text) == 0)
            return;
    if (errors->count < DEFERRED_ERRORS_MOST)
        errors->list[errors->count++] = *warning;
    if (!errors->held)
        deferred_errors_release(errors);
}

void deferred_errors_fail(struct deferred_errors *errors, const struct error *failure)
{
    errors->failed = true;
    deferred_errors_warn(errors, failure);
}

void deferred_errors_release(struct deferred_errors *errors)
{
    errors->held = false;
    while (errors->printed < errors->count)
        message("%s", errors->list[errors->printed++].text);
}
