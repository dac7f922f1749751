/* A wrapper for each row of calls.h. Names and targets are both 32 bits, so calls that differ only in which of them
 * they take, where it does not matter here, share a shape. */
#include "graphics/gl/calls.h"

#include "base/mem.h"
#include "graphics/gl/formats.h"
#include "graphics/gl/objects.h"
#include "graphics/rhi.h"

#include <string.h>

/* By mode. Polygons and patches have no fixed size. */
static const struct topology topologies[] = {
    [GL_POINTS] = {1, 1},
    [GL_LINES] = {2, 2},
    [GL_LINE_LOOP] = {1, 1},
    [GL_LINE_STRIP] = {2, 1},
    [GL_TRIANGLES] = {3, 3},
    [GL_TRIANGLE_STRIP] = {3, 1},
    [GL_TRIANGLE_FAN] = {3, 1},
    [GL_QUADS] = {4, 4},
    [GL_QUAD_STRIP] = {4, 2},
    [GL_LINES_ADJACENCY] = {4, 4},
    [GL_LINE_STRIP_ADJACENCY] = {4, 1},
    [GL_TRIANGLES_ADJACENCY] = {6, 6},
    [GL_TRIANGLE_STRIP_ADJACENCY] = {6, 2},
};

static uint32_t natural(GLsizei value)
{
    return value > 0 ? (uint32_t)value : 0;
}

static uint64_t bytes_of(GLsizeiptr size)
{
    return size > 0 ? (uint64_t)size : 0;
}

static struct rhi_counts draw(GLenum mode, GLsizei vertices, GLsizei instances)
{
    return rhi_draw(mode < COUNT_OF(topologies) ? topologies[mode] : (struct topology){0}, natural(vertices),
                    natural(instances));
}

static struct rhi_counts draws(GLenum mode, const GLsizei *vertices, GLsizei count)
{
    struct rhi_counts sum = {0};
    for (GLsizei i = 0; vertices && i < count; i++)
        rhi_add(&sum, draw(mode, vertices[i], 1));
    return sum;
}

static struct extent extent(GLsizei width, GLsizei height, GLsizei depth)
{
    return (struct extent){natural(width), natural(height), natural(depth)};
}

static struct gl_image image(GLenum internal, GLsizei width, GLsizei height, GLsizei depth, GLsizei samples)
{
    return (struct gl_image){gl_internal_format(internal), extent(width, height, depth), samples,
                             gl_format_has_depth(internal)};
}

static struct gl_image image_from(GLenum internal, GLenum format, GLenum type, struct extent size)
{
    const bool unsized = gl_current.context && gl_current.context->is_es && internal == format;
    return (struct gl_image){unsized ? gl_unsized_format(format, type) : gl_internal_format(internal), size, 0,
                             gl_format_has_depth(internal)};
}

static uint64_t size_of(struct gl_image of)
{
    return image_size(of.block, of.extent);
}

static void count_upload(bool has_data, uint64_t bytes)
{
    rhi_count((struct rhi_counts){.uploaded_bytes = has_data ? bytes : 0});
}

static struct rhi_detail shader_name(const char *noun, GLuint name)
{
    return rhi_name(gl_key(GL_PROGRAM, name), noun, name);
}

#define BOUND ((struct gl_object){BY_BINDING, 0, target})
#define NAMED(likely_target) ((struct gl_object){BY_NAME, object, likely_target})
#define NAMED_EXT(target) ((struct gl_object){BY_NAME_EXT, object, target})

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): lists of parameters and arguments */
#define NEXT(name) ((__typeof__(&wrap_##name))gl_current.driver->calls[GL_CALL_##name])
#define WRAP(name, parameters, arguments, before, after) \
    static void wrap_##name parameters { before; NEXT(name) arguments; after; }
#define WRAP_VALUE(type, name, parameters, arguments, before) \
    static type wrap_##name parameters { before; return NEXT(name) arguments; }
/* NOLINTEND(bugprone-macro-parentheses) */

