#include "term/terminfo.h"

#include "base/xalloc.h"
#include "term/builtin.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <term.h>
#include <unistd.h>

struct choice {
    const char *name;
    const char *description; /* NULL for the one in the database */
    bool addressable;
};

static const char *capability(const char *name)
{
    const char *value = tigetstr(name);
    return value && (intptr_t)value != -1 ? value : "";
}

/* ncurses takes a description through the environment alone, which a launched program must get as it was. Returns
 * what to give to restore_database. */
static char *use_description(const char *description)
{
    const char *own = getenv("TERMINFO");
    char *saved = own ? xcopy_text(own) : NULL;
    if (description)
        setenv("TERMINFO", description, 1);
    return saved;
}

static void restore_database(char *saved)
{
    if (saved)
        setenv("TERMINFO", saved, 1);
    else
        unsetenv("TERMINFO");
    free(saved);
}

static bool load(struct choice *choice)
{
    int status;
    char *saved = use_description(choice->description);
    const bool loaded = setupterm(choice->name, STDOUT_FILENO, &status) == OK;
    restore_database(saved);
    if (loaded) {
        choice->addressable = *capability("cup");
        del_curterm(cur_term);
    }
    return loaded;
}

static const char *builtin_description(const char *name)
{
    for (const struct builtin_terminal *builtin = builtin_terminals; builtin->name; builtin++)
        if (strcmp(builtin->name, name) == 0)
            return builtin->description;
    return NULL;
}

static bool choose(struct choice *choice, struct error *error)
{
    const char *const names[] = {getenv("TERM"), "xterm-256color", "xterm", "vt100"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        *choice = (struct choice){.name = names[i]};
        if (!choice->name)
            continue;
        if (strcmp(choice->name, "dumb") == 0 || load(choice))
            return true;
        choice->description = builtin_description(choice->name);
        if (choice->description && load(choice))
            return true;
    }
    return error_set(error, "there is no terminfo entry for this terminal; install one (Debian: ncurses-base), or set "
                            "TERM=dumb for plain text");
}

bool terminfo_probe(bool *addressable, struct error *error)
{
    struct choice choice;
    const bool chosen = choose(&choice, error);
    *addressable = choice.addressable;
    return chosen;
}

SCREEN *terminfo_start(struct error *error)
{
    struct choice choice;
    if (!choose(&choice, error))
        return NULL;
    char *saved = use_description(choice.description);
    SCREEN *screen = newterm(choice.name, stdout, stdin);
    restore_database(saved);
    if (!screen)
        error_set(error, "cannot start the terminal '%s'; check $TERM, or set TERM=dumb for plain text", choice.name);
    return screen;
}

void terminfo_reset_sequence(char *bytes, size_t size)
{
    static const char *const names[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    snprintf(bytes, size, "%s", *capability("kmous") ? "\033[?1006;1000l" : "");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = capability(names[i]), *padding = strstr(value, "$<");
        const size_t used = strlen(bytes);
        snprintf(bytes + used, size - used, "%.*s", (int)(padding ? (size_t)(padding - value) : strlen(value)), value);
    }
}
