#include "graphics/gl/formats.h"

#include "base/mem.h"

/* Of OpenGL ES alone, whose headers cannot be included beside these. */
enum { HALF_FLOAT_OES = 0x8d61, ETC1_RGB8_OES = 0x8d64 };

#define TEXELS(first, last, bits) \
    {                             \
        GL_##first, GL_##last,    \
        {                         \
            bits, 1, 1            \
        }                         \
    }
#define TEXEL(format, bits)       \
    {                             \
        GL_##format, GL_##format, \
        {                         \
            bits, 1, 1            \
        }                         \
    }
#define BLOCKS(first, last, bits)                    \
    {                                                \
        GL_COMPRESSED_##first, GL_COMPRESSED_##last, \
        {                                            \
            bits, 4, 4                               \
        }                                            \
    }
#define ASTC_AS(format, width, height) \
    {                                  \
        format, format,                \
        {                              \
            128, width, height         \
        }                              \
    }
#define ASTC(footprint, width, height)                                 \
    ASTC_AS(GL_COMPRESSED_RGBA_ASTC_##footprint##_KHR, width, height), \
        ASTC_AS(GL_COMPRESSED_SRGB8_ALPHA8_ASTC_##footprint##_KHR, width, height)

/* Those of 32 bits, which are most, need no row. */
/* clang-format off */
static const struct format_range internal_formats[] = {
    {1, 1, {8, 1, 1}}, {2, 2, {16, 1, 1}}, /* OpenGL 1.0 gave the number of channels */
    TEXEL(RED, 8), TEXEL(RG, 16), TEXEL(ALPHA, 8), TEXEL(LUMINANCE, 8), TEXEL(LUMINANCE_ALPHA, 16),
    TEXELS(ALPHA4, ALPHA8, 8), TEXELS(ALPHA12, ALPHA16, 16),
    TEXELS(LUMINANCE4, LUMINANCE8, 8), TEXELS(LUMINANCE12, LUMINANCE16, 16),
    TEXELS(LUMINANCE4_ALPHA4, LUMINANCE6_ALPHA2, 8), TEXEL(LUMINANCE8_ALPHA8, 16),
    TEXELS(INTENSITY, INTENSITY8, 8), TEXELS(INTENSITY12, INTENSITY16, 16),
    TEXELS(SLUMINANCE_ALPHA, SLUMINANCE8_ALPHA8, 16), TEXELS(SLUMINANCE, SLUMINANCE8, 8),

    TEXEL(R8, 8), TEXEL(R8_SNORM, 8), TEXELS(R8I, R8UI, 8), TEXEL(R3_G3_B2, 8), TEXEL(RGBA2, 8),
    TEXELS(R16, RG8, 16), TEXEL(R16F, 16), TEXEL(R16_SNORM, 16), TEXEL(RG8_SNORM, 16),
    TEXELS(R16I, R16UI, 16), TEXELS(RG8I, RG8UI, 16),
    TEXELS(RGB4, RGB5, 16), TEXELS(RGBA4, RGB5_A1, 16), TEXEL(RGB565, 16),
    TEXELS(RGB12, RGB16, 64), TEXELS(RGBA12, RGBA16, 64), TEXELS(RGB16_SNORM, RGBA16_SNORM, 64),
    TEXELS(RGBA16F, RGB16F, 64), TEXELS(RGBA16UI, RGB16UI, 64), TEXELS(RGBA16I, RGB16I, 64),
    TEXEL(RG32F, 64), TEXELS(RG32I, RG32UI, 64),
    TEXELS(RGBA32F, RGB32F, 128), TEXELS(RGBA32UI, RGB32UI, 128), TEXELS(RGBA32I, RGB32I, 128),

    TEXEL(DEPTH_COMPONENT16, 16), TEXEL(DEPTH32F_STENCIL8, 64),
    TEXEL(STENCIL_INDEX, 8), TEXELS(STENCIL_INDEX1, STENCIL_INDEX8, 8), TEXEL(STENCIL_INDEX16, 16),

    BLOCKS(RGB_S3TC_DXT1_EXT, RGBA_S3TC_DXT1_EXT, 64), BLOCKS(RGBA_S3TC_DXT3_EXT, RGBA_S3TC_DXT5_EXT, 128),
    BLOCKS(SRGB_S3TC_DXT1_EXT, SRGB_ALPHA_S3TC_DXT1_EXT, 64),
    BLOCKS(SRGB_ALPHA_S3TC_DXT3_EXT, SRGB_ALPHA_S3TC_DXT5_EXT, 128),
    BLOCKS(RED_RGTC1, SIGNED_RED_RGTC1, 64), BLOCKS(RG_RGTC2, SIGNED_RG_RGTC2, 128),
    BLOCKS(LUMINANCE_LATC1_EXT, SIGNED_LUMINANCE_LATC1_EXT, 64),
    BLOCKS(LUMINANCE_ALPHA_LATC2_EXT, SIGNED_LUMINANCE_ALPHA_LATC2_EXT, 128),
    BLOCKS(RGBA_BPTC_UNORM, RGB_BPTC_UNSIGNED_FLOAT, 128),
    {ETC1_RGB8_OES, ETC1_RGB8_OES, {64, 4, 4}},
    BLOCKS(R11_EAC, SIGNED_R11_EAC, 64), BLOCKS(RG11_EAC, SIGNED_RG11_EAC, 128),
    BLOCKS(RGB8_ETC2, SRGB8_PUNCHTHROUGH_ALPHA1_ETC2, 64), BLOCKS(RGBA8_ETC2_EAC, SRGB8_ALPHA8_ETC2_EAC, 128),
    ASTC_FOOTPRINTS(ASTC),

    /* The driver chooses for these. Most take the S3TC or RGTC format that fits. */
    BLOCKS(RED, RED, 64), BLOCKS(RG, RG, 128), BLOCKS(RGB, RGB, 64), BLOCKS(RGBA, RGBA, 128),
    BLOCKS(SRGB, SRGB, 64), BLOCKS(SRGB_ALPHA, SRGB_ALPHA, 128),
};

/* Any other has one. */
static const struct {
    GLenum format;
    uint16_t count;
} channels[] = {
    {GL_RGBA, 4}, {GL_BGRA, 4}, {GL_RGBA_INTEGER, 4}, {GL_BGRA_INTEGER, 4}, {GL_SRGB_ALPHA, 4}, {GL_ABGR_EXT, 4},
    {GL_RGB, 3}, {GL_BGR, 3}, {GL_RGB_INTEGER, 3}, {GL_BGR_INTEGER, 3}, {GL_SRGB, 3},
    {GL_RG, 2}, {GL_RG_INTEGER, 2}, {GL_LUMINANCE_ALPHA, 2},
};

/* Any other packs a whole pixel into 32 bits. */
static const struct {
    GLenum first, last;
    uint16_t bits;
    bool is_packed; /* those are the bits of a pixel, not of a channel */
} types[] = {
    {GL_BYTE, GL_UNSIGNED_BYTE, 8, false}, {GL_SHORT, GL_UNSIGNED_SHORT, 16, false}, {GL_INT, GL_FLOAT, 32, false},
    {GL_HALF_FLOAT, GL_HALF_FLOAT, 16, false}, {HALF_FLOAT_OES, HALF_FLOAT_OES, 16, false},
    {GL_UNSIGNED_BYTE_3_3_2, GL_UNSIGNED_BYTE_3_3_2, 8, true},
    {GL_UNSIGNED_BYTE_2_3_3_REV, GL_UNSIGNED_BYTE_2_3_3_REV, 8, true},
    {GL_UNSIGNED_SHORT_4_4_4_4, GL_UNSIGNED_SHORT_5_5_5_1, 16, true},
    {GL_UNSIGNED_SHORT_5_6_5, GL_UNSIGNED_SHORT_1_5_5_5_REV, 16, true},
    {GL_FLOAT_32_UNSIGNED_INT_24_8_REV, GL_FLOAT_32_UNSIGNED_INT_24_8_REV, 64, true},
};
/* clang-format on */

struct texel_block gl_internal_format(GLenum format)
{
    return format_block(internal_formats, COUNT_OF(internal_formats), format);
}

bool gl_format_has_depth(GLenum format)
{
    static const GLenum formats[] = {GL_DEPTH_COMPONENT,   GL_DEPTH_COMPONENT16,  GL_DEPTH_COMPONENT24,
                                     GL_DEPTH_COMPONENT32, GL_DEPTH_COMPONENT32F, GL_DEPTH_STENCIL,
                                     GL_DEPTH24_STENCIL8,  GL_DEPTH32F_STENCIL8};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i] == format)
            return true;
    return false;
}

static uint16_t channels_of(GLenum format)
{
    for (size_t i = 0; i < COUNT_OF(channels); i++)
        if (channels[i].format == format)
            return channels[i].count;
    return 1;
}

struct texel_block gl_pixel_format(GLenum format, GLenum type)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (type >= types[i].first && type <= types[i].last)
            return (struct texel_block){(uint16_t)(types[i].bits * (types[i].is_packed ? 1 : channels_of(format))), 1,
                                        1};
    return (struct texel_block){32, 1, 1};
}

struct texel_block gl_unsized_format(GLenum format, GLenum type)
{
    struct texel_block block = gl_pixel_format(format, type);
    if (block.bits % 3 == 0)
        block.bits = (uint16_t)(block.bits / 3 * 4);
    return block;
}
