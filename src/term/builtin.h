/* Descriptions of common terminals, for a machine with no terminfo database. The build takes them from its own. */
#ifndef TERM_BUILTIN_H
#define TERM_BUILTIN_H

struct builtin_terminal {
    const char *name;
    const char *description; /* compiled, in the form that $TERMINFO may hold in place of a folder */
};

/* Ends with a row that has no name. */
extern const struct builtin_terminal builtin_terminals[];

#endif
