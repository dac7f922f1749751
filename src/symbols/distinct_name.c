#include "symbols/distinct_name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* How much of a mangled symbol comes before its first template argument, as _ZN4game4Pool does. It is 0 for the
 * standard library's, whose functions are wrappers. */
static size_t stem_length(const char *symbol)
{
    if (strncmp(symbol, "_Z", 2) != 0 || strncmp(symbol, "_ZN9__gnu_cxx", strlen("_ZN9__gnu_cxx")) == 0)
        return 0;
    const char *end = symbol;
    for (const char *at = symbol + 2; isdigit((unsigned char)*(at += strspn(at, "KLNORVZ")));) {
        char *identifier = NULL;
        const size_t length = strtoul(at, &identifier, 10);
        end = at = identifier + strnlen(identifier, length);
    }
    return (size_t)(end - symbol);
}

/* Text that every instance's symbol holds, which spares demangling most of the others. */
static const char *last_identifier(const char *bare)
{
    const char *last = strrchr(bare, ':');
    last = last ? last + 1 : bare;
    return strstr(bare, "operator") || strpbrk(last, "~{ \\.") ? "" : last;
}

static bool has_namesake(const char *symbol, const char *name, const char *whole, struct function_ranges *functions)
{
    char bare[SHORT_NAME_SIZE], other[SHORT_NAME_SIZE];
    short_name_bare(bare, name);
    const char *identifier = last_identifier(bare);
    const size_t stem = stem_length(symbol);
    size_t count = 0;
    const char *const *symbols = stem > 0 ? function_ranges_with_prefix(functions, symbol, stem, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (!strstr(symbols[i], identifier))
            continue;
        short_name(other, symbols[i]);
        if (strcmp(other, name) != 0)
            continue;
        short_name_whole(other, symbols[i]);
        if (strcmp(other, whole) != 0)
            return true;
    }
    return false;
}

void distinct_name(char out[SHORT_NAME_SIZE], const char *symbol, struct function_ranges *functions)
{
    char whole[SHORT_NAME_SIZE];
    short_name(out, symbol);
    if (!strstr(out, "<...>"))
        return;
    short_name_whole(whole, symbol);
    if (has_namesake(symbol, out, whole, functions))
        memcpy(out, whole, sizeof whole);
}
