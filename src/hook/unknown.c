#include "hook/unknown.h"

#include "base/mem.h"
#include "hook/forward.h"
#include "tracker/heap/allocator.h"
#include "tracker/segment/losses.h"

#include <string.h>

/* clang-format off */
#define EIGHT(X, high) X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define EACH_STUB(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) /* in octal */
/* clang-format on */

enum { STUB_COUNT = 040 };

static void *originals[STUB_COUNT];

/* An entry point that is hooked may be built on one that is not. */
static NEVER_INLINE void notice_call(const void *caller)
{
    if (!allocator_is_inner_call(caller))
        losses_add_blind_spot(WIRE_BLIND_UNKNOWN_CALL);
}

#define DEFINE_STUB(number)                                       \
    static uintptr_t stub_##number(SIX_WORDS)                     \
    {                                                             \
        notice_call(__builtin_return_address(0));                 \
        return ((any_call *)originals[number])(a, b, c, d, e, f); \
    }
#define LIST_STUB(number) stub_##number,

EACH_STUB(DEFINE_STUB)

static bool has_any(const char *name, const char *const *words, bool at_start)
{
    for (; *words; words++)
        if (at_start ? strstr(name, *words) == name : strstr(name, *words) != NULL)
            return true;
    return false;
}

static bool may_allocate_or_free(const char *name)
{
    static const char *const families[] = {"mi_", "tc_", "je_", "scalable_", NULL};
    static const char *const allocating[] = {"alloc", "dup", "memalign", "expand", NULL};
    static const char *const asking[] = {"_size", "msize",   "stats",   "info",    "opt", "ctl",
                                         "mode",  "command", "nallocx", "sallocx", NULL};
    if (!has_any(name, families, true) && !strstr(name, "allocx"))
        return false;
    if (strstr(name, "free"))
        return !strstr(name, "register");
    return has_any(name, allocating, false) && !has_any(name, asking, false);
}

struct search {
    const struct redirection *known;
    size_t known_count;
    struct redirection *found;
    size_t count; /* may pass STUB_COUNT */
};

static void consider(const char *name, void *context)
{
    static any_call *const stubs[STUB_COUNT] = {EACH_STUB(LIST_STUB)};
    struct search *search = context;
    if (!may_allocate_or_free(name) || redirection_find(search->known, search->known_count, name))
        return;
    const size_t at = search->count++;
    if (at < STUB_COUNT)
        search->found[at] = (struct redirection){name, (void *)stubs[at], &originals[at]};
}

bool unknown_calls_watch(const struct module *allocator, const struct redirection *known, size_t known_count)
{
    SPARSE static struct redirection found[STUB_COUNT];
    struct search search = {known, known_count, found, 0};
    got_patch_list_functions(allocator, consider, &search);
    return search.count == 0 || (search.count <= STUB_COUNT && got_patch_all(allocator, found, search.count));
}
