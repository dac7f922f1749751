#include "graphics/gl/objects.h"

#include "base/mem.h"

#include <string.h>

static const struct {
    GLenum target, binding;
} buffer_targets[] = {
    {GL_ARRAY_BUFFER, GL_ARRAY_BUFFER_BINDING},
    {GL_ELEMENT_ARRAY_BUFFER, GL_ELEMENT_ARRAY_BUFFER_BINDING},
    {GL_UNIFORM_BUFFER, GL_UNIFORM_BUFFER_BINDING},
    {GL_SHADER_STORAGE_BUFFER, GL_SHADER_STORAGE_BUFFER_BINDING},
    {GL_PIXEL_PACK_BUFFER, GL_PIXEL_PACK_BUFFER_BINDING},
    {GL_PIXEL_UNPACK_BUFFER, GL_PIXEL_UNPACK_BUFFER_BINDING},
    {GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER_BINDING},
    {GL_COPY_WRITE_BUFFER, GL_COPY_WRITE_BUFFER_BINDING},
    {GL_TEXTURE_BUFFER, GL_TEXTURE_BUFFER_BINDING},
    {GL_TRANSFORM_FEEDBACK_BUFFER, GL_TRANSFORM_FEEDBACK_BUFFER_BINDING},
    {GL_DRAW_INDIRECT_BUFFER, GL_DRAW_INDIRECT_BUFFER_BINDING},
    {GL_DISPATCH_INDIRECT_BUFFER, GL_DISPATCH_INDIRECT_BUFFER_BINDING},
    {GL_ATOMIC_COUNTER_BUFFER, GL_ATOMIC_COUNTER_BUFFER_BINDING},
    {GL_QUERY_BUFFER, GL_QUERY_BUFFER_BINDING},
    {GL_PARAMETER_BUFFER_ARB, GL_PARAMETER_BUFFER_BINDING_ARB},
};

/* The identifiers of KHR_debug and of EXT_debug_label. */
static const struct {
    GLenum identifier, type;
    size_t record_size;
} labelled[] = {
    {GL_TEXTURE, GL_TEXTURE, sizeof(struct gl_texture)},     {GL_BUFFER, GL_BUFFER, sizeof(struct entry)},
    {GL_BUFFER_OBJECT_EXT, GL_BUFFER, sizeof(struct entry)}, {GL_RENDERBUFFER, GL_RENDERBUFFER, sizeof(struct entry)},
    {GL_SHADER, GL_PROGRAM, sizeof(struct entry)},           {GL_SHADER_OBJECT_EXT, GL_PROGRAM, sizeof(struct entry)},
    {GL_PROGRAM, GL_PROGRAM, sizeof(struct entry)},          {GL_PROGRAM_OBJECT_EXT, GL_PROGRAM, sizeof(struct entry)},
};

static void store(struct ledger_key key, enum memory_kind kind, uint64_t bytes)
{
    LEDGER_LOCKED();
    struct entry *entry = bytes > 0 ? ledger_find_or_add(key, sizeof *entry) : ledger_find(key);
    if (entry)
        ledger_set(entry, kind, bytes);
}

static GLuint bound_buffer(GLenum target)
{
    for (size_t i = 0; i < COUNT_OF(buffer_targets); i++)
        if (buffer_targets[i].target == target)
            return gl_integer(buffer_targets[i].binding);
    return 0;
}

/* -1 if the query fails. */
static GLint buffer_size(struct gl_object buffer)
{
    GLint size = -1;
    if (buffer.access == BY_BINDING)
        GL_REAL(glGetBufferParameteriv)(buffer.target, GL_BUFFER_SIZE, &size);
    else if (buffer.access == BY_NAME)
        GL_REAL(glGetNamedBufferParameteriv)(buffer.name, GL_BUFFER_SIZE, &size);
    else
        GL_REAL(glGetNamedBufferParameterivEXT)(buffer.name, GL_BUFFER_SIZE, &size);
    return size;
}

void gl_buffer_stored(struct gl_object buffer, GLsizeiptr size)
{
    const GLuint name = buffer.access == BY_BINDING ? bound_buffer(buffer.target) : buffer.name;
    if (name == 0 || size < 0)
        return;
    /* Drivers cut a size of 2 GiB or more short in either way. Some empty a buffer for which there was no room. */
    const GLint found = buffer_size(buffer);
    if (found == 0)
        store(gl_key(GL_BUFFER, name), MEMORY_BUFFERS, 0);
    else if (found == (GLint)size || (size > INT32_MAX && found == INT32_MAX))
        store(gl_key(GL_BUFFER, name), MEMORY_BUFFERS, (uint64_t)size);
}

static uint32_t renderbuffer_value(struct gl_object renderbuffer, GLenum what)
{
    GLint value = -1;
    if (renderbuffer.access == BY_BINDING)
        GL_REAL(glGetRenderbufferParameteriv)(renderbuffer.target, what, &value);
    else if (renderbuffer.access == BY_NAME)
        GL_REAL(glGetNamedRenderbufferParameteriv)(renderbuffer.name, what, &value);
    else
        GL_REAL(glGetNamedRenderbufferParameterivEXT)(renderbuffer.name, what, &value);
    return (uint32_t)value;
}

void gl_renderbuffer_stored(struct gl_object renderbuffer, struct gl_image image)
{
    const GLuint name = renderbuffer.access == BY_BINDING ? gl_integer(GL_RENDERBUFFER_BINDING) : renderbuffer.name;
    if (name == 0 || renderbuffer_value(renderbuffer, GL_RENDERBUFFER_WIDTH) != image.extent.width ||
        renderbuffer_value(renderbuffer, GL_RENDERBUFFER_HEIGHT) != image.extent.height)
        return;
    const uint64_t samples = image.samples > 1 ? (uint64_t)image.samples : 1;
    store(gl_key(GL_RENDERBUFFER, name), MEMORY_RENDER_TARGETS, image_size(image.block, image.extent) * samples);
}

void gl_objects_deleted(GLenum type, GLsizei count, const GLuint *names)
{
    LEDGER_LOCKED();
    for (GLsizei i = 0; names && i < count; i++)
        ledger_remove(ledger_find(gl_key(type, names[i])));
}

void gl_object_labelled(GLenum identifier, GLuint name, GLsizei length, const char *label)
{
    LEDGER_LOCKED();
    for (size_t i = 0; i < COUNT_OF(labelled); i++) {
        if (labelled[i].identifier != identifier)
            continue;
        struct entry *entry = ledger_find_or_add(gl_key(labelled[i].type, name), labelled[i].record_size);
        if (entry)
            ledger_name(entry, label, !label ? 0 : length < 0 ? strlen(label) : strnlen(label, (size_t)length));
    }
}
