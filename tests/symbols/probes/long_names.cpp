// Functions whose names differ only where a short name would leave off.
#include <cstdlib>

#define KEEP(size)                          \
    {                                       \
        void *volatile kept = malloc(size); \
        (void)kept;                         \
    }
#define JOIN(a, b) a##b
#define TWICE(a) JOIN(a, a)
#define LONG(ending) PASTE(TWICE(TWICE(TWICE(load_the_next_part_of_the_level_))), ending)
#define PASTE(a, b) JOIN(a, b)

extern "C" __attribute__((noinline)) void LONG(meshes)() KEEP(100000) extern "C"
    __attribute__((noinline)) void LONG(sounds)() KEEP(200000)

        namespace engine
{
    struct a_skinned_mesh_with_all_its_levels_of_detail_and_morph_targets;
    struct a_streamed_sound_with_all_its_channels_and_reverberation_zones;
    struct LONG(first);
    struct LONG(second);

    template <class T, int size>
    __attribute__((noinline)) void fill() KEEP(size) template <class T>
    __attribute__((noinline)) void alone() KEEP(700000)
} // namespace engine

int main()
{
    using namespace engine;
    ::LONG(meshes)();
    ::LONG(sounds)();
    fill<a_skinned_mesh_with_all_its_levels_of_detail_and_morph_targets, 300000>();
    fill<a_streamed_sound_with_all_its_channels_and_reverberation_zones, 400000>();
    fill<LONG(first), 500000>();
    fill<LONG(second), 600000>();
    alone<a_skinned_mesh_with_all_its_levels_of_detail_and_morph_targets>();
}
