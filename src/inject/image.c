#include "inject/image.h"

#include "base/bounds.h"
#include "base/xalloc.h"
#include "inject/freeze.h"
#include "proc/mem_available.h"
#include "proc/tasks.h"
#include "snapshot/snapshot.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SAVED = 16 << 20, RESERVE = 64 << 20 };

struct saved_mapping {
    struct vma vma;
    char *bytes;
};

struct image_state {
    struct freeze_request request;
    struct tracer tracer;
    bool is_traced, is_frozen;
    struct freeze_end end;
    struct saved_mapping *saved;
    size_t saved_count;
};

static bool fail_as_gone(const struct image *image, struct error *error)
{
    return error_set(error, "process %d has ended, or started another program", image->pid);
}

/* In this order, since `mem` stays with one address space, and so tells whether the mappings are still its own. */
static bool open_memory(struct image *image, struct error *error)
{
    image->memory = procfs_descriptor(image->proc.path, "mem");
    if (image->memory < 0 && errno != ENOENT && errno != ESRCH)
        return error_set(error, "cannot read %s/mem: %s", image->proc.path, strerror(errno));
    return (image->memory >= 0 && smaps_read(&image->smaps, image->proc.path) == SMAPS_WHOLE) ||
           fail_as_gone(image, error);
}

bool image_check(const struct image *image, struct error *error)
{
    char byte;
    return pread(image->memory, &byte, 1, 0) != 0 || fail_as_gone(image, error);
}

static void close_memory(struct image *image)
{
    smaps_free(&image->smaps);
    if (image->memory >= 0)
        close(image->memory);
}

struct image *image_open(int32_t pid, struct error *error)
{
    if (!tracer_check_access(pid, error))
        return NULL;
    struct image *image = xalloc(1, sizeof *image);
    *image = (struct image){.pid = pid,
                            .proc = procfs_folder_of(tasks_find_live(pid)),
                            .memory = -1,
                            .state = xalloc(1, sizeof *image->state)};
    if (open_memory(image, error))
        return image;
    image_close(image);
    return NULL;
}

/* Each page that the program writes while the copy lives takes new memory. Few programs write a quarter of theirs in
 * that time, and the tracer gives the copy up before memory runs out. */
static bool has_room_for_copy(const struct image *image)
{
    const int64_t available = mem_available_read("/proc", image->proc.path).available;
    const int64_t anonymous = bounded(procfs_number(image->proc.path, "status", "RssAnon:"));
    return available != UNAVAILABLE && available >= anonymous / 4 + 2 * (int64_t)RESERVE;
}

static const char *why_no_copy(const struct image *image)
{
    uint64_t to_save = 0;
    for (const struct vma *vma = image->smaps.vmas; vma < image->smaps.vmas + image->smaps.count; vma++) {
        if (vma->flags & VMA_USER_FAULTS) /* a fork would wait for a thread that is stopped */
            return "it handles its own page faults";
        if ((vma->flags & (VMA_HUGE_TLB | VMA_SHARED)) == VMA_HUGE_TLB)
            return "it has private huge pages";
        to_save += freeze_must_save(vma) ? vma->end - vma->start : 0;
    }
    if (to_save > MAX_SAVED)
        return "it has much memory that no child inherits";
    return has_room_for_copy(image) ? NULL : "too little memory is left for a copy";
}

static bool receive_saved(struct image *image)
{
    struct image_state *state = image->state;
    state->saved = xalloc(image->smaps.count, sizeof *state->saved);
    for (const struct vma *vma = image->smaps.vmas; vma < image->smaps.vmas + image->smaps.count; vma++) {
        if (!freeze_must_save(vma))
            continue;
        struct saved_mapping *saved = &state->saved[state->saved_count++];
        *saved = (struct saved_mapping){*vma, xalloc(vma->end - vma->start, 1)};
        if (!tracer_receive(state->tracer.channel, saved->bytes, vma->end - vma->start))
            return false;
    }
    return true;
}

/* The copy has those that were only wiped. */
static void list_saved_mappings(struct image *image)
{
    struct smaps *smaps = &image->smaps;
    for (size_t i = 0; i < image->state->saved_count; i++) {
        struct vma vma = image->state->saved[i].vma;
        const size_t at = smaps_first_after(smaps, vma.start);
        if (at < smaps->count && smaps->vmas[at].start < vma.end)
            continue;
        vma.name = smaps->names_size - 1; /* the terminator of the last */
        XRESERVE(smaps->vmas, smaps->capacity, smaps->count + 1);
        memmove(&smaps->vmas[at + 1], &smaps->vmas[at], (smaps->count++ - at) * sizeof vma);
        smaps->vmas[at] = vma;
    }
}

