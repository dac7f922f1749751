/* Hooks that need not know their function's type. Such a function takes at most six words and returns at most one: on
 * each ABI that Linux runs on, spare arguments and an unused result are harmless. */
#ifndef HOOK_FORWARD_H
#define HOOK_FORWARD_H

#include "hook/real.h"

#include <stdint.h>

#define SIX_WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f

typedef uintptr_t any_call(SIX_WORDS);

/* Exports `function`, which runs the statement `first` and then the next definition. */
#define DEFINE_FORWARDER(function, first)                                     \
    REAL_DECLARE(function);                                                   \
    HOOK uintptr_t forward_##function(SIX_WORDS) __asm__(#function);          \
    uintptr_t forward_##function(SIX_WORDS)                                   \
    {                                                                         \
        first;                                                                \
        return ((any_call *)real_lookup(&real_##function))(a, b, c, d, e, f); \
    }

#endif
