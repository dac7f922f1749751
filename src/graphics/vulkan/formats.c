/* The sizes of Vulkan's formats, for swapchains and uploads. The driver tells the size of any other image. */
#include "base/mem.h"
#include "graphics/vulkan/layer.h"

#define TEXELS(first, last, bits)            \
    {                                        \
        VK_FORMAT_##first, VK_FORMAT_##last, \
        {                                    \
            bits, 1, 1                       \
        }                                    \
    }
#define BLOCKS(first, last, bits)                            \
    {                                                        \
        VK_FORMAT_##first##_BLOCK, VK_FORMAT_##last##_BLOCK, \
        {                                                    \
            bits, 4, 4                                       \
        }                                                    \
    }
#define ASTC(footprint, width, height)                                                     \
    {                                                                                      \
        VK_FORMAT_ASTC_##footprint##_UNORM_BLOCK, VK_FORMAT_ASTC_##footprint##_SRGB_BLOCK, \
        {                                                                                  \
            128, width, height                                                             \
        }                                                                                  \
    }

/* Those of 32 bits need no row. */
static const struct format_range formats[] = {
    TEXELS(R4G4_UNORM_PACK8, R4G4_UNORM_PACK8, 8),
    TEXELS(R4G4B4A4_UNORM_PACK16, A1R5G5B5_UNORM_PACK16, 16),
    TEXELS(R8_UNORM, R8_SRGB, 8),
    TEXELS(R8G8_UNORM, R8G8_SRGB, 16),
    TEXELS(R8G8B8_UNORM, B8G8R8_SRGB, 24),
    TEXELS(R16_UNORM, R16_SFLOAT, 16),
    TEXELS(R16G16B16_UNORM, R16G16B16_SFLOAT, 48),
    TEXELS(R16G16B16A16_UNORM, R16G16B16A16_SFLOAT, 64),
    TEXELS(R32G32_UINT, R32G32_SFLOAT, 64),
    TEXELS(R32G32B32_UINT, R32G32B32_SFLOAT, 96),
    TEXELS(R32G32B32A32_UINT, R32G32B32A32_SFLOAT, 128),
    TEXELS(D16_UNORM, D16_UNORM, 16),
    TEXELS(S8_UINT, S8_UINT, 8),
    BLOCKS(BC1_RGB_UNORM, BC1_RGBA_SRGB, 64),
    BLOCKS(BC2_UNORM, BC3_SRGB, 128),
    BLOCKS(BC4_UNORM, BC4_SNORM, 64),
    BLOCKS(BC5_UNORM, BC7_SRGB, 128),
    BLOCKS(ETC2_R8G8B8_UNORM, ETC2_R8G8B8A1_SRGB, 64),
    BLOCKS(ETC2_R8G8B8A8_UNORM, ETC2_R8G8B8A8_SRGB, 128),
    BLOCKS(EAC_R11_UNORM, EAC_R11_SNORM, 64),
    BLOCKS(EAC_R11G11_UNORM, EAC_R11G11_SNORM, 128),
    ASTC_FOOTPRINTS(ASTC),
};

struct texel_block vulkan_format(VkFormat format)
{
    return format_block(formats, COUNT_OF(formats), format);
}
