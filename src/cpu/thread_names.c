#include "cpu/thread_names.h"

#include "base/hash.h"
#include "base/order.h"
#include "base/xalloc.h"

#include <stdlib.h>

/* Any further ones share a row. */
enum { MOST_NAMESAKES = 64 };

static struct text name_of(const struct sampled_thread *thread, const struct timing_names *tracks)
{
    for (size_t track = 1; track < tracks->track_count; track++)
        if (tracks->thread_ids[track] == thread->own_id)
            return text_format("%s", tracks->threads[track]);
    struct text name = {"(brief threads)"};
    if (*thread->name)
        text_escape(name.text, sizeof name.text, thread->name, strlen(thread->name));
    return name;
}

static uint32_t find_free_id(struct log_builder *builder, const char *name, const bool *taken)
{
    uint32_t id = log_builder_thread(builder, name);
    for (int number = 2; taken[id] && number <= MOST_NAMESAKES; number++)
        id = log_builder_thread(builder, text_format("%.400s #%d", name, number).text);
    return taken[id] ? log_builder_thread(builder, text_format("%.400s (others)", name).text) : id;
}

void thread_names_update(struct thread_names *names, struct log_builder *builder, const struct batch *batch,
                         const struct timing_names *tracks)
{
    struct named_thread *threads = xalloc(batch->thread_count, sizeof *threads);
    bool taken[ACTIVITY_MAX_THREADS] = {0};
    for (size_t i = 0; i < batch->thread_count; i++) {
        const struct named_thread *before = thread_names_find(names, batch->threads[i].id);
        const struct text name = name_of(&batch->threads[i], tracks);
        threads[i] = (struct named_thread){batch->threads[i], hash_name(name.text, strlen(name.text)), 0};
        if (before && before->name_hash == threads[i].name_hash)
            threads[i].id = before->id;
        taken[threads[i].id] = true;
    }
    for (size_t i = 0; i < batch->thread_count; i++) {
        if (threads[i].id == 0)
            threads[i].id = find_free_id(builder, name_of(&batch->threads[i], tracks).text, taken);
        taken[threads[i].id] = *batch->threads[i].name != '\0';
    }
    free(names->threads);
    *names = (struct thread_names){threads, batch->thread_count};
}

void thread_names_free(struct thread_names *names)
{
    free(names->threads);
}

const struct named_thread *thread_names_find(const struct thread_names *names, int32_t thread_id)
{
    const size_t at = PARTITION_POINT(i, names->count, names->threads[i].sampled.id < thread_id);
    return at < names->count && names->threads[at].sampled.id == thread_id ? &names->threads[at] : NULL;
}

const struct named_thread *thread_names_of_track(const struct thread_names *names, const struct timing_names *tracks,
                                                 uint32_t track)
{
    for (size_t i = 0; track != 0 && i < names->count; i++)
        if (names->threads[i].sampled.own_id == tracks->thread_ids[track])
            return &names->threads[i];
    return NULL;
}
