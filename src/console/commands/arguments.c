/* Reading the arguments of commands. */
#include "console/commands/actions.h"

#include <stdlib.h>
#include <string.h>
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

void list_append(struct error *list, const char *item)
{
    const size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "", item);
}
