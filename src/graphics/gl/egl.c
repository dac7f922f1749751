/* EGL: its contexts, and its presents. */
#include "graphics/gl/vendor.h"
#include "graphics/rhi.h"

#include <glvnd/libeglabi.h>

#define SWAP_WITH_DAMAGE(CALL, slot, name)                                                                    \
    CALL(slot, EGLBoolean, name, (EGLDisplay display, EGLSurface surface, const EGLint *areas, EGLint count), \
         (display, surface, areas, count))

#define CALLS(CALL, slot)                                                                                              \
    CALL(slot, EGLContext, eglCreateContext,                                                                           \
         (EGLDisplay display, EGLConfig config, EGLContext share, const EGLint *attributes),                           \
         (display, config, share, attributes))                                                                         \
    CALL(slot, EGLBoolean, eglDestroyContext, (EGLDisplay display, EGLContext context), (display, context))            \
    CALL(slot, EGLBoolean, eglTerminate, (EGLDisplay display), (display))                                              \
    CALL(slot, EGLBoolean, eglMakeCurrent, (EGLDisplay display, EGLSurface draw, EGLSurface read, EGLContext context), \
         (display, draw, read, context))                                                                               \
    CALL(slot, EGLBoolean, eglReleaseThread, (void), ())                                                               \
    CALL(slot, EGLBoolean, eglSwapBuffers, (EGLDisplay display, EGLSurface surface), (display, surface))               \
    SWAP_WITH_DAMAGE(CALL, slot, eglSwapBuffersWithDamageKHR)                                                          \
    SWAP_WITH_DAMAGE(CALL, slot, eglSwapBuffersWithDamageEXT)

enum { CALLS(VENDOR_CALL_ID, 0) };
CALLS(VENDOR_CALL_TYPE, 0)

static struct vendor vendors[VENDOR_SLOT_COUNT];

static EGLContext on_eglCreateContext(struct vendor *vendor, EGLDisplay display, EGLConfig config, EGLContext share,
                                      const EGLint *attributes)
{
    EGLContext context = VENDOR_CALL(vendor, eglCreateContext)(display, config, share, attributes);
    gl_context_created(&vendor->driver, display, context, share);
    return context;
}

static EGLBoolean on_eglDestroyContext(struct vendor *vendor, EGLDisplay display, EGLContext context)
{
    gl_context_destroyed(&vendor->driver, context);
    return VENDOR_CALL(vendor, eglDestroyContext)(display, context);
}

static EGLBoolean on_eglTerminate(struct vendor *vendor, EGLDisplay display)
{
    gl_display_terminated(&vendor->driver, display);
    return VENDOR_CALL(vendor, eglTerminate)(display);
}

static EGLBoolean on_eglMakeCurrent(struct vendor *vendor, EGLDisplay display, EGLSurface draw, EGLSurface read,
                                    EGLContext context)
{
    return gl_context_switched(&vendor->driver, context,
                               VENDOR_CALL(vendor, eglMakeCurrent)(display, draw, read, context));
}

static EGLBoolean on_eglReleaseThread(struct vendor *vendor)
{
    return gl_context_switched(&vendor->driver, NULL, VENDOR_CALL(vendor, eglReleaseThread)());
}

static EGLBoolean on_eglSwapBuffers(struct vendor *vendor, EGLDisplay display, EGLSurface surface)
{
    RHI_PRESENT("eglSwapBuffers");
    return VENDOR_CALL(vendor, eglSwapBuffers)(display, surface);
}

static EGLBoolean on_eglSwapBuffersWithDamageKHR(struct vendor *vendor, EGLDisplay display, EGLSurface surface,
                                                 const EGLint *areas, EGLint count)
{
    RHI_PRESENT("eglSwapBuffers");
    return VENDOR_CALL(vendor, eglSwapBuffersWithDamageKHR)(display, surface, areas, count);
}

static EGLBoolean on_eglSwapBuffersWithDamageEXT(struct vendor *vendor, EGLDisplay display, EGLSurface surface,
                                                 const EGLint *areas, EGLint count)
{
    RHI_PRESENT("eglSwapBuffers");
    return VENDOR_CALL(vendor, eglSwapBuffersWithDamageEXT)(display, surface, areas, count);
}

/* As in glx.c. */
static EGLBoolean start(struct vendor *vendor, void *(*get_proc_address)(const char *), uint32_t version,
                        const __EGLapiExports *exports, __EGLvendorInfo *info, __EGLapiImports *imports)
{
    static __thread int depth;
    depth++;
    const EGLBoolean started = ((__PFNEGLMAINPROC)vendor->main)(version, exports, info, imports);
    if (--depth == 0 && started && EGL_VENDOR_ABI_GET_MAJOR_VERSION(version) == EGL_VENDOR_ABI_MAJOR_VERSION &&
        imports->getProcAddress) {
        vendor->get_proc_address = imports->getProcAddress;
        imports->getProcAddress = get_proc_address;
        imports->isPatchSupported = NULL;
    }
    return started;
}

#define DEFINE_SLOT(slot)                                                                                  \
    CALLS(VENDOR_CALL_DEFINE, slot)                                                                        \
    static void *get_proc_address_##slot(const char *name)                                                 \
    {                                                                                                      \
        return vendor_get_proc_address(&egl_window_system, slot, name);                                    \
    }                                                                                                      \
    static EGLBoolean main_##slot(uint32_t version, const __EGLapiExports *exports, __EGLvendorInfo *info, \
                                  __EGLapiImports *imports)                                                \
    {                                                                                                      \
        return start(&vendors[slot], get_proc_address_##slot, version, exports, info, imports);            \
    }
#define SLOT_MAIN(slot) (void *)main_##slot,
#define SLOT_WRAPPERS(slot) {CALLS(VENDOR_CALL_WRAPPER, slot)},

VENDOR_SLOTS(DEFINE_SLOT)

const struct window_system egl_window_system = {
    .main_name = __EGL_MAIN_PROTO_NAME,
    .call_names = (const char *const[]){CALLS(VENDOR_CALL_NAME, 0) NULL},
    .vendors = vendors,
    .mains = (void *const[]){VENDOR_SLOTS(SLOT_MAIN)},
    .wrappers = (void *const[][VENDOR_MOST_CALLS]){VENDOR_SLOTS(SLOT_WRAPPERS)},
};
