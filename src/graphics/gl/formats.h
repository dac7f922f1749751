/* The sizes of OpenGL's formats. Any thread. */
#ifndef GRAPHICS_GL_FORMATS_H
#define GRAPHICS_GL_FORMATS_H

#include "graphics/gl/calls.h"
#include "graphics/image_size.h"
#include <stdbool.h>

/* As a GPU keeps it, which pads a texel of three channels to four. */
struct texel_block gl_internal_format(GLenum format);

bool gl_format_has_depth(GLenum format);

/* As the program passes it. */
struct texel_block gl_pixel_format(GLenum format, GLenum type);

/* In OpenGL ES, an internal format without a size takes that of its pixels. */
struct texel_block gl_unsized_format(GLenum format, GLenum type);

#endif
