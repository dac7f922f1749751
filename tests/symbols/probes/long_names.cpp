// Functions whose names differ only where a short name would leave off.
#include <cstdlib>

#define JOIN(a, b) a##b
#define PASTE(a, b) JOIN(a, b)
#define TWICE(a) JOIN(a, a)
#define LONG(ending) PASTE(TWICE(TWICE(TWICE(load_the_next_part_of_the_level_))), ending)
#define KEEP_FRAME __attribute__((noinline))

static void *volatile kept;

extern "C" KEEP_FRAME void LONG(meshes)()
{
    kept = malloc(100000);
}

extern "C" KEEP_FRAME void LONG(sounds)()
{
    kept = malloc(200000);
}

namespace engine
{
struct a_skinned_mesh_with_all_its_levels_of_detail_and_morph_targets;
struct a_streamed_sound_with_all_its_channels_and_reverberation_zones;
struct LONG(first);
struct LONG(second);

template <class T, int size> KEEP_FRAME void fill()
{
    kept = malloc(size);
}

template <class T> KEEP_FRAME void alone()
{
    kept = malloc(700000);
}
} // namespace engine

int main()
{
    using namespace engine;
    LONG(meshes)();
    LONG(sounds)();
    fill<a_skinned_mesh_with_all_its_levels_of_detail_and_morph_targets, 300000>();
    fill<a_streamed_sound_with_all_its_channels_and_reverberation_zones, 400000>();
    fill<LONG(first), 500000>();
    fill<LONG(second), 600000>();
    alone<a_skinned_mesh_with_all_its_levels_of_detail_and_morph_targets>();
}
