/* A function's row name, told apart from other instances of its template. One thread at a time. */
#ifndef SYMBOLS_DISTINCT_NAME_H
#define SYMBOLS_DISTINCT_NAME_H

#include "symbols/function_ranges.h"
#include "symbols/short_name.h"

/* The short name, unless another instance of the same template in `functions` has that too; then the whole name. So it
 * depends on the module alone, and not on what has allocated first. */
void distinct_name(char out[SHORT_NAME_SIZE], const char *symbol, struct function_ranges *functions);

#endif
