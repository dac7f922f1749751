#include "graphics/gl/objects.h"

#include "base/mem.h"

#include <string.h>

enum { ONE_FACE = 1, ALL_FACES = 0x3f };

static const struct target {
    GLenum id, binding;
    uint8_t shrinks; /* so many dimensions halve from level to level; 0 if it has one level */
} targets[] = {
    {GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D, 2},
    {GL_TEXTURE_CUBE_MAP, GL_TEXTURE_BINDING_CUBE_MAP, 2},
    {GL_TEXTURE_2D_ARRAY, GL_TEXTURE_BINDING_2D_ARRAY, 2},
    {GL_TEXTURE_CUBE_MAP_ARRAY, GL_TEXTURE_BINDING_CUBE_MAP_ARRAY, 2},
    {GL_TEXTURE_3D, GL_TEXTURE_BINDING_3D, 3},
    {GL_TEXTURE_1D, GL_TEXTURE_BINDING_1D, 1},
    {GL_TEXTURE_1D_ARRAY, GL_TEXTURE_BINDING_1D_ARRAY, 1},
    {GL_TEXTURE_RECTANGLE, GL_TEXTURE_BINDING_RECTANGLE, 0},
    {GL_TEXTURE_2D_MULTISAMPLE, GL_TEXTURE_BINDING_2D_MULTISAMPLE, 0},
    {GL_TEXTURE_2D_MULTISAMPLE_ARRAY, GL_TEXTURE_BINDING_2D_MULTISAMPLE_ARRAY, 0},
};

/* A call's texture, once it is known. */
struct subject {
    struct gl_object object; /* whose target is a face, in a cube map */
    const struct target *target;
    struct ledger_key key;
    uint8_t faces;
};

static const struct target *find_target(GLenum id)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (targets[i].id == id)
            return &targets[i];
    return NULL;
}

static struct gl_texture copy_of(struct ledger_key key)
{
    LEDGER_LOCKED();
    const struct gl_texture *texture = ledger_find(key);
    return texture ? *texture : (struct gl_texture){0};
}

/* A texture that is not from glCreateTextures got its target from being bound, and most likely still is. The call
 * itself tells the likeliest of the other targets. */
static GLenum target_of_named(struct gl_object object)
{
    static const GLenum unlikely[] = {GL_TEXTURE_CUBE_MAP, GL_TEXTURE_3D, GL_TEXTURE_1D_ARRAY};
    const GLenum known = copy_of(gl_key(GL_TEXTURE, object.name)).target;
    for (size_t i = 0; known == 0 && i < COUNT_OF(unlikely); i++)
        if (gl_integer(find_target(unlikely[i])->binding) == object.name)
            return unlikely[i];
    return known ? known : object.target;
}

/* False for a proxy, which has no storage. */
static bool identify(struct gl_object object, struct subject *subject)
{
    const GLenum face = object.target - GL_TEXTURE_CUBE_MAP_POSITIVE_X;
    const GLenum id = object.access == BY_NAME ? target_of_named(object)
                      : face < 6               ? GL_TEXTURE_CUBE_MAP
                                               : object.target;
    const struct target *target = find_target(id);
    if (!target)
        return false;
    const GLuint name = object.access == BY_BINDING ? gl_integer(target->binding) : object.name;
    const bool is_whole_cube = id == GL_TEXTURE_CUBE_MAP && face >= 6;
    object.target = is_whole_cube ? GL_TEXTURE_CUBE_MAP_POSITIVE_X : object.target;
    /* Each target has a default texture, whose name is 0. */
    *subject = (struct subject){object, target, gl_key(GL_TEXTURE, name ? name : (uint64_t)id << 32),
                                is_whole_cube ? ALL_FACES : (uint8_t)(face < 6 ? 1U << face : ONE_FACE)};
    return true;
}

static bool can_ask_levels(void)
{
    return gl_current.context && (!gl_current.context->is_es || gl_current.context->version >= 31);
}

static uint32_t level_value(struct gl_object object, GLint level, GLenum what)
{
    GLint value = -1;
    if (object.access == BY_BINDING)
        GL_REAL(glGetTexLevelParameteriv)(object.target, level, what, &value);
    else if (object.access == BY_NAME)
        GL_REAL(glGetTextureLevelParameteriv)(object.name, level, what, &value);
    else
        GL_REAL(glGetTextureLevelParameterivEXT)(object.name, object.target, level, what, &value);
    return (uint32_t)value;
}

