/* A vendor of GLX that forwards to Mesa and, like NVIDIA's, offers to patch libglvnd's entry points. It says what is
 * asked of it, and stalls on a large buffer. */
#include <dlfcn.h>
#include <glvnd/libglxabi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *(*get_from_mesa)(const GLubyte *name);

static void buffer_data(GLenum target, GLsizeiptr size, const void *data, GLenum usage)
{
    if (size > 1 << 20)
        usleep(500000);
    ((PFNGLBUFFERDATAPROC)get_from_mesa((const GLubyte *)"glBufferData"))(target, size, data, usage);
}

static void *get_proc_address(const GLubyte *name)
{
    return strcmp((const char *)name, "glBufferData") == 0 ? (void *)buffer_data : get_from_mesa(name);
}

static GLboolean is_patch_supported(int type, int stub_size)
{
    (void)type, (void)stub_size;
    fputs("asked to patch\n", stderr);
    return GL_FALSE;
}

static GLboolean initiate_patch(int type, int stub_size, DispatchPatchLookupStubOffset look_up)
{
    (void)type, (void)stub_size, (void)look_up;
    return GL_FALSE;
}

__GLX_MAIN_PROTO(version, exports, vendor, imports)
{
    fputs("chosen\n", stderr);
    const __PFNGLXMAINPROC mesa = (__PFNGLXMAINPROC)dlsym(dlopen("libGLX_mesa.so.0", RTLD_LAZY), __GLX_MAIN_PROTO_NAME);
    const Bool started = mesa(version, exports, vendor, imports);
    get_from_mesa = imports->getProcAddress;
    imports->getProcAddress = get_proc_address;
    imports->isPatchSupported = is_patch_supported;
    imports->initiatePatch = initiate_patch;
    return started;
}
