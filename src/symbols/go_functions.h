/* The table of functions that Go's runtime keeps for its tracebacks, and that stripping leaves. It knows the layout of
 * Go 1.18 and later on 64 bits, and trusts no byte. Safe on any thread. */
#ifndef SYMBOLS_GO_FUNCTIONS_H
#define SYMBOLS_GO_FUNCTIONS_H

#include <stddef.h>
#include <stdint.h>

/* `name` is the offset of the function's name in the table, and less than its size. */
typedef void go_function_visitor(void *context, uint64_t start, uint64_t size, size_t name);

/* `table` is the section .gopclntab. */
void go_functions_visit(const uint8_t *table, size_t size, go_function_visitor *visit, void *context);

#endif
