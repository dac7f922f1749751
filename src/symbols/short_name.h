/* A symbol as a row's name: demangled, with no parameters, version or clone suffix, and with only as much of its
 * template arguments as keeps it readable. Safe on any thread. */
#ifndef SYMBOLS_SHORT_NAME_H
#define SYMBOLS_SHORT_NAME_H

enum { SHORT_NAME_SIZE = 192 };

/* Takes any bytes, and writes safe text. A name that does not fit loses its middle, and ends in a hash of the whole. */
void short_name(char out[SHORT_NAME_SIZE], const char *symbol);

/* With all its template arguments, or if they do not fit, with that hash in their place. */
void short_name_whole(char out[SHORT_NAME_SIZE], const char *symbol);

/* A short name with no template arguments or hash at all: Pool::get for Pool<Mesh>::get. */
void short_name_bare(char out[SHORT_NAME_SIZE], const char *name);

#endif
