#include "graphics/gl/context.h"

#include <stdlib.h>
#include <string.h>

struct share_group {
    uint32_t contexts;
};

__thread struct gl_thread gl_current;

static struct gl_context *find(const struct gl_driver *driver, const void *handle)
{
    struct gl_context *context = LIST_FIRST(&driver->contexts);
    while (context && context->handle != handle)
        context = LIST_NEXT(context, link);
    return context;
}

/* A destroyed context lasts while it is current, and its objects while any context shares them. */
static void release(struct gl_context *context)
{
    if (!context || --context->users > 0)
        return;
    if (--context->group->contexts == 0) {
        ledger_remove_owned(context->group);
        free(context->group);
    }
    free(context);
}

static void destroy(struct gl_context *context)
{
    if (context)
        LIST_REMOVE(context, link);
    release(context);
}

static struct gl_context *add(struct gl_driver *driver, const void *display, const void *handle,
                              const struct gl_context *share)
{
    struct gl_context *context = ledger_allocate(sizeof *context);
    struct share_group *group = !context ? NULL : share ? share->group : ledger_allocate(sizeof *group);
    if (!group) {
        free(context);
        return NULL;
    }
    group->contexts++;
    *context = (struct gl_context){.display = display, .handle = handle, .group = group, .users = 1};
    LIST_INSERT_HEAD(&driver->contexts, context, link);
    return context;
}

void gl_context_created(struct gl_driver *driver, const void *display, const void *handle, const void *share)
{
    if (!handle)
        return;
    LEDGER_LOCKED();
    destroy(find(driver, handle)); /* one that went with its X connection */
    add(driver, display, handle, find(driver, share));
}

void gl_context_destroyed(struct gl_driver *driver, const void *handle)
{
    LEDGER_LOCKED();
    destroy(find(driver, handle));
}

void gl_display_terminated(struct gl_driver *driver, const void *display)
{
    LEDGER_LOCKED();
    for (struct gl_context *context = LIST_FIRST(&driver->contexts), *next; context; context = next) {
        next = LIST_NEXT(context, link);
        if (context->display == display)
            destroy(context);
    }
}

static void make_current(struct gl_driver *driver, const void *handle)
{
    LEDGER_LOCKED();
    struct gl_context *before = gl_current.context, *context = handle ? find(driver, handle) : NULL;
    if (!context && handle)
        context = before && before->handle == handle ? before : add(driver, NULL, handle, NULL);
    gl_current = (struct gl_thread){driver, context};
    if (context == before)
        return;
    if (context)
        context->users++;
    release(before);
}

/* "4.5 (Core Profile) Mesa", or "OpenGL ES 3.2 Mesa" */
static void read_version(struct gl_context *context)
{
    const char *text = (const char *)GL_REAL(glGetString)(GL_VERSION);
    const char *dot = text ? strchr(text, '.') : NULL;
    context->is_es = text && strncmp(text, "OpenGL ES", strlen("OpenGL ES")) == 0;
    context->version = dot && dot > text ? 10 * (dot[-1] - '0') + dot[1] - '0' : 10;
}

/* eglReleaseThread goes to every vendor, whichever has the thread's context. */
bool gl_context_switched(struct gl_driver *driver, const void *handle, bool succeeded)
{
    if (!succeeded || (!handle && gl_current.driver != driver))
        return succeeded;
    make_current(driver, handle);
    if (gl_current.context && gl_current.context->version == 0)
        read_version(gl_current.context);
    return true;
}