#define TIMED(name, parameters, arguments, bytes, after) \
    WRAP(name, parameters, arguments, RHI_TIME(#name, rhi_size(bytes)), after)
#define UPLOAD(name, parameters, arguments, bytes, after) \
    TIMED(name, parameters, arguments, bytes, count_upload(data, bytes); after)

/* Buffers */

#define BUFFER_AS(name, first, buffer) \
    UPLOAD(name, (GLuint first, GLsizeiptr size, const void *data, GLenum usage), (first, size, data, usage), \
           bytes_of(size), gl_buffer_stored(buffer, size))
#define BUFFER_DATA(name) BUFFER_AS(name, target, BOUND)
#define NAMED_BUFFER_DATA(name) BUFFER_AS(name, object, NAMED(0))
#define NAMED_BUFFER_DATA_EXT(name) BUFFER_AS(name, object, NAMED_EXT(0))
#define BUFFER_SUB_DATA(name) \
    UPLOAD(name, (GLuint which, GLintptr at, GLsizeiptr size, const void *data), (which, at, size, data), bytes_of(size), )
#define MAP(name) \
    WRAP_VALUE(void *, name, (GLuint which, GLenum access), (which, access), RHI_TIME(#name, (struct rhi_detail){""}))
#define MAP_RANGE(name) \
    WRAP_VALUE(void *, name, (GLuint which, GLintptr at, GLsizeiptr size, GLbitfield access), (which, at, size, access), \
               RHI_TIME(#name, rhi_size(bytes_of(size))); \
               count_upload((access & (GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT)) == GL_MAP_WRITE_BIT, bytes_of(size)))

/* Before the driver, which may then give the names to another thread. */
#define DELETE(name, type) \
    WRAP(name, (GLsizei count, const GLuint *names), (count, names), gl_objects_deleted(type, count, names), )
#define DELETE_BUFFERS(name) DELETE(name, GL_BUFFER)
#define DELETE_TEXTURES(name) DELETE(name, GL_TEXTURE)
#define DELETE_RENDERBUFFERS(name) DELETE(name, GL_RENDERBUFFER)
#define DELETE_PROGRAM(name) WRAP(name, (GLuint object), (object), gl_objects_deleted(GL_PROGRAM, 1, &object), )

/* Textures. A family's shapes differ in how they tell the texture, and in their dimensions. */

#define TARGET_PARAMETERS GLenum target
#define TARGET_ARGUMENTS target
#define OBJECT_PARAMETERS GLuint object
#define OBJECT_ARGUMENTS object
#define BOTH_PARAMETERS GLuint object, GLenum target
#define BOTH_ARGUMENTS object, target
#define PARAMETERS_1D GLsizei width
#define PARAMETERS_2D GLsizei width, GLsizei height
#define PARAMETERS_3D GLsizei width, GLsizei height, GLsizei depth
#define ARGUMENTS_1D width
#define ARGUMENTS_2D width, height
#define ARGUMENTS_3D width, height, depth
#define SIDES_1D width, 1, 1
#define SIDES_2D width, height, 1
#define SIDES_3D width, height, depth
#define OFFSET_PARAMETERS_1D GLint x
#define OFFSET_PARAMETERS_2D GLint x, GLint y
#define OFFSET_PARAMETERS_3D GLint x, GLint y, GLint z
#define OFFSET_ARGUMENTS_1D x
#define OFFSET_ARGUMENTS_2D x, y
#define OFFSET_ARGUMENTS_3D x, y, z
#define PIXEL_BYTES(dimensions) image_size(gl_pixel_format(format, type), extent(SIDES_##dimensions))

#define CREATE_TEXTURES(name) \
    WRAP(name, (GLenum target, GLsizei count, GLuint *names), (target, count, names), , \
         gl_textures_created(target, count, names))

#define IMAGE(name, by, dimensions, texture) \
    UPLOAD(name, (by##_PARAMETERS, GLint level, GLenum internal, PARAMETERS_##dimensions, GLint border, GLenum format, \
                  GLenum type, const void *data), \
           (by##_ARGUMENTS, level, internal, ARGUMENTS_##dimensions, border, format, type, data), \
           PIXEL_BYTES(dimensions), \
           gl_texture_level_stored(texture, level, image_from(internal, format, type, extent(SIDES_##dimensions))))
#define IMAGE_1D(name) IMAGE(name, TARGET, 1D, BOUND)
#define IMAGE_2D(name) IMAGE(name, TARGET, 2D, BOUND)
#define IMAGE_3D(name) IMAGE(name, TARGET, 3D, BOUND)
#define NAMED_IMAGE_2D_EXT(name) IMAGE(name, BOTH, 2D, NAMED_EXT(target))
#define NAMED_IMAGE_3D_EXT(name) IMAGE(name, BOTH, 3D, NAMED_EXT(target))

#define COMPRESSED(name, by, dimensions, texture) \
    UPLOAD(name, (by##_PARAMETERS, GLint level, GLenum internal, PARAMETERS_##dimensions, GLint border, GLsizei size, \
                  const void *data), \
           (by##_ARGUMENTS, level, internal, ARGUMENTS_##dimensions, border, size, data), natural(size), \
           gl_texture_level_stored(texture, level, image(internal, SIDES_##dimensions, 0)))
#define COMPRESSED_2D(name) COMPRESSED(name, TARGET, 2D, BOUND)
#define COMPRESSED_3D(name) COMPRESSED(name, TARGET, 3D, BOUND)
#define NAMED_COMPRESSED_2D_EXT(name) COMPRESSED(name, BOTH, 2D, NAMED_EXT(target))

#define COPY_IMAGE_2D(name) \
    TIMED(name, (GLenum target, GLint level, GLenum internal, GLint x, GLint y, PARAMETERS_2D, GLint border), \
          (target, level, internal, x, y, ARGUMENTS_2D, border), size_of(image(internal, SIDES_2D, 0)), \
          gl_texture_level_stored(BOUND, level, image(internal, SIDES_2D, 0)))

#define STORAGE(name, by, dimensions, texture) \
    TIMED(name, (by##_PARAMETERS, GLsizei levels, GLenum internal, PARAMETERS_##dimensions), \
          (by##_ARGUMENTS, levels, internal, ARGUMENTS_##dimensions), size_of(image(internal, SIDES_##dimensions, 0)), \
          gl_texture_stored(texture, levels, image(internal, SIDES_##dimensions, 0)))
#define STORAGE_1D(name) STORAGE(name, TARGET, 1D, BOUND)
#define STORAGE_2D(name) STORAGE(name, TARGET, 2D, BOUND)
#define STORAGE_3D(name) STORAGE(name, TARGET, 3D, BOUND)
#define NAMED_STORAGE_1D(name) STORAGE(name, OBJECT, 1D, NAMED(GL_TEXTURE_1D))
#define NAMED_STORAGE_2D(name) STORAGE(name, OBJECT, 2D, NAMED(GL_TEXTURE_2D))
#define NAMED_STORAGE_3D(name) STORAGE(name, OBJECT, 3D, NAMED(GL_TEXTURE_2D_ARRAY))
#define NAMED_STORAGE_2D_EXT(name) STORAGE(name, BOTH, 2D, NAMED_EXT(target))
#define NAMED_STORAGE_3D_EXT(name) STORAGE(name, BOTH, 3D, NAMED_EXT(target))

#define MULTISAMPLE(name, by, dimensions, texture) \
    TIMED(name, (by##_PARAMETERS, GLsizei samples, GLenum internal, PARAMETERS_##dimensions, GLboolean fixed), \
          (by##_ARGUMENTS, samples, internal, ARGUMENTS_##dimensions, fixed), \
          size_of(image(internal, SIDES_##dimensions, 0)) * natural(samples), \
          gl_texture_stored(texture, 1, image(internal, SIDES_##dimensions, samples)))
#define MULTISAMPLE_2D(name) MULTISAMPLE(name, TARGET, 2D, BOUND)
#define MULTISAMPLE_3D(name) MULTISAMPLE(name, TARGET, 3D, BOUND)
#define NAMED_MULTISAMPLE_2D(name) MULTISAMPLE(name, OBJECT, 2D, NAMED(GL_TEXTURE_2D_MULTISAMPLE))
#define NAMED_MULTISAMPLE_3D(name) MULTISAMPLE(name, OBJECT, 3D, NAMED(GL_TEXTURE_2D_MULTISAMPLE_ARRAY))

#define MIPMAP_AS(name, by, texture) \
    WRAP(name, (by##_PARAMETERS), (by##_ARGUMENTS), RHI_TIME(#name, (struct rhi_detail){""}), gl_texture_mipmapped(texture))
#define MIPMAP(name) MIPMAP_AS(name, TARGET, BOUND)
#define NAMED_MIPMAP(name) MIPMAP_AS(name, OBJECT, NAMED(0))
#define NAMED_MIPMAP_EXT(name) MIPMAP_AS(name, BOTH, NAMED_EXT(target))

#define SUB_IMAGE(name, by, dimensions) \
    UPLOAD(name, (by##_PARAMETERS, GLint level, OFFSET_PARAMETERS_##dimensions, PARAMETERS_##dimensions, GLenum format, \
                  GLenum type, const void *data), \
           (by##_ARGUMENTS, level, OFFSET_ARGUMENTS_##dimensions, ARGUMENTS_##dimensions, format, type, data), \
           PIXEL_BYTES(dimensions), )
#define SUB_IMAGE_1D(name) SUB_IMAGE(name, TARGET, 1D)
#define SUB_IMAGE_2D(name) SUB_IMAGE(name, TARGET, 2D)
#define SUB_IMAGE_3D(name) SUB_IMAGE(name, TARGET, 3D)
#define NAMED_SUB_IMAGE_2D_EXT(name) SUB_IMAGE(name, BOTH, 2D)

#define COMPRESSED_SUB(name, dimensions) \
    UPLOAD(name, (GLuint which, GLint level, OFFSET_PARAMETERS_##dimensions, PARAMETERS_##dimensions, GLenum format, \
                  GLsizei size, const void *data), \
           (which, level, OFFSET_ARGUMENTS_##dimensions, ARGUMENTS_##dimensions, format, size, data), natural(size), )
#define COMPRESSED_SUB_2D(name) COMPRESSED_SUB(name, 2D)
#define COMPRESSED_SUB_3D(name) COMPRESSED_SUB(name, 3D)

/* Render targets */

#define RENDERBUFFER_AS(name, first, renderbuffer) \
    TIMED(name, (GLuint first, GLenum internal, PARAMETERS_2D), (first, internal, ARGUMENTS_2D), \
          size_of(image(internal, SIDES_2D, 0)), gl_renderbuffer_stored(renderbuffer, image(internal, SIDES_2D, 0)))
#define RENDERBUFFER(name) RENDERBUFFER_AS(name, target, BOUND)
#define NAMED_RENDERBUFFER(name) RENDERBUFFER_AS(name, object, NAMED(0))
#define NAMED_RENDERBUFFER_EXT(name) RENDERBUFFER_AS(name, object, NAMED_EXT(0))
#define SAMPLES_AS(name, first, renderbuffer) \
    TIMED(name, (GLuint first, GLsizei samples, GLenum internal, PARAMETERS_2D), (first, samples, internal, ARGUMENTS_2D), \
          size_of(image(internal, SIDES_2D, 0)) * natural(samples ? samples : 1), \
          gl_renderbuffer_stored(renderbuffer, image(internal, SIDES_2D, samples)))
#define RENDERBUFFER_SAMPLES(name) SAMPLES_AS(name, target, BOUND)
#define NAMED_RENDERBUFFER_SAMPLES(name) SAMPLES_AS(name, object, NAMED(0))
#define NAMED_RENDERBUFFER_SAMPLES_EXT(name) SAMPLES_AS(name, object, NAMED_EXT(0))

#define ATTACH_AS(name, parameters, arguments) WRAP(name, parameters, arguments, , gl_texture_attached(object))
#define ATTACH(name) ATTACH_AS(name, (GLuint which, GLenum point, GLuint object, GLint level), (which, point, object, level))
#define ATTACH_2D(name) \
    ATTACH_AS(name, (GLuint which, GLenum point, GLenum target, GLuint object, GLint level), \
              (which, point, target, object, level))
#define ATTACH_3D(name) \
    ATTACH_AS(name, (GLuint which, GLenum point, GLenum target, GLuint object, GLint level, GLint more), \
              (which, point, target, object, level, more))
#define ATTACH_LAYER(name) \
    ATTACH_AS(name, (GLuint which, GLenum point, GLuint object, GLint level, GLint layer), (which, point, object, level, layer))

/* Names and shaders. A driver that compiles in the background stalls when it is asked for the outcome. */

#define LABEL_AS(name, its_length) \
    WRAP(name, (GLenum type, GLuint object, GLsizei length, const char *label), (type, object, length, label), , \
         gl_object_labelled(type, object, its_length, label))
#define LABEL(name) LABEL_AS(name, length)
#define LABEL_EXT(name) LABEL_AS(name, length ? length : -1)
#define COUNT_COMPILE() rhi_count((struct rhi_counts){.compiles = 1})
#define OF_SHADER(name, noun, parameters, arguments, after) \
    WRAP(name, parameters, arguments, RHI_TIME(#name, shader_name(noun, object)), after)
#define COMPILE(name) OF_SHADER(name, "shader", (GLuint object), (object), COUNT_COMPILE())
#define SPECIALIZE(name) \
    OF_SHADER(name, "shader", (GLuint object, const char *entry, GLuint count, const GLuint *ids, const GLuint *values), \
              (object, entry, count, ids, values), COUNT_COMPILE())
#define COMPILE_PROGRAM(name) \
    WRAP_VALUE(GLuint, name, (GLenum type, GLsizei count, const char *const *texts), (type, count, texts), \
               RHI_TIME(#name, (struct rhi_detail){""}); COUNT_COMPILE())
#define LINK(name) OF_SHADER(name, "program", (GLuint object), (object), )
#define PROGRAM_BINARY(name) \
    OF_SHADER(name, "program", (GLuint object, GLenum format, const void *data, GLsizei size), (object, format, data, size), )
#define SHADER_STATUS(name) OF_SHADER(name, "shader", (GLuint object, GLenum what, GLint *value), (object, what, value), )
#define PROGRAM_STATUS(name) OF_SHADER(name, "program", (GLuint object, GLenum what, GLint *value), (object, what, value), )

/* Draws are counted and not timed, since a frame has thousands. */

#define DRAW(name, parameters, arguments, counts) WRAP(name, parameters, arguments, rhi_count(counts), )
#define INDEXED GLsizei count, GLenum type, const void *at
#define ARRAYS(name) DRAW(name, (GLenum mode, GLint first, GLsizei count), (mode, first, count), draw(mode, count, 1))
#define ARRAYS_INSTANCED(name) \
    DRAW(name, (GLenum mode, GLint first, GLsizei count, GLsizei times), (mode, first, count, times), draw(mode, count, times))
#define ARRAYS_INSTANCED_BASE(name) \
    DRAW(name, (GLenum mode, GLint first, GLsizei count, GLsizei times, GLuint base), (mode, first, count, times, base), \
         draw(mode, count, times))
#define ELEMENTS(name) DRAW(name, (GLenum mode, INDEXED), (mode, count, type, at), draw(mode, count, 1))
#define ELEMENTS_BASE(name) DRAW(name, (GLenum mode, INDEXED, GLint base), (mode, count, type, at, base), draw(mode, count, 1))
#define ELEMENTS_INSTANCED(name) \
    DRAW(name, (GLenum mode, INDEXED, GLsizei times), (mode, count, type, at, times), draw(mode, count, times))
#define ELEMENTS_INSTANCED_BASE(name) \
    DRAW(name, (GLenum mode, INDEXED, GLsizei times, GLint base), (mode, count, type, at, times, base), draw(mode, count, times))
#define ELEMENTS_INSTANCED_BASES(name) \
    DRAW(name, (GLenum mode, INDEXED, GLsizei times, GLint base, GLuint first), (mode, count, type, at, times, base, first), \
         draw(mode, count, times))
#define RANGE(name) \
    DRAW(name, (GLenum mode, GLuint low, GLuint high, INDEXED), (mode, low, high, count, type, at), draw(mode, count, 1))
#define RANGE_BASE(name) \
    DRAW(name, (GLenum mode, GLuint low, GLuint high, INDEXED, GLint base), (mode, low, high, count, type, at, base), \
         draw(mode, count, 1))
#define MULTI_ARRAYS(name) \
    DRAW(name, (GLenum mode, const GLint *firsts, const GLsizei *counts, GLsizei total), (mode, firsts, counts, total), \
         draws(mode, counts, total))
#define MULTI_ELEMENTS(name) \
    DRAW(name, (GLenum mode, const GLsizei *counts, GLenum type, const void *at, GLsizei total), \
         (mode, counts, type, at, total), draws(mode, counts, total))
#define MULTI_ELEMENTS_BASE(name) \
    DRAW(name, (GLenum mode, const GLsizei *counts, GLenum type, const void *at, GLsizei total, const GLint *bases), \
         (mode, counts, type, at, total, bases), draws(mode, counts, total))
#define ARRAYS_INDIRECT(name) DRAW(name, (GLenum mode, const void *at), (mode, at), rhi_unsized_draws(1))
#define ELEMENTS_INDIRECT(name) DRAW(name, (GLenum mode, GLenum type, const void *at), (mode, type, at), rhi_unsized_draws(1))
#define MULTI_ARRAYS_INDIRECT(name) \
    DRAW(name, (GLenum mode, const void *at, GLsizei total, GLsizei stride), (mode, at, total, stride), \
         rhi_unsized_draws(natural(total)))
#define MULTI_ELEMENTS_INDIRECT(name) \
    DRAW(name, (GLenum mode, GLenum type, const void *at, GLsizei total, GLsizei stride), (mode, type, at, total, stride), \
         rhi_unsized_draws(natural(total)))
#define IMMEDIATE(name) DRAW(name, (GLuint which), (which), rhi_unsized_draws(1))

/* Waits */

#define FINISH(name) WRAP(name, (void), (), RHI_WAIT(#name), )
#define CLIENT_WAIT(name) \
    WRAP_VALUE(GLenum, name, (GLsync sync, GLbitfield flags, GLuint64 timeout), (sync, flags, timeout), RHI_WAIT(#name))
#define READ_PIXELS(name) \
    TIMED(name, (GLint x, GLint y, PARAMETERS_2D, GLenum format, GLenum type, void *data), \
          (x, y, ARGUMENTS_2D, format, type, data), PIXEL_BYTES(2D), )
/* clang-format on */

#define DEFINE(shape, name) shape(name)
#define WRAPPED_ROW(shape, name) {#name, (void *)wrap_##name},
#define QUERY_ROW(shape, name) {#name, NULL},

GL_WRAPPED_CALLS(DEFINE)

static const struct {
    const char *name;
    void *wrapper;
} calls[GL_CALL_COUNT] = {GL_WRAPPED_CALLS(WRAPPED_ROW) GL_QUERIES(QUERY_ROW)};

void *gl_calls_wrap(struct gl_driver *driver, const char *name, void *real)
{
    for (size_t i = 0; i < GL_CALL_COUNT; i++) {
        if (strcmp(name, calls[i].name) == 0) {
            driver->calls[i] = real;
            return calls[i].wrapper ? calls[i].wrapper : real;
        }
    }
    return real;
}
