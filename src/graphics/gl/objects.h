/* What calls do to buffers, textures and renderbuffers. Call these after the driver, on a thread with a context.
 *
 * The program's errors must stay for its own glGetError. So an object is asked for its size to see whether a call has
 * worked, and only by a query that cannot fail unless that call has. */
#ifndef GRAPHICS_GL_OBJECTS_H
#define GRAPHICS_GL_OBJECTS_H

#include "graphics/gl/context.h"
#include "graphics/image_size.h"

/* How a call tells its object: by a binding, or by the direct state access of OpenGL 4.5 or of the older extension. */
struct gl_object {
    enum { BY_BINDING, BY_NAME, BY_NAME_EXT } access;
    GLuint name;   /* 0 by binding */
    GLenum target; /* may be 0 by name */
};

struct gl_image {
    struct texel_block block;
    struct extent extent;
    GLsizei samples; /* 0 without multisampling */
    bool has_depth;
};

static inline GLuint gl_integer(GLenum name)
{
    GLint value = 0;
    GL_REAL(glGetIntegerv)(name, &value);
    return (GLuint)value;
}

void gl_buffer_stored(struct gl_object buffer, GLsizeiptr size);
void gl_renderbuffer_stored(struct gl_object renderbuffer, struct gl_image image);

/* `type` is GL_BUFFER, GL_TEXTURE, GL_RENDERBUFFER, or GL_PROGRAM, which stands for shaders too. */
void gl_objects_deleted(GLenum type, GLsizei count, const GLuint *names);

/* A negative length means a terminated text. */
void gl_object_labelled(GLenum identifier, GLuint name, GLsizei length, const char *label);

void gl_textures_created(GLenum target, GLsizei count, const GLuint *names);
void gl_texture_level_stored(struct gl_object texture, GLint level, struct gl_image image);
void gl_texture_stored(struct gl_object texture, GLsizei levels, struct gl_image image);
void gl_texture_mipmapped(struct gl_object texture);
void gl_texture_attached(GLuint name);

enum { GL_MOST_LEVELS = 17 };

struct gl_texture {
    struct entry entry;
    GLenum target; /* or 0 if it is not known */
    bool is_render_target;
    uint8_t base_level;            /* the lowest that was stored */
    struct gl_image base;          /* zeroed once it is immutable */
    uint8_t faces[GL_MOST_LEVELS]; /* a bit for each that a level has */
    uint64_t face_bytes[GL_MOST_LEVELS];
};

#endif
