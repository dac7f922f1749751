#include "asset.h"

#include "gpu.h"

#include <llm/command.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_SIZE = 64 };

struct asset_class {
    const char *name;
    const char *tag;
    const char *summary; /* the row in `stat llm`; NULL for the tag's top-level ancestor */
    uint32_t typical_size;
    uint32_t chunk_size;
    uint32_t gpu_percent; /* of its size, kept in video memory as well */
};

static const struct asset_class classes[] = {
    /* name, tag, summary, typical size, chunk size, GPU */
    {"Texture", "Textures/World", NULL, 1200 * KIB, 64 * KIB, 400},
    {"StaticMesh", "Meshes/StaticMesh", NULL, 900 * KIB, 16 * KIB, 100},
    {"SoundWave", "Audio/SoundWaves", NULL, 500 * KIB, 32 * KIB, 0},
    {"Lightmap", "Textures/Lightmaps", NULL, 600 * KIB, 64 * KIB, 200},
    {"SkeletalMesh", "Meshes/SkeletalMesh", "Animation", 400 * KIB, 8 * KIB, 100},
    {"AnimSequence", "Animation/Clips", NULL, 250 * KIB, 2 * KIB, 0},
    {"CollisionMesh", "Physics/Geometry", NULL, 300 * KIB, 512, 0},
    {"NavMesh", "Navigation", "Physics", 150 * KIB, 128, 0},
};

struct chunk {
    struct chunk *next;
};

struct asset {
    const struct asset_class *class;
    char path[PATH_SIZE];
    uint32_t size;
    struct chunk *chunks;
    struct gpu_buffer *buffer;
};

/* Runs on the worker and names no tag: it inherits those of asset_load(). */
static void decode(llm_origin origin, void *argument)
{
    struct asset *asset = argument;
    LLM_COMMAND_SCOPE(origin, "DecodeAsset", asset->path);
    for (uint32_t done = 0; done < asset->size; done += asset->class->chunk_size) {
        struct chunk *chunk = game_alloc(asset->class->chunk_size);
        chunk->next = asset->chunks;
        asset->chunks = chunk;
    }
    if (asset->class->gpu_percent > 0)
        asset->buffer = gpu_create_buffer((uint64_t)asset->size * asset->class->gpu_percent / 100);
}

struct asset *asset_load(const char *level, uint32_t index, struct worker *worker, struct random *random)
{
    const struct asset_class *class = &classes[index % COUNT_OF(classes)];
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/Game/%s/%s_%zu", level, class->name, index / COUNT_OF(classes));

    LLM_SCOPE(llm_tag_register(class->tag, class->summary));
    LLM_SCOPE_ASSET(path);
    LLM_SCOPE_ASSET_CLASS(class->name);

    struct asset *asset = game_alloc(sizeof *asset);
    asset->class = class;
    memcpy(asset->path, path, sizeof path);
    asset->size = random_between(random, class->typical_size / 2, class->typical_size * 3 / 2);
    worker_submit(worker, decode, asset);
    return asset;
}

/* No scope is needed: a free credits the tag that allocated, whichever thread that was on. */
void asset_unload(struct asset *asset)
{
    while (asset->chunks) {
        struct chunk *chunk = asset->chunks;
        asset->chunks = chunk->next;
        free(chunk);
    }
    gpu_destroy_buffer(asset->buffer);
    free(asset);
}
