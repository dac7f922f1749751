/* Known resources in OpenGL. The argument is glx, egl or es. After each step, no error may be left. */
#define GL_GLEXT_PROTOTYPES
#include "steps.h"

#include <EGL/egl.h>
#include <GL/glx.h>
#include <llm/llm.h>
#include <sys/syscall.h>
#include <time.h>

static Display *x;
static GLXFBConfig x_config;
static GLXPbuffer x_surface;
static EGLDisplay display;
static EGLConfig config;
static EGLSurface surface;
static void *first, *second;
static char pixels[12 << 20];

#define EXTENSION(name) ((__typeof__(&(name)))eglGetProcAddress(#name))

static void *new_context(void *share)
{
    const EGLint es[] = {EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE};
    void *context = x ? (void *)glXCreateNewContext(x, x_config, GLX_RGBA_TYPE, share, True)
                      : eglCreateContext(display, config, share, es);
    REQUIRE(context);
    return context;
}

static void use(void *context)
{
    REQUIRE(x ? glXMakeContextCurrent(x, context ? x_surface : 0, context ? x_surface : 0, context)
              : (Bool)eglMakeCurrent(display, context ? surface : NULL, context ? surface : NULL, context));
}

static void destroy(void *context)
{
    if (x)
        glXDestroyContext(x, context);
    else
        eglDestroyContext(display, context);
}

static void present(void)
{
    if (x)
        glXSwapBuffers(x, x_surface);
    else
        eglSwapBuffers(display, surface);
}

static void open_display(const char *api)
{
    int count = 0;
    if (strcmp(api, "glx") == 0) {
        REQUIRE(x = XOpenDisplay(NULL));
        x_config = *glXChooseFBConfig(x, 0, (int[]){GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, 0}, &count);
        x_surface = glXCreatePbuffer(x, x_config, (int[]){GLX_PBUFFER_WIDTH, 16, GLX_PBUFFER_HEIGHT, 16, 0});
        return;
    }
    REQUIRE(eglInitialize(display = eglGetDisplay(EGL_DEFAULT_DISPLAY), NULL, NULL));
    eglBindAPI(strcmp(api, "es") == 0 ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    eglChooseConfig(display,
                    (EGLint[]){EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_ES2_BIT, EGL_NONE},
                    &config, 1, &count);
    surface = eglCreatePbufferSurface(display, config, (EGLint[]){EGL_WIDTH, 16, EGL_HEIGHT, 16, EGL_NONE});
}

static GLuint texture(GLenum target, const char *label)
{
    GLuint name;
    glGenTextures(1, &name);
    glBindTexture(target, name);
    glObjectLabel(GL_TEXTURE, name, -1, label);
    return name;
}

static GLuint buffer(GLenum target, const char *label)
{
    GLuint name;
    glGenBuffers(1, &name);
    glBindBuffer(target, name);
    glObjectLabel(GL_BUFFER, name, -1, label);
    return name;
}

static void image(GLenum target, GLint level, GLint format, GLsizei side)
{
    glTexImage2D(target, level, format, side, side, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
}

static void textures(void)
{
    texture(GL_TEXTURE_2D, "mipmapped");
    image(GL_TEXTURE_2D, 0, GL_RGBA8, 256);
    glGenerateMipmap(GL_TEXTURE_2D);
    texture(GL_TEXTURE_2D, "old mipmaps");
    glTexParameteri(GL_TEXTURE_2D, GL_GENERATE_MIPMAP, GL_TRUE);
    image(GL_TEXTURE_2D, 0, GL_RGB8, 4);
    texture(GL_TEXTURE_2D, "two levels");
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, 1);
    image(GL_TEXTURE_2D, 0, GL_R8, 512);
    image(GL_TEXTURE_2D, 0, GL_R8, 64);
    glGenerateMipmap(GL_TEXTURE_2D);
    texture(GL_TEXTURE_CUBE_MAP, "cube");
    for (GLenum face = 0; face < 6; face++)
        image(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, 0, GL_RGBA16F, 16);
    texture(GL_TEXTURE_2D_ARRAY, "array");
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 2, GL_RG8, 32, 32, 10);
    texture(GL_TEXTURE_3D, "volume");
    glTexStorage3D(GL_TEXTURE_3D, 2, GL_R32F, 8, 8, 8);
    texture(GL_TEXTURE_RECTANGLE, "rectangle");
    image(GL_TEXTURE_RECTANGLE, 0, GL_RGBA8, 10);
    texture(GL_TEXTURE_2D, "packed/dxt1");
    EXTENSION(glCompressedTexImage2DARB)(GL_TEXTURE_2D, 0, GL_COMPRESSED_RGB_S3TC_DXT1_EXT, 30, 30, 0, 512, pixels);
    texture(GL_TEXTURE_2D, "packed/bc7");
    glTexStorage2D(GL_TEXTURE_2D, 4, GL_COMPRESSED_RGBA_BPTC_UNORM, 8, 8);
    image(GL_PROXY_TEXTURE_2D, 0, GL_RGBA8, 1024);
}

