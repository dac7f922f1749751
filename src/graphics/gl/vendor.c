#include "graphics/gl/vendor.h"

#include "base/hash.h"
#include "graphics/rhi.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void *vendor_adopt(const struct window_system *system, void *main)
{
    Dl_info info;
    if (!main || !llm_is_active() || !dladdr(main, &info))
        return main;
    rhi_begin();
    const uint32_t file = hash_name(info.dli_fname, strlen(info.dli_fname)) | 1;
    LEDGER_LOCKED();
    for (size_t slot = 0; slot < VENDOR_SLOT_COUNT; slot++) {
        struct vendor *vendor = &system->vendors[slot];
        if (vendor->file == 0 || vendor->file == file) {
            vendor->file = file;
            vendor->main = main;
            return system->mains[slot];
        }
    }
    dprintf(STDERR_FILENO, "libllm: --graphics follows %d drivers, and leaves out any more\n", VENDOR_SLOT_COUNT);
    return main;
}

void *vendor_get_proc_address(const struct window_system *system, size_t slot, const char *name)
{
    struct vendor *vendor = &system->vendors[slot];
    void *real = vendor->get_proc_address(name);
    if (!real)
        return NULL;
    for (size_t i = 0; system->call_names[i]; i++) {
        if (strcmp(name, system->call_names[i]) == 0) {
            vendor->calls[i] = real;
            return system->wrappers[slot][i];
        }
    }
    return gl_calls_wrap(&vendor->driver, name, real);
}
