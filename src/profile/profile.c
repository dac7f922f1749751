#include "profile/profile.h"

#include "base/hash.h"
#include "base/xalloc.h"
#include "snapshot/snapshot.h"

#include <stdlib.h>
#include <string.h>

static const char *keep(struct profile *profile, const char *text)
{
    return string_arena_keep(&profile->arena, text, strlen(text));
}

uint32_t profile_intern_mapping(struct profile *profile, const struct profile_mapping *mapping)
{
    for (uint32_t i = 0; i < profile->mapping_count; i++)
        if (strcmp(profile->mappings[i].path, mapping->path) == 0 &&
            strcmp(profile->mappings[i].build_id, mapping->build_id) == 0)
            return i + 1;
    XRESERVE(profile->mappings, profile->mapping_capacity, profile->mapping_count + 1);
    profile->mappings[profile->mapping_count++] =
        (struct profile_mapping){keep(profile, mapping->path), keep(profile, mapping->build_id)};
    return (uint32_t)profile->mapping_count;
}

static bool same_frame(const struct profile_frame *a, const struct profile_frame *b)
{
    return a->line == b->line && a->mapping == b->mapping && a->address == b->address &&
           strcmp(a->function, b->function) == 0 && strcmp(a->module, b->module) == 0 && strcmp(a->file, b->file) == 0;
}

uint32_t profile_intern_frame(struct profile *profile, const struct profile_frame *frame)
{
    const uint32_t hash = hash_name(frame->function, strlen(frame->function)) ^ hash_word(frame->address + frame->line);
    uint32_t id;
    for (size_t step = 0; id_index_next(&profile->frame_index, hash, &step, &id);)
        if (same_frame(&profile->frames[id], frame))
            return id;
    id = (uint32_t)profile->frame_count++;
    XRESERVE(profile->frames, profile->frame_capacity, profile->frame_count);
    profile->frames[id] = (struct profile_frame){.function = keep(profile, frame->function),
                                                 .module = keep(profile, frame->module),
                                                 .file = keep(profile, frame->file),
                                                 .line = frame->line,
                                                 .mapping = frame->mapping,
                                                 .address = frame->address};
    id_index_add(&profile->frame_index, hash, id);
    return id;
}

void profile_add(struct profile *profile, struct profile_sample sample, const uint32_t *frames, const int64_t *values)
{
    const size_t stack_size = sample.depth * sizeof *frames;
    const size_t values_size = profile->type_count * sizeof *values;
    sample.label = keep(profile, sample.label);
    sample.stack = memcpy(string_arena_take(&profile->arena, stack_size), frames, stack_size);
    sample.values = memcpy(string_arena_take(&profile->arena, values_size), values, values_size);
    XRESERVE(profile->samples, profile->sample_capacity, profile->sample_count + 1);
    profile->samples[profile->sample_count++] = sample;
}

void profile_comment(struct profile *profile, const char *text)
{
    mem_reserve(&profile->comments, &profile->comment_capacity, profile->comment_count + 1, sizeof(const char *));
    profile->comments[profile->comment_count++] = keep(profile, text);
}

void profile_free(struct profile *profile)
{
    free(profile->mappings);
    free((void *)profile->comments);
    free(profile->samples);
    free(profile->frames);
    id_index_free(&profile->frame_index);
    string_arena_free(profile->arena);
    *profile = (struct profile){0};
}

const struct profile_value_type *profile_find_type(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->type_count; i++)
        if (strcmp(profile->types[i].name, name) == 0)
            return &profile->types[i];
    return NULL;
}

bool profile_is_complete(const struct profile *profile, const struct profile_value_type *type)
{
    for (size_t i = 0; i < profile->sample_count; i++)
        if (profile->samples[i].values[type - profile->types] == UNAVAILABLE)
            return false;
    return true;
}

int64_t profile_value(const struct profile *profile, const struct profile_sample *sample, const char *type_name)
{
    const struct profile_value_type *type = profile_find_type(profile, type_name);
    return type ? sample->values[type - profile->types] : UNAVAILABLE;
}
