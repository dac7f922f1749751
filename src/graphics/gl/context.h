/* OpenGL's contexts, their share groups, and the driver that each thread's calls go to. Any thread. */
#ifndef GRAPHICS_GL_CONTEXT_H
#define GRAPHICS_GL_CONTEXT_H

#include "graphics/gl/calls.h"
#include "graphics/ledger.h"

#include <sys/queue.h>

struct gl_context {
    LIST_ENTRY(gl_context) link;
    const void *display, *handle;
    struct share_group *group; /* the owner of its objects in the ledger */
    uint32_t users;            /* its handle, and the thread on which it is current */
    bool is_es;
    int version; /* 45 for 4.5; 0 until it is first current */
};

struct gl_driver {
    void *_Atomic calls[GL_CALL_COUNT];
    LIST_HEAD(, gl_context) contexts; /* under the ledger's lock */
};

/* libglvnd calls a wrapper only on a thread that has a driver. The context is NULL if there was no memory for it. */
extern __thread struct gl_thread {
    const struct gl_driver *driver;
    struct gl_context *context;
} gl_current __attribute__((tls_model("initial-exec")));

/* The current driver's own function. */
#define GL_REAL(name) ((__typeof__(&(name)))gl_current.driver->calls[GL_CALL_##name])

static inline struct ledger_key gl_key(GLenum type, uint64_t name)
{
    return (struct ledger_key){gl_current.context ? gl_current.context->group : NULL, type, name};
}

/* A `handle` of NULL is a failed creation, or a switch to no context. */
void gl_context_created(struct gl_driver *driver, const void *display, const void *handle, const void *share);
bool gl_context_switched(struct gl_driver *driver, const void *handle, bool succeeded);

/* Call these first, since the driver may give the handle to another thread at once. */
void gl_context_destroyed(struct gl_driver *driver, const void *handle);
void gl_display_terminated(struct gl_driver *driver, const void *display);

#endif
