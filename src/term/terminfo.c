#include "term/terminfo.h"

#include "base/mem.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <term.h>
#include <unistd.h>

static const char *capability(const char *name)
{
    const char *value = tigetstr(name);
    return value && (intptr_t)value != -1 ? value : "";
}

const char *terminfo_choose(struct error *error)
{
    const char *const names[] = {getenv("TERM"), "xterm-256color", "xterm", "vt100"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int status;
        if (!names[i] || setupterm(names[i], STDOUT_FILENO, &status) != OK)
            continue;
        const bool addressable = *capability("cup");
        del_curterm(cur_term);
        if (addressable)
            return names[i];
        error_set(error, "the terminal '%s' cannot show the console; set $TERM, or use 'llmtop exec' for plain text",
                  names[i]);
        return NULL;
    }
    error_set(error, "there is no terminfo entry for this terminal; install one (Debian: ncurses-base), or use "
                     "'llmtop exec' for plain text");
    return NULL;
}

void terminfo_farewell(char *bytes, size_t size)
{
    static const char *const names[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    snprintf(bytes, size, "%s", *capability("kmous") ? "\033[?1006;1000l" : "");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = capability(names[i]), *padding = strstr(value, "$<");
        const size_t used = strlen(bytes);
        snprintf(bytes + used, size - used, "%.*s", (int)(padding ? (size_t)(padding - value) : strlen(value)), value);
    }
}
