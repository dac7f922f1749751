/* The functions of OpenGL and OpenGL ES that are wrapped. An alias has a row of its own, since a driver may have one
 * name and lack the other. */
#ifndef GRAPHICS_GL_CALLS_H
#define GRAPHICS_GL_CALLS_H

#define GL_GLEXT_PROTOTYPES /* for their types */
#include <GL/gl.h>
#include <GL/glext.h>

/* CALL(SHAPE, NAME). A shape, in calls.c, gives the parameters and what to make of them. */
/* clang-format off */
#define GL_WRAPPED_CALLS(CALL) \
    /* Buffers */ \
    CALL(BUFFER_DATA, glBufferData) CALL(BUFFER_DATA, glBufferDataARB) CALL(BUFFER_DATA, glBufferStorage) \
    CALL(BUFFER_DATA, glBufferStorageEXT) \
    CALL(NAMED_BUFFER_DATA, glNamedBufferData) CALL(NAMED_BUFFER_DATA, glNamedBufferStorage) \
    CALL(NAMED_BUFFER_DATA_EXT, glNamedBufferDataEXT) CALL(NAMED_BUFFER_DATA_EXT, glNamedBufferStorageEXT) \
    CALL(BUFFER_SUB_DATA, glBufferSubData) CALL(BUFFER_SUB_DATA, glBufferSubDataARB) \
    CALL(BUFFER_SUB_DATA, glNamedBufferSubData) CALL(BUFFER_SUB_DATA, glNamedBufferSubDataEXT) \
    CALL(MAP, glMapBuffer) CALL(MAP, glMapBufferARB) CALL(MAP, glMapBufferOES) CALL(MAP, glMapNamedBuffer) \
    CALL(MAP, glMapNamedBufferEXT) \
    CALL(MAP_RANGE, glMapBufferRange) CALL(MAP_RANGE, glMapBufferRangeEXT) CALL(MAP_RANGE, glMapNamedBufferRange) \
    CALL(MAP_RANGE, glMapNamedBufferRangeEXT) \
    CALL(DELETE_BUFFERS, glDeleteBuffers) CALL(DELETE_BUFFERS, glDeleteBuffersARB) \
    /* Textures */ \
    CALL(CREATE_TEXTURES, glCreateTextures) \
    CALL(IMAGE_1D, glTexImage1D) \
    CALL(IMAGE_2D, glTexImage2D) \
    CALL(IMAGE_3D, glTexImage3D) CALL(IMAGE_3D, glTexImage3DEXT) CALL(IMAGE_3D, glTexImage3DOES) \
    CALL(NAMED_IMAGE_2D_EXT, glTextureImage2DEXT) \
    CALL(NAMED_IMAGE_3D_EXT, glTextureImage3DEXT) \
    CALL(COMPRESSED_2D, glCompressedTexImage2D) CALL(COMPRESSED_2D, glCompressedTexImage2DARB) \
    CALL(COMPRESSED_3D, glCompressedTexImage3D) CALL(COMPRESSED_3D, glCompressedTexImage3DARB) \
    CALL(COMPRESSED_3D, glCompressedTexImage3DOES) \
    CALL(NAMED_COMPRESSED_2D_EXT, glCompressedTextureImage2DEXT) \
    CALL(COPY_IMAGE_2D, glCopyTexImage2D) CALL(COPY_IMAGE_2D, glCopyTexImage2DEXT) \
    CALL(STORAGE_1D, glTexStorage1D) CALL(STORAGE_1D, glTexStorage1DEXT) \
    CALL(STORAGE_2D, glTexStorage2D) CALL(STORAGE_2D, glTexStorage2DEXT) \
    CALL(STORAGE_3D, glTexStorage3D) CALL(STORAGE_3D, glTexStorage3DEXT) \
    CALL(NAMED_STORAGE_1D, glTextureStorage1D) \
    CALL(NAMED_STORAGE_2D, glTextureStorage2D) \
    CALL(NAMED_STORAGE_3D, glTextureStorage3D) \
    CALL(NAMED_STORAGE_2D_EXT, glTextureStorage2DEXT) \
    CALL(NAMED_STORAGE_3D_EXT, glTextureStorage3DEXT) \
    CALL(MULTISAMPLE_2D, glTexImage2DMultisample) CALL(MULTISAMPLE_2D, glTexStorage2DMultisample) \
    CALL(MULTISAMPLE_3D, glTexImage3DMultisample) CALL(MULTISAMPLE_3D, glTexStorage3DMultisample) \
    CALL(MULTISAMPLE_3D, glTexStorage3DMultisampleOES) \
    CALL(NAMED_MULTISAMPLE_2D, glTextureStorage2DMultisample) \
    CALL(NAMED_MULTISAMPLE_3D, glTextureStorage3DMultisample) \
    CALL(MIPMAP, glGenerateMipmap) CALL(MIPMAP, glGenerateMipmapEXT) CALL(MIPMAP, glGenerateMipmapOES) \
    CALL(NAMED_MIPMAP, glGenerateTextureMipmap) \
    CALL(NAMED_MIPMAP_EXT, glGenerateTextureMipmapEXT) \
    CALL(SUB_IMAGE_1D, glTexSubImage1D) CALL(SUB_IMAGE_1D, glTextureSubImage1D) \
    CALL(SUB_IMAGE_2D, glTexSubImage2D) CALL(SUB_IMAGE_2D, glTexSubImage2DEXT) \
    CALL(SUB_IMAGE_2D, glTextureSubImage2D) \
    CALL(SUB_IMAGE_3D, glTexSubImage3D) CALL(SUB_IMAGE_3D, glTexSubImage3DEXT) CALL(SUB_IMAGE_3D, glTexSubImage3DOES) \
    CALL(SUB_IMAGE_3D, glTextureSubImage3D) \
    CALL(NAMED_SUB_IMAGE_2D_EXT, glTextureSubImage2DEXT) \
    CALL(COMPRESSED_SUB_2D, glCompressedTexSubImage2D) CALL(COMPRESSED_SUB_2D, glCompressedTexSubImage2DARB) \
    CALL(COMPRESSED_SUB_2D, glCompressedTextureSubImage2D) \
    CALL(COMPRESSED_SUB_3D, glCompressedTexSubImage3D) CALL(COMPRESSED_SUB_3D, glCompressedTexSubImage3DARB) \
    CALL(COMPRESSED_SUB_3D, glCompressedTexSubImage3DOES) CALL(COMPRESSED_SUB_3D, glCompressedTextureSubImage3D) \
    CALL(DELETE_TEXTURES, glDeleteTextures) CALL(DELETE_TEXTURES, glDeleteTexturesEXT) \
    /* Render targets */ \
    CALL(RENDERBUFFER, glRenderbufferStorage) CALL(RENDERBUFFER, glRenderbufferStorageEXT) \
    CALL(RENDERBUFFER, glRenderbufferStorageOES) \
    CALL(RENDERBUFFER_SAMPLES, glRenderbufferStorageMultisample) \
    CALL(RENDERBUFFER_SAMPLES, glRenderbufferStorageMultisampleEXT) \
    CALL(RENDERBUFFER_SAMPLES, glRenderbufferStorageMultisampleANGLE) \
    CALL(RENDERBUFFER_SAMPLES, glRenderbufferStorageMultisampleAPPLE) \
    CALL(RENDERBUFFER_SAMPLES, glRenderbufferStorageMultisampleIMG) \
    CALL(RENDERBUFFER_SAMPLES, glRenderbufferStorageMultisampleNV) \
    CALL(NAMED_RENDERBUFFER, glNamedRenderbufferStorage) \
    CALL(NAMED_RENDERBUFFER_EXT, glNamedRenderbufferStorageEXT) \
    CALL(NAMED_RENDERBUFFER_SAMPLES, glNamedRenderbufferStorageMultisample) \
    CALL(NAMED_RENDERBUFFER_SAMPLES_EXT, glNamedRenderbufferStorageMultisampleEXT) \
    CALL(DELETE_RENDERBUFFERS, glDeleteRenderbuffers) CALL(DELETE_RENDERBUFFERS, glDeleteRenderbuffersEXT) \
    CALL(DELETE_RENDERBUFFERS, glDeleteRenderbuffersOES) \
    CALL(ATTACH, glFramebufferTexture) CALL(ATTACH, glFramebufferTextureARB) CALL(ATTACH, glFramebufferTextureEXT) \
    CALL(ATTACH, glFramebufferTextureOES) CALL(ATTACH, glNamedFramebufferTexture) \
    CALL(ATTACH, glNamedFramebufferTextureEXT) \
    CALL(ATTACH_2D, glFramebufferTexture2D) CALL(ATTACH_2D, glFramebufferTexture2DEXT) \
    CALL(ATTACH_2D, glFramebufferTexture2DOES) CALL(ATTACH_2D, glNamedFramebufferTexture2DEXT) \
    CALL(ATTACH_3D, glFramebufferTexture3D) CALL(ATTACH_3D, glFramebufferTexture3DEXT) \
    CALL(ATTACH_3D, glFramebufferTexture3DOES) CALL(ATTACH_3D, glFramebufferTexture2DMultisampleEXT) \
    CALL(ATTACH_LAYER, glFramebufferTextureLayer) CALL(ATTACH_LAYER, glFramebufferTextureLayerARB) \
    CALL(ATTACH_LAYER, glFramebufferTextureLayerEXT) CALL(ATTACH_LAYER, glNamedFramebufferTextureLayer) \
    /* Names and shaders */ \
    CALL(LABEL, glObjectLabel) CALL(LABEL, glObjectLabelKHR) \
    CALL(LABEL_EXT, glLabelObjectEXT) \
    CALL(COMPILE, glCompileShader) CALL(COMPILE, glCompileShaderARB) \
    CALL(COMPILE_PROGRAM, glCreateShaderProgramv) CALL(COMPILE_PROGRAM, glCreateShaderProgramvEXT) \
    CALL(SPECIALIZE, glSpecializeShader) CALL(SPECIALIZE, glSpecializeShaderARB) \
    CALL(LINK, glLinkProgram) CALL(LINK, glLinkProgramARB) \
    CALL(PROGRAM_BINARY, glProgramBinary) CALL(PROGRAM_BINARY, glProgramBinaryOES) \
    CALL(SHADER_STATUS, glGetShaderiv) \
    CALL(PROGRAM_STATUS, glGetProgramiv) \
    CALL(DELETE_PROGRAM, glDeleteShader) CALL(DELETE_PROGRAM, glDeleteProgram) \
    /* Draws */ \
    CALL(ARRAYS, glDrawArrays) CALL(ARRAYS, glDrawArraysEXT) \
    CALL(ARRAYS_INSTANCED, glDrawArraysInstanced) CALL(ARRAYS_INSTANCED, glDrawArraysInstancedARB) \
    CALL(ARRAYS_INSTANCED, glDrawArraysInstancedEXT) CALL(ARRAYS_INSTANCED, glDrawArraysInstancedANGLE) \
    CALL(ARRAYS_INSTANCED, glDrawArraysInstancedNV) \
    CALL(ARRAYS_INSTANCED_BASE, glDrawArraysInstancedBaseInstance) \
    CALL(ARRAYS_INSTANCED_BASE, glDrawArraysInstancedBaseInstanceEXT) \
    CALL(ELEMENTS, glDrawElements) \
    CALL(ELEMENTS_BASE, glDrawElementsBaseVertex) CALL(ELEMENTS_BASE, glDrawElementsBaseVertexEXT) \
    CALL(ELEMENTS_BASE, glDrawElementsBaseVertexOES) \
    CALL(ELEMENTS_INSTANCED, glDrawElementsInstanced) CALL(ELEMENTS_INSTANCED, glDrawElementsInstancedARB) \
    CALL(ELEMENTS_INSTANCED, glDrawElementsInstancedEXT) CALL(ELEMENTS_INSTANCED, glDrawElementsInstancedANGLE) \
    CALL(ELEMENTS_INSTANCED, glDrawElementsInstancedNV) \
    CALL(ELEMENTS_INSTANCED_BASE, glDrawElementsInstancedBaseVertex) \
    CALL(ELEMENTS_INSTANCED_BASE, glDrawElementsInstancedBaseVertexEXT) \
    CALL(ELEMENTS_INSTANCED_BASE, glDrawElementsInstancedBaseVertexOES) \
    CALL(ELEMENTS_INSTANCED_BASE, glDrawElementsInstancedBaseInstance) \
    CALL(ELEMENTS_INSTANCED_BASE, glDrawElementsInstancedBaseInstanceEXT) \
    CALL(ELEMENTS_INSTANCED_BASES, glDrawElementsInstancedBaseVertexBaseInstance) \
    CALL(ELEMENTS_INSTANCED_BASES, glDrawElementsInstancedBaseVertexBaseInstanceEXT) \
    CALL(RANGE, glDrawRangeElements) CALL(RANGE, glDrawRangeElementsEXT) \
    CALL(RANGE_BASE, glDrawRangeElementsBaseVertex) CALL(RANGE_BASE, glDrawRangeElementsBaseVertexEXT) \
    CALL(RANGE_BASE, glDrawRangeElementsBaseVertexOES) \
    CALL(MULTI_ARRAYS, glMultiDrawArrays) CALL(MULTI_ARRAYS, glMultiDrawArraysEXT) \
    CALL(MULTI_ELEMENTS, glMultiDrawElements) CALL(MULTI_ELEMENTS, glMultiDrawElementsEXT) \
    CALL(MULTI_ELEMENTS_BASE, glMultiDrawElementsBaseVertex) \
    CALL(MULTI_ELEMENTS_BASE, glMultiDrawElementsBaseVertexEXT) \
    CALL(ARRAYS_INDIRECT, glDrawArraysIndirect) \
    CALL(ELEMENTS_INDIRECT, glDrawElementsIndirect) \
    CALL(MULTI_ARRAYS_INDIRECT, glMultiDrawArraysIndirect) CALL(MULTI_ARRAYS_INDIRECT, glMultiDrawArraysIndirectEXT) \
    CALL(MULTI_ELEMENTS_INDIRECT, glMultiDrawElementsIndirect) \
    CALL(MULTI_ELEMENTS_INDIRECT, glMultiDrawElementsIndirectEXT) \
    CALL(IMMEDIATE, glBegin) CALL(IMMEDIATE, glCallList) \
    /* Waits */ \
    CALL(FINISH, glFinish) \
    CALL(CLIENT_WAIT, glClientWaitSync) CALL(CLIENT_WAIT, glClientWaitSyncAPPLE) \
    CALL(READ_PIXELS, glReadPixels)

/* Those that the wrappers call. */
#define GL_QUERIES(CALL) \
    CALL(QUERY, glGetString) CALL(QUERY, glGetIntegerv) CALL(QUERY, glGetBufferParameteriv) \
    CALL(QUERY, glGetNamedBufferParameteriv) CALL(QUERY, glGetNamedBufferParameterivEXT) \
    CALL(QUERY, glGetTexLevelParameteriv) CALL(QUERY, glGetTextureLevelParameteriv) \
    CALL(QUERY, glGetTextureLevelParameterivEXT) CALL(QUERY, glGetRenderbufferParameteriv) \
    CALL(QUERY, glGetNamedRenderbufferParameteriv) CALL(QUERY, glGetNamedRenderbufferParameterivEXT)
/* clang-format on */

#define GL_CALL_ID(shape, name) GL_CALL_##name,
enum { GL_WRAPPED_CALLS(GL_CALL_ID) GL_QUERIES(GL_CALL_ID) GL_CALL_COUNT };

struct gl_driver;

/* Notes a driver's function, and returns what the program is to call for it. Any thread. */
void *gl_calls_wrap(struct gl_driver *driver, const char *name, void *real);

#endif
