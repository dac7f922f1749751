/* Ready-made tags for a game engine, with the names and summary groups that Unreal Engine's users know. Optional.
 *
 *     LLM_ENGINE_SCOPE(StaticMesh);                  charges Meshes/StaticMesh, in the group StaticMesh
 *     llm_push(llm_engine_tag(LLM_ENGINE_Textures));
 *
 * A tag is registered when it is first used. Any thread. */
#ifndef LLM_ENGINE_TAGS_H
#define LLM_ENGINE_TAGS_H

#include <llm/llm.h>

/* X(name, path, summary group). New tags are added at the end. */
#define LLM_ENGINE_TAGS(X)                                                             \
    X(Font, "UI/Font", NULL)                                                           \
    X(Wwise, "Wwise", NULL)                                                            \
    X(OOMBackupPool, "OOMBackupPool", "Engine")                                        \
    X(GenericPlatformMallocCrash, "GenericPlatformMallocCrash", "Engine")              \
    X(EngineMisc, "EngineMisc", "Engine")                                              \
    X(TaskGraphMiscTasks, "TaskGraphMiscTasks", "Engine")                              \
    X(FName, "FName", "Engine")                                                        \
    X(Networking, "Networking", "Engine")                                              \
    X(Stats, "Stats", "Engine")                                                        \
    X(Shaders, "Shaders", "Engine")                                                    \
    X(PSO, "PSO", "Engine")                                                            \
    X(RenderTargets, "RenderTargets", "Engine")                                        \
    X(SceneRender, "SceneRender", "Engine")                                            \
    X(RHIMisc, "RHIMisc", "Engine")                                                    \
    X(AsyncLoading, "AsyncLoading", "Engine")                                          \
    X(GPUSort, "GPUSort", "Engine")                                                    \
    X(GC, "GC", "Engine")                                                              \
    X(EnginePreInit, "EnginePreInit", "Engine")                                        \
    X(EngineInit, "EngineInit", "Engine")                                              \
    X(RenderingThread, "RenderingThread", "Engine")                                    \
    X(LoadMapMisc, "LoadMapMisc", "Engine")                                            \
    X(StreamingManager, "StreamingManager", "Engine")                                  \
    X(FileSystem, "FileSystem", "Engine")                                              \
    X(Localization, "Localization", "Engine")                                          \
    X(AssetRegistry, "AssetRegistry", "Engine")                                        \
    X(ConfigSystem, "ConfigSystem", "Engine")                                          \
    X(InitUObject, "InitUObject", "Engine")                                            \
    X(VideoRecording, "VideoRecording", "Engine")                                      \
    X(Replays, "Replays", "Engine")                                                    \
    X(MaterialInstance, "MaterialInstance", "Engine")                                  \
    X(SkeletalMesh, "Meshes/SkeletalMesh", "Engine")                                   \
    X(InstancedMesh, "Meshes/InstancedMesh", "Engine")                                 \
    X(Landscape, "Meshes/Landscape", "Engine")                                         \
    X(CsvProfiler, "CsvProfiler", "Engine")                                            \
    X(Audio, "Audio", "Audio")                                                         \
    X(AudioMisc, "Audio/AudioMisc", "Audio")                                           \
    X(AudioSoundWaves, "Audio/AudioSoundWaves", "Audio")                               \
    X(AudioMixer, "Audio/AudioMixer", "Audio")                                         \
    X(AudioMixerPlugins, "Audio/AudioMixerPlugins", "Audio")                           \
    X(AudioPrecache, "Audio/AudioPrecache", "Audio")                                   \
    X(AudioDecompress, "Audio/AudioDecompress", "Audio")                               \
    X(AudioRealtimePrecache, "Audio/AudioRealtimePrecache", "Audio")                   \
    X(AudioFullDecompress, "Audio/AudioFullDecompress", "Audio")                       \
    X(AudioVoiceChat, "Audio/AudioVoiceChat", "Audio")                                 \
    X(AudioStreamCache, "Audio/AudioStreamCache", "Audio")                             \
    X(AudioStreamCacheCompressedData, "Audio/AudioStreamCacheCompressedData", "Audio") \
    X(AudioSynthesis, "Audio/AudioSynthesis", "Audio")                                 \
    X(Meshes, "Meshes", "Meshes")                                                      \
    X(Textures, "Textures", "Textures")                                                \
    X(TextureMetaData, "TextureMetaData", "Textures")                                  \
    X(VirtualTextureSystem, "VirtualTextureSystem", "Textures")                        \
    X(UObject, "UObject", "UObject")                                                   \
    X(Animation, "Animation", "Animation")                                             \
    X(StaticMesh, "Meshes/StaticMesh", "StaticMesh")                                   \
    X(Materials, "Materials", "Materials")                                             \
    X(Particles, "Particles", "Particles")                                             \
    X(Niagara, "Niagara", "Niagara")                                                   \
    X(UI, "UI", "UI")                                                                  \
    X(NavigationRecast, "NavigationRecast", "Navigation")                              \
    X(Physics, "Physics", "Physics")                                                   \
    X(PhysX, "Physics/PhysX", "PhysX")                                                 \
    X(PhysXGeometry, "Physics/PhysXGeometry", "PhysX")                                 \
    X(PhysXTrimesh, "Physics/PhysXTrimesh", "PhysX")                                   \
    X(PhysXConvex, "Physics/PhysXConvex", "PhysX")                                     \
    X(PhysXAllocator, "Physics/PhysXAllocator", "PhysX")                               \
    X(PhysXLandscape, "Physics/PhysXLandscape", "PhysX")                               \
    X(Chaos, "Physics/Chaos", "Chaos")                                                 \
    X(ChaosGeometry, "Physics/ChaosGeometry", "Chaos")                                 \
    X(ChaosAcceleration, "Physics/ChaosAcceleration", "Chaos")                         \
    X(ChaosParticles, "Physics/ChaosParticles", "Chaos")                               \
    X(ChaosLandscape, "Physics/ChaosLandscape", "Chaos")                               \
    X(ChaosTrimesh, "Physics/ChaosTrimesh", "Chaos")                                   \
    X(ChaosConvex, "Physics/ChaosConvex", "Chaos")                                     \
    X(MediaStreaming, "MediaStreaming", "MediaStreaming")                              \
    X(ElectraPlayer, "MediaStreaming/ElectraPlayer", "MediaStreaming")                 \
    X(WMFPlayer, "MediaStreaming/WMFPlayer", "MediaStreaming")                         \
    X(Lua, "Lua", "Lua")

