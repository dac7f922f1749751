/* Reading the arguments of commands. */
#include "console/commands/actions.h"

#include <stdlib.h>
#include <strings.h>

bool parse_number(const char *text, int low, int high, int *number)
{
    char *end;
    const long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < low || value > high)
        return false;
    *number = (int)value;
    return true;
}

bool is_word(const char *argument, const char *word)
{
    return strcasecmp(argument, word) == 0;
}

void list_add(struct text *list, const char *item)
{
    text_append(list, "%s%s", *list->text ? ", " : "", item);
}
