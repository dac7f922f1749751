/* Stands between libglvnd and the vendors' drivers that it loads. Any thread.
 *
 * libglvnd chooses and opens its vendors as it always does. Each has one entry point, which libglvnd finds by dlsym,
 * and through which it gets the vendor's getProcAddress. It is given a forwarding one of each instead. */
#ifndef GRAPHICS_GL_VENDOR_H
#define GRAPHICS_GL_VENDOR_H

#include "graphics/gl/context.h"

/* libglvnd does not tell a vendor's function which vendor it is meant for. So each place for a vendor has a set of
 * functions of its own: SLOT(INDEX) for each. */
#define VENDOR_SLOTS(SLOT) SLOT(0) SLOT(1) SLOT(2) SLOT(3)
enum { VENDOR_SLOT_COUNT = 4, VENDOR_MOST_CALLS = 16 };

struct vendor {
    uint32_t file; /* a hash of its path, since it may be unloaded and come back elsewhere; 0 in a free slot */
    void *main;
    void *(*get_proc_address)(const char *name);
    void *_Atomic calls[VENDOR_MOST_CALLS]; /* of the window system, in the order of its table */
    struct gl_driver driver;
};

struct window_system {
    const char *main_name;
    const char *const *call_names; /* ends with NULL */
    struct vendor *vendors;        /* one for each slot, like the next two */
    void *const *mains;
    void *const (*wrappers)[VENDOR_MOST_CALLS];
};

extern const struct window_system glx_window_system, egl_window_system;

/* What libglvnd is to call in place of that entry point. */
void *vendor_adopt(const struct window_system *system, void *main);

/* A slot's getProcAddress. */
void *vendor_get_proc_address(const struct window_system *system, size_t slot, const char *name);

/* A window system's table has a row CALL(SLOT, TYPE, NAME, (PARAMETERS), (ARGUMENTS)) for each function that it wraps,
 * and the wrapper is on_NAME(vendor, ARGUMENTS). */
#define VENDOR_SPREAD(...) , ##__VA_ARGS__
#define VENDOR_CALL_ID(slot, type, name, parameters, arguments) CALL_##name,
#define VENDOR_CALL_NAME(slot, type, name, parameters, arguments) #name,
#define VENDOR_CALL_TYPE(slot, type, name, parameters, arguments) typedef type name##_type parameters;
#define VENDOR_CALL_WRAPPER(slot, type, name, parameters, arguments) (void *)name##_##slot,
#define VENDOR_CALL_DEFINE(slot, type, name, parameters, arguments) \
    static type name##_##slot parameters                            \
    {                                                               \
        return on_##name(&vendors[slot] VENDOR_SPREAD arguments);   \
    }
#define VENDOR_CALL(vendor, name) ((name##_type *)(vendor)->calls[CALL_##name])

#endif
