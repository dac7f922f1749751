/* What `llmtop attach` calls. A library that is loaded so late comes behind libc, and nothing is bound to its hooks. So
 * each hooked function's bindings are pointed at its hook, for good: after a detach the hooks only forward. */
#include "base/mem.h"
#include "hook/got_patch.h"
#include "hook/real.h"
#include "tracker/heap/allocator.h"
#include "tracker/heap/earlier.h"
#include "tracker/tracker.h"

#include <string.h>

HOOK void llm_attach_(struct wire_attach *request);

enum { MOST_HOOKS = 128 };

/* The hooks, each with the first library that defines its function. The executable's own would win under a preload too.
 */
SPARSE static struct {
    struct module own;
    struct redirection redirections[MOST_HOOKS];
    struct module libraries[MOST_HOOKS];
    void *originals[MOST_HOOKS];
    size_t count;
} late;

void *hooks_find_function(const struct module *module, const char *name)
{
    return got_patch_find_function(module, name);
}

struct search {
    const char *name;
    size_t to_skip;
    bool skips_libllm;
    struct module found;
};

static int try_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    const void *function = got_patch_find_function(&(const struct module){.info = *info}, search->name);
    if (search->to_skip > 0)
        search->to_skip--;
    else if (function)
        search->found = module_around(function);
    return search->found.end != 0 && !(search->skips_libllm && module_is_libllm(&search->found));
}

struct module hooks_find_allocator(void)
{
    struct search search = {.name = "malloc", .to_skip = 1, .skips_libllm = true};
    dl_iterate_phdr(try_module, &search);
    return search.found;
}

/* Not dlsym, which gives a stub in an executable that is not position-independent; that stub would lead to the hook. */
static struct module first_definer(const char *name, bool may_be_executable)
{
    struct search search = {.name = name, .to_skip = !may_be_executable};
    dl_iterate_phdr(try_module, &search);
    return search.found;
}

/* Those of one library stand together. */
static void add_hook(const char *name, void *unused)
{
    (void)unused;
    if (strncmp(name, "llm_", strlen("llm_")) == 0)
        return;
    const struct module library = first_definer(name, false);
    if (library.start == late.own.start || late.count == MOST_HOOKS)
        return;
    size_t at = late.count++;
    for (; at > 0 && late.libraries[at - 1].start > library.start; at--) {
        late.libraries[at] = late.libraries[at - 1];
        late.redirections[at] = late.redirections[at - 1];
    }
    late.libraries[at] = library;
    late.redirections[at] = (struct redirection){name, got_patch_find_function(&late.own, name), NULL};
    real_replace(name, got_patch_find_function(&library, name));
}

/* glibc's loader keeps its own pointers to malloc and free. */
static bool bind_hooks(void)
{
    late.count = 0;
    got_patch_list_functions(&late.own, add_hook, NULL);
    for (size_t i = 0; i < late.count; i++)
        late.redirections[i].original = &late.originals[i];
    bool complete = true;
    for (size_t first = 0, end = 0; first < late.count; first = end) {
        while (end < late.count && late.libraries[end].start == late.libraries[first].start)
            end++;
        complete &= got_patch_all(&late.libraries[first], late.redirections + first, end - first);
    }
    return complete && got_patch_copies(&allocator_traits.loader, late.redirections, late.count);
}

static enum wire_attach_result reach_allocator(void)
{
    static enum wire_attach_result result;
    if (result != WIRE_ATTACH_UNANSWERED)
        return result;
    late.own = module_around(&late);
    const struct module first = first_definer("malloc", true);
    if (first.start == late.own.start)
        return result = WIRE_ATTACH_DONE; /* it was linked or preloaded */
    if (first.start != first_definer("malloc", false).start || tracker_runs_beside_sanitizer())
        return result = WIRE_ATTACH_OUT_OF_REACH;
    tracker_detach(); /* switches in its environment may have started it, blind */
    result = bind_hooks() ? WIRE_ATTACH_DONE : WIRE_ATTACH_NO_REBINDING;
    allocator_adopt(&first);
    return result;
}

void llm_attach_(struct wire_attach *request)
{
    if (request->version != WIRE_VERSION)
        return;
    if (request->is_detach) {
        request->result = earlier_is_known() && tracker_detach() ? WIRE_ATTACH_DONE : WIRE_ATTACH_NOT_ATTACHED;
        return;
    }
    request->result = reach_allocator();
    if (request->result == WIRE_ATTACH_DONE)
        request->result = tracker_attach(request);
}