static bool receive_frozen(struct image *image, const struct freeze_report *report)
{
    image->frozen_at = report->moment;
    image->why_no_copy = report->why_no_copy;
    image->thread_count = report->thread_count;
    image->threads = xalloc(report->thread_count, sizeof *image->threads);
    struct user_data *data = &image->user_data;
    data->count = data->capacity = report->user_data_count;
    data->words = xalloc(data->count, sizeof *data->words);
    const int channel = image->state->tracer.channel;
    if (!tracer_receive(channel, image->threads, image->thread_count * sizeof *image->threads) ||
        !tracer_receive(channel, data->words, data->count * sizeof *data->words))
        return false;
    image->proc = procfs_folder_of(report->copy ? report->copy : image->threads[0].id);
    return !report->copy || receive_saved(image);
}

bool image_freeze(struct image *image, const struct image_rules *rules, bool may_copy, struct error *error)
{
    struct image_state *state = image->state;
    state->request = (struct freeze_request){.running = *image,
                                             .rules = *rules,
                                             .reader = getpid(),
                                             .why_no_copy = may_copy ? why_no_copy(image) : "it is waiting anyway",
                                             .reserve = RESERVE};
    state->is_traced = tracer_start(&state->tracer, &state->request.running, freeze_work, &state->request, error);
    if (!state->is_traced)
        return false;
    struct freeze_report report;
    if (!tracer_receive(state->tracer.channel, &report, sizeof report) ||
        (report.is_frozen && !receive_frozen(image, &report)))
        return error_set(error, "the tracer of process %d was killed", image->pid);
    if (!report.is_frozen) {
        *error = report.error;
        return false;
    }
    /* The tracer may be a thread, which shares the old ones. */
    image->smaps = (struct smaps){0};
    image->memory = -1;
    state->is_frozen = true;
    if (!open_memory(image, error))
        return false;
    list_saved_mappings(image);
    return true;
}

static const struct saved_mapping *saved_at(const struct image *image, uint64_t address)
{
    for (size_t i = 0; i < image->state->saved_count; i++)
        if (address >= image->state->saved[i].vma.start && address < image->state->saved[i].vma.end)
            return &image->state->saved[i];
    return NULL;
}

bool image_has_saved(const struct image *image, uint64_t address)
{
    return saved_at(image, address) != NULL;
}

/* process_vm_readv pins the pages, and a pin makes the kernel copy each page that two processes share. */
static size_t read_memory(int memory, uint64_t address, char *buffer, size_t size)
{
    size_t done = 0;
    while (done < size) {
        const ssize_t got = pread(memory, buffer + done, size - done, (off_t)(address + done));
        if (got <= 0)
            break;
        done += (size_t)got;
    }
    return done;
}

size_t image_read(const struct image *image, uint64_t address, void *buffer, size_t size)
{
    const struct saved_mapping *saved = saved_at(image, address);
    if (!saved)
        return read_memory(image->memory, address, buffer, size);
    size = size < saved->vma.end - address ? size : (size_t)(saved->vma.end - address);
    memcpy(buffer, saved->bytes + (address - saved->vma.start), size);
    return size;
}

bool image_thaw(struct image *image, struct error *error)
{
    struct image_state *state = image->state;
    if (state->is_traced) {
        tracer_dismiss(&state->tracer);
        if (!tracer_receive(state->tracer.channel, &state->end, sizeof state->end))
            state->end.why_early = "its tracer was killed";
        tracer_finish(&state->tracer);
        state->is_traced = false;
    }
    return !state->end.why_early ||
           error_set(error, "gave up the scan of process %d: %s", image->pid, state->end.why_early);
}

int64_t image_close(struct image *image)
{
    struct image_state *state = image->state;
    image_thaw(image, &(struct error){0});
    const int64_t pause = state->end.pause;
    for (size_t i = 0; i < state->saved_count; i++)
        free(state->saved[i].bytes);
    if (state->is_frozen)
        close_memory(&state->request.running);
    close_memory(image);
    free(state->saved);
    free(state);
    free(image->threads);
    free(image->user_data.words);
    free(image);
    return pause;
}
