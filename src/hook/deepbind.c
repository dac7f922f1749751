/* A plug-in that is loaded with RTLD_DEEPBIND finds libc's functions before libllm's. So libc's own symbols are pointed
 * at the hooks before any plug-in is bound. That also covers dlsym on libc's handle, as Python's ctypes uses it. */
#include "base/mem.h"
#include "hook/extended.h"
#include "hook/got_patch.h"
#include "hook/real.h"
#include "tracker/heap/allocator.h"
#include "tracker/segment/losses.h"

void hooks_extend_to_plugins(const struct module *libc, const struct module *own)
{
    static const char *const names[] = {"malloc",        "free",           "calloc",  "realloc",  "memalign",
                                        "aligned_alloc", "posix_memalign", "valloc",  "pvalloc",  "mmap",
                                        "mmap64",        "munmap",         "mremap",  "sbrk",     "brk",
                                        "dlclose",       "prctl",          "syscall", "mlockall", "_exit"};
    SPARSE static struct redirection redirections[COUNT_OF(names)]; /* a hook may have little stack */
    static void *unused;

    /* Any other library between the two forwards to libc's symbol, and must not come back here. */
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (module_contains(libc, (uintptr_t)real_by_name(names[i])))
            redirections[count++] = (struct redirection){names[i], got_patch_find_function(own, names[i]), &unused};
    const bool has_own_allocator = !module_contains(libc, (uintptr_t)real.malloc);
    if (!got_patch_symbols(libc, redirections, count) || (has_own_allocator && !extended_hook_second_allocator(libc)))
        losses_add_blind_spot(WIRE_BLIND_EXTENDED_CALLS);
}