#define LLM_ENGINE_ID_(name, path, summary) LLM_ENGINE_##name,
typedef enum llm_engine_id { LLM_ENGINE_TAGS(LLM_ENGINE_ID_) LLM_ENGINE_COUNT } llm_engine_id;

static inline llm_tag llm_engine_tag(llm_engine_id id)
{
#if LLM_ENABLED
#define LLM_ENGINE_NAMES_(name, path, summary) {path, summary},
    static const char *const names[LLM_ENGINE_COUNT][2] = {LLM_ENGINE_TAGS(LLM_ENGINE_NAMES_)};
    static llm_tag tags[LLM_ENGINE_COUNT];
    if ((unsigned)id < LLM_ENGINE_COUNT)
        return llm_tag_once_(&tags[id], names[id][0], names[id][1]);
#endif
    (void)id;
    return LLM_UNTAGGED;
}

/* Gives every tag its group at once, for a program that also names them by path. */
static inline void llm_engine_tags_register(void)
{
    for (int id = 0; id < LLM_ENGINE_COUNT; id++)
        llm_engine_tag((llm_engine_id)id);
}

#define LLM_ENGINE_SCOPE(name) LLM_SCOPE(llm_engine_tag(LLM_ENGINE_##name))
#define LLM_ENGINE_PLATFORM_SCOPE(name) LLM_PLATFORM_SCOPE(llm_engine_tag(LLM_ENGINE_##name))

#endif