/* Older versions of ES cannot be asked. There, only an image past the driver's limit is known to have failed. */
static bool has_level(const struct subject *subject, GLint level, struct extent extent)
{
    if (!can_ask_levels()) {
        const GLuint limit = gl_integer(GL_MAX_TEXTURE_SIZE);
        return extent.width <= limit && extent.height <= limit && extent.depth <= limit;
    }
    return level_value(subject->object, level, GL_TEXTURE_WIDTH) == extent.width &&
           level_value(subject->object, level, GL_TEXTURE_HEIGHT) == extent.height &&
           (extent.depth == 1 || level_value(subject->object, level, GL_TEXTURE_DEPTH) == extent.depth);
}

/* Makes it the extent of the next level, if there can be one. */
static bool shrink(struct extent *extent, const struct target *target)
{
    uint32_t *const sides[] = {&extent->width, &extent->height, &extent->depth};
    bool shrunk = false;
    for (size_t i = 0; i < target->shrinks && i < COUNT_OF(sides); i++) {
        shrunk |= *sides[i] > 1;
        *sides[i] = *sides[i] > 1 ? *sides[i] / 2 : *sides[i];
    }
    return shrunk;
}

/* How many levels the driver has from this one on, each half of the one before. */
static GLint count_chain(const struct subject *subject, GLint level, struct extent extent)
{
    GLint count = 1;
    while (level + count < GL_MOST_LEVELS && shrink(&extent, subject->target) &&
           has_level(subject, level + count, extent))
        count++;
    return count;
}

static void report(struct gl_texture *texture)
{
    uint64_t bytes = 0;
    for (size_t level = 0; level < GL_MOST_LEVELS; level++)
        bytes += texture->face_bytes[level] * (unsigned)__builtin_popcount(texture->faces[level]);
    if (bytes > 0 || texture->entry.is_reported)
        ledger_set(&texture->entry, texture->is_render_target ? MEMORY_RENDER_TARGETS : MEMORY_TEXTURES, bytes);
}

static void store(const struct subject *subject, GLint first, GLint count, struct gl_image image, bool is_whole)
{
    LEDGER_LOCKED();
    struct gl_texture *texture = ledger_find_or_add(subject->key, sizeof *texture);
    if (!texture)
        return;
    if (is_whole) {
        memset(texture->faces, 0, sizeof texture->faces);
        texture->base = (struct gl_image){0};
    } else if (texture->base.block.bits == 0 || first <= texture->base_level) {
        texture->base = image;
        texture->base_level = (uint8_t)first;
    }
    texture->target = subject->target->id;
    texture->is_render_target |=
        image.samples > 0 || image.has_depth; /* before it is attached, to spare Textures a false peak */
    for (GLint level = first; level < first + count && level < GL_MOST_LEVELS; level++) {
        texture->faces[level] |= subject->faces;
        texture->face_bytes[level] =
            image_size(image.block, image.extent) * (image.samples > 1 ? (uint64_t)image.samples : 1);
        shrink(&image.extent, subject->target);
    }
    report(texture);
}

void gl_textures_created(GLenum target, GLsizei count, const GLuint *names)
{
    LEDGER_LOCKED();
    for (GLsizei i = 0; names && find_target(target) && i < count; i++) {
        struct gl_texture *texture = ledger_find_or_add(gl_key(GL_TEXTURE, names[i]), sizeof *texture);
        if (texture)
            texture->target = target;
    }
}

/* Under the old parameter GL_GENERATE_MIPMAP, storing level 0 makes the others. */
void gl_texture_level_stored(struct gl_object texture, GLint level, struct gl_image image)
{
    struct subject subject;
    if (level < 0 || level >= GL_MOST_LEVELS || !identify(texture, &subject) ||
        !has_level(&subject, level, image.extent))
        return;
    store(&subject, level, level == 0 && can_ask_levels() ? count_chain(&subject, level, image.extent) : 1, image,
          false);
}

void gl_texture_stored(struct gl_object texture, GLsizei levels, struct gl_image image)
{
    struct subject subject;
    if (levels > 0 && identify(texture, &subject) && has_level(&subject, 0, image.extent))
        store(&subject, 0, levels, image, true);
}

void gl_texture_mipmapped(struct gl_object texture)
{
    struct subject subject;
    if (!identify(texture, &subject))
        return;
    const struct gl_texture known = copy_of(subject.key);
    if (known.base.block.bits != 0)
        store(&subject, known.base_level, count_chain(&subject, known.base_level, known.base.extent), known.base,
              false);
}

void gl_texture_attached(GLuint name)
{
    LEDGER_LOCKED();
    struct gl_texture *texture = name ? ledger_find_or_add(gl_key(GL_TEXTURE, name), sizeof *texture) : NULL;
    if (texture && !texture->is_render_target) {
        texture->is_render_target = true;
        report(texture);
    }
}
