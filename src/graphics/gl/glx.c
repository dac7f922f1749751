/* GLX: its contexts, and its presents. */
#include "graphics/gl/vendor.h"
#include "graphics/rhi.h"

#include <glvnd/libglxabi.h>

#define CALLS(CALL, slot)                                                                                              \
    CALL(slot, GLXContext, glXCreateContext, (Display * display, XVisualInfo * visual, GLXContext share, Bool direct), \
         (display, visual, share, direct))                                                                             \
    CALL(slot, GLXContext, glXCreateNewContext,                                                                        \
         (Display * display, GLXFBConfig config, int type, GLXContext share, Bool direct),                             \
         (display, config, type, share, direct))                                                                       \
    CALL(slot, GLXContext, glXCreateContextWithConfigSGIX,                                                             \
         (Display * display, GLXFBConfig config, int type, GLXContext share, Bool direct),                             \
         (display, config, type, share, direct))                                                                       \
    CALL(slot, GLXContext, glXCreateContextAttribsARB,                                                                 \
         (Display * display, GLXFBConfig config, GLXContext share, Bool direct, const int *attributes),                \
         (display, config, share, direct, attributes))                                                                 \
    CALL(slot, void, glXDestroyContext, (Display * display, GLXContext context), (display, context))                   \
    CALL(slot, Bool, glXMakeCurrent, (Display * display, GLXDrawable draw, GLXContext context),                        \
         (display, draw, context))                                                                                     \
    CALL(slot, Bool, glXMakeContextCurrent,                                                                            \
         (Display * display, GLXDrawable draw, GLXDrawable read, GLXContext context), (display, draw, read, context))  \
    CALL(slot, void, glXSwapBuffers, (Display * display, GLXDrawable draw), (display, draw))                           \
    CALL(slot, int64_t, glXSwapBuffersMscOML,                                                                          \
         (Display * display, GLXDrawable draw, int64_t target, int64_t divisor, int64_t remainder),                    \
         (display, draw, target, divisor, remainder))

enum { CALLS(VENDOR_CALL_ID, 0) };
CALLS(VENDOR_CALL_TYPE, 0)

static struct vendor vendors[VENDOR_SLOT_COUNT];

static GLXContext created(struct vendor *vendor, GLXContext context, GLXContext share)
{
    gl_context_created(&vendor->driver, NULL, context, share);
    return context;
}

static GLXContext on_glXCreateContext(struct vendor *vendor, Display *display, XVisualInfo *visual, GLXContext share,
                                      Bool direct)
{
    return created(vendor, VENDOR_CALL(vendor, glXCreateContext)(display, visual, share, direct), share);
}

static GLXContext on_glXCreateNewContext(struct vendor *vendor, Display *display, GLXFBConfig config, int type,
                                         GLXContext share, Bool direct)
{
    return created(vendor, VENDOR_CALL(vendor, glXCreateNewContext)(display, config, type, share, direct), share);
}

static GLXContext on_glXCreateContextWithConfigSGIX(struct vendor *vendor, Display *display, GLXFBConfig config,
                                                    int type, GLXContext share, Bool direct)
{
    return created(vendor, VENDOR_CALL(vendor, glXCreateContextWithConfigSGIX)(display, config, type, share, direct),
                   share);
}

static GLXContext on_glXCreateContextAttribsARB(struct vendor *vendor, Display *display, GLXFBConfig config,
                                                GLXContext share, Bool direct, const int *attributes)
{
    return created(vendor, VENDOR_CALL(vendor, glXCreateContextAttribsARB)(display, config, share, direct, attributes),
                   share);
}

static void on_glXDestroyContext(struct vendor *vendor, Display *display, GLXContext context)
{
    gl_context_destroyed(&vendor->driver, context);
    VENDOR_CALL(vendor, glXDestroyContext)(display, context);
}

static Bool on_glXMakeCurrent(struct vendor *vendor, Display *display, GLXDrawable draw, GLXContext context)
{
    return gl_context_switched(&vendor->driver, context, VENDOR_CALL(vendor, glXMakeCurrent)(display, draw, context));
}

static Bool on_glXMakeContextCurrent(struct vendor *vendor, Display *display, GLXDrawable draw, GLXDrawable read,
                                     GLXContext context)
{
    return gl_context_switched(&vendor->driver, context,
                               VENDOR_CALL(vendor, glXMakeContextCurrent)(display, draw, read, context));
}

static void on_glXSwapBuffers(struct vendor *vendor, Display *display, GLXDrawable draw)
{
    RHI_PRESENT("glXSwapBuffers");
    VENDOR_CALL(vendor, glXSwapBuffers)(display, draw);
}

static int64_t on_glXSwapBuffersMscOML(struct vendor *vendor, Display *display, GLXDrawable draw, int64_t target,
                                       int64_t divisor, int64_t remainder)
{
    RHI_PRESENT("glXSwapBuffersMscOML");
    return VENDOR_CALL(vendor, glXSwapBuffersMscOML)(display, draw, target, divisor, remainder);
}

/* A vendor that patches libglvnd's entry points, as NVIDIA's does, would be called past the wrappers. One that starts
 * another, to forward to it, is wrapped alone. */
static Bool start(struct vendor *vendor, void *(*get_proc_address)(const GLubyte *), uint32_t version,
                  const __GLXapiExports *exports, __GLXvendorInfo *info, __GLXapiImports *imports)
{
    static __thread int depth;
    depth++;
    const Bool started = ((__PFNGLXMAINPROC)vendor->main)(version, exports, info, imports);
    if (--depth == 0 && started && GLX_VENDOR_ABI_GET_MAJOR_VERSION(version) == GLX_VENDOR_ABI_MAJOR_VERSION &&
        imports->getProcAddress) {
        vendor->get_proc_address = (void *(*)(const char *))imports->getProcAddress;
        imports->getProcAddress = get_proc_address;
        imports->isPatchSupported = NULL;
    }
    return started;
}

#define DEFINE_SLOT(slot)                                                                            \
    CALLS(VENDOR_CALL_DEFINE, slot)                                                                  \
    static void *get_proc_address_##slot(const GLubyte *name)                                        \
    {                                                                                                \
        return vendor_get_proc_address(&glx_window_system, slot, (const char *)name);                \
    }                                                                                                \
    static Bool main_##slot(uint32_t version, const __GLXapiExports *exports, __GLXvendorInfo *info, \
                            __GLXapiImports *imports)                                                \
    {                                                                                                \
        return start(&vendors[slot], get_proc_address_##slot, version, exports, info, imports);      \
    }
#define SLOT_MAIN(slot) (void *)main_##slot,
#define SLOT_WRAPPERS(slot) {CALLS(VENDOR_CALL_WRAPPER, slot)},

VENDOR_SLOTS(DEFINE_SLOT)

const struct window_system glx_window_system = {
    .main_name = __GLX_MAIN_PROTO_NAME,
    .call_names = (const char *const[]){CALLS(VENDOR_CALL_NAME, 0) NULL},
    .vendors = vendors,
    .mains = (void *const[]){VENDOR_SLOTS(SLOT_MAIN)},
    .wrappers = (void *const[][VENDOR_MOST_CALLS]){VENDOR_SLOTS(SLOT_WRAPPERS)},
};
