#include "csv/read/row_kinds.h"

#include "base/mem.h"

#include <string.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* As public articles on Unreal Engine 4 list them. */
static const struct {
    const char *summary;
    const char *const *tags;
} engine_groups[] = {
    {NULL, LIST("UI/Font", "Wwise", "Graphics")},
    {"Engine",
     LIST("OOMBackupPool", "GenericPlatformMallocCrash", "EngineMisc", "TaskGraphMiscTasks", "FName", "Networking",
          "Stats", "Shaders", "PSO", "RenderTargets", "SceneRender", "RHIMisc", "AsyncLoading", "GPUSort", "GC",
          "EnginePreInit", "EngineInit", "RenderingThread", "LoadMapMisc", "StreamingManager", "FileSystem",
          "Localization", "AssetRegistry", "ConfigSystem", "InitUObject", "VideoRecording", "Replays",
          "MaterialInstance", "Meshes/SkeletalMesh", "Meshes/InstancedMesh", "Meshes/Landscape", "CsvProfiler")},
    {"Audio", LIST("Audio", "Audio/AudioMisc", "Audio/AudioSoundWaves", "Audio/AudioMixer", "Audio/AudioMixerPlugins",
                   "Audio/AudioPrecache", "Audio/AudioDecompress", "Audio/AudioRealtimePrecache",
                   "Audio/AudioFullDecompress", "Audio/AudioVoiceChat", "Audio/AudioStreamCache",
                   "Audio/AudioStreamCacheCompressedData", "Audio/AudioSynthesis")},
    {"Meshes", LIST("Meshes")},
    {"Textures", LIST("Textures", "TextureMetaData", "VirtualTextureSystem")},
    {"UObject", LIST("UObject")},
    {"Animation", LIST("Animation")},
    {"StaticMesh", LIST("Meshes/StaticMesh")},
    {"Materials", LIST("Materials")},
    {"Particles", LIST("Particles")},
    {"Niagara", LIST("Niagara")},
    {"UI", LIST("UI")},
    {"Navigation", LIST("NavigationRecast")},
    {"Physics", LIST("Physics")},
    {"PhysX", LIST("Physics/PhysX", "Physics/PhysXGeometry", "Physics/PhysXTrimesh", "Physics/PhysXConvex",
                   "Physics/PhysXAllocator", "Physics/PhysXLandscape")},
    {"Chaos", LIST("Physics/Chaos", "Physics/ChaosGeometry", "Physics/ChaosAcceleration", "Physics/ChaosParticles",
                   "Physics/ChaosLandscape", "Physics/ChaosTrimesh", "Physics/ChaosConvex")},
    {"MediaStreaming", LIST("MediaStreaming", "MediaStreaming/ElectraPlayer", "MediaStreaming/WMFPlayer")},
    {"Lua", LIST("Lua")},
};

static bool holds(const char *const *names, const char *name)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

enum row_kind csv_row_kind(enum group_id group, const char *name, struct csv_dialect dialect)
{
    const enum builtin_row id = builtin_row_named(group, name, strlen(name));
    if (builtin_row_is_android(id)
            ? !dialect.from_android
            : group == GROUP_DEFAULT && !builtin_row_is_reserved(group, id) && !dialect.from_engine)
        return ROW_TAG;
    return builtin_row_kind(id);
}

const char *csv_engine_summary(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(engine_groups); i++)
        if (holds(engine_groups[i].tags, name))
            return engine_groups[i].summary;
    return NULL;
}

const char *csv_known_name(struct csv_cell cell)
{
    const char *name = NULL;
    for (enum builtin_row id = BUILTIN_NONE + 1; id < BUILTIN_COUNT && !name; id++)
        if (csv_cell_is(cell, builtin_row_name(id)) &&
            (id == BUILTIN_FMALLOC || builtin_row_is_reserved(GROUP_DEFAULT, id) ||
             builtin_row_is_reserved(GROUP_PLATFORM, id)))
            name = builtin_row_name(id);
    for (size_t i = 0; i < COUNT_OF(engine_groups) && !name; i++)
        name = csv_cell_among(cell, engine_groups[i].tags);
    return name;
}
