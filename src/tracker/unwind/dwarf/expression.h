/* Reduces a DWARF expression to a formula, so that a walk need not interpret it. Safe on any thread. */
#ifndef TRACKER_UNWIND_DWARF_EXPRESSION_H
#define TRACKER_UNWIND_DWARF_EXPRESSION_H

#include "tracker/unwind/dwarf/bytes.h"
#include "tracker/unwind/dwarf/rules.h"

/* With BASE_NONE if no formula says the same. `pc` is the place in the code, on which the rule for a PLT depends. */
struct formula cfi_expression_reduce(struct bytes expression, uintptr_t pc);

#endif