static void direct_access(void)
{
    GLuint name;
    glCreateTextures(GL_TEXTURE_CUBE_MAP, 1, &name);
    glTextureStorage2D(name, 1, GL_RGBA8, 8, 8);
    glObjectLabel(GL_TEXTURE, name, 4, "cubes");
    glTextureStorage3D(texture(GL_TEXTURE_3D, "bound"), 2, GL_R8, 4, 4, 4);
    glGenTextures(1, &name);
    EXTENSION(glTextureImage2DEXT)(name, GL_TEXTURE_2D, 0, GL_RGBA8, 5, 5, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glCreateBuffers(1, &name);
    glNamedBufferStorage(name, 700, NULL, 0);
    glGenBuffers(1, &name);
    EXTENSION(glNamedBufferDataEXT)(name, 30, NULL, GL_STATIC_DRAW);
    glCreateRenderbuffers(1, &name);
    glNamedRenderbufferStorageMultisample(name, 4, GL_RGBA8, 10, 10);
}

/* The indices' binding belongs to the vertex array. */
static void buffers(void)
{
    GLuint arrays[2];
    glGenVertexArrays(2, arrays);
    glBindVertexArray(arrays[0]);
    buffer(GL_ELEMENT_ARRAY_BUFFER, "indices");
    glBindVertexArray(arrays[1]);
    const GLuint spike = buffer(GL_ELEMENT_ARRAY_BUFFER, NULL);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, 50000, NULL, GL_STATIC_DRAW);
    glBindVertexArray(arrays[0]);
    EXTENSION(glBufferDataARB)(GL_ELEMENT_ARRAY_BUFFER, 600, pixels, GL_STATIC_DRAW);
    glDeleteBuffers(1, &spike);
}

static void targets(void)
{
    GLuint name;
    glGenFramebuffers(1, &name);
    glBindFramebuffer(GL_FRAMEBUFFER, name);
    name = texture(GL_TEXTURE_2D, "shadows");
    image(GL_TEXTURE_2D, 0, GL_RGBA8, 20);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, name, 0);
    texture(GL_TEXTURE_2D_MULTISAMPLE, "smooth");
    glTexImage2DMultisample(GL_TEXTURE_2D_MULTISAMPLE, 4, GL_RGBA8, 10, 10, GL_TRUE);
    glGenRenderbuffers(1, &name);
    glBindRenderbuffer(GL_RENDERBUFFER, name);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT16, 30, 30);
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
}

static void failures(void)
{
    texture(GL_TEXTURE_2D, NULL);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 65536, 65536, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    REQUIRE(glGetError() == GL_INVALID_VALUE);
    glTexStorage2D(GL_TEXTURE_2D, 9, GL_RGBA8, 4, 4);
    REQUIRE(glGetError() == GL_INVALID_OPERATION);
    buffer(GL_ARRAY_BUFFER, NULL);
    glBufferData(GL_ARRAY_BUFFER, 100, NULL, GL_TEXTURE_2D);
    REQUIRE(glGetError() == GL_INVALID_ENUM);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)1 << 50, NULL, GL_STATIC_DRAW);
    REQUIRE(glGetError() == GL_OUT_OF_MEMORY);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 8, 8);
    REQUIRE(glGetError() == GL_INVALID_OPERATION);
}

static void unsized(void)
{
    texture(GL_TEXTURE_2D, NULL);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB, 4, 4, 0, GL_RGB, GL_UNSIGNED_SHORT_5_6_5, pixels);
    glGenerateMipmap(GL_TEXTURE_2D);
}

static void store(GLuint name, GLsizeiptr size)
{
    glBindBuffer(GL_ARRAY_BUFFER, name);
    glBufferData(GL_ARRAY_BUFFER, size, pixels, GL_STATIC_DRAW);
}

/* Buffer 1 is one object in the first two contexts, and another in the third. */
static void share(void)
{
    store(1, 1);
    use(second = new_context(first));
    store(1, 20);
    destroy(first);
    use(first = new_context(NULL));
    store(1, 300);
}

static void destroy_sharer(void)
{
    destroy(second);
}

static void destroy_current(void)
{
    destroy(first);
}

static void let_go(void)
{
    use(new_context(NULL));
}

static void terminate(void)
{
    store(1, 4000);
    use(NULL);
    eglTerminate(display);
}

/* The clock is its own, so that a minute passes at once. */
static time_t skipped;

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    const int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    tp->tv_sec += skipped;
    return result;
}

static void leak(void)
{
    for (int i = 0; i < 80; i++, skipped++) {
        texture(GL_TEXTURE_2D, NULL);
        image(GL_TEXTURE_2D, 0, GL_RGBA8, 64);
        present();
    }
}

static void frame(void)
{
    const GLuint shader = glCreateShader(GL_VERTEX_SHADER);
    glShaderSource(shader, 1, (const char *[]){"void main() { gl_Position = vec4(0.0); }"}, NULL);
    glCompileShader(shader);
    store(1, 1000);
    glBufferSubData(GL_ARRAY_BUFFER, 0, 24, pixels);
    glDrawArrays(GL_TRIANGLES, 0, 30);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, 50);
    glMultiDrawArrays(GL_LINES, (GLint[]){0, 0}, (GLsizei[]){2, 6}, 2);
    glBegin(GL_POINTS);
    glEnd();
    present();
}

static void stall(void)
{
    present();
    for (GLuint name = 1; name <= 300; name++)
        store(name, name == 150 ? (GLsizeiptr)sizeof pixels : 16);
    present();
}

static void own_frame(void)
{
    llm_frame();
}

static void check(void)
{
    REQUIRE(glGetError() == GL_NO_ERROR);
}

int main(int argc, char **argv)
{
    static const struct step steps[] = {STEP(textures),
                                        STEP(direct_access),
                                        STEP(buffers),
                                        STEP(targets),
                                        STEP(failures),
                                        STEP(unsized),
                                        STEP(share),
                                        STEP(destroy_sharer),
                                        STEP(destroy_current),
                                        STEP(let_go),
                                        STEP(terminate),
                                        STEP(leak),
                                        STEP(frame),
                                        STEP(stall),
                                        STEP(present),
                                        STEP(own_frame),
                                        {0}};
    REQUIRE(argc == 2);
    open_display(argv[1]);
    use(first = new_context(NULL));
    return run_steps(steps, check);
}
