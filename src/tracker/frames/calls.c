#include "tracker/frames/calls.h"

#include "tracker/frames/spans.h"

#include <string.h>

enum { READ_ATTEMPTS = 4 };

struct call {
    int64_t time, frame;
    uint32_t length;
    uint64_t detail[CALL_DETAIL_WORDS];
};

#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define STORE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

static void share(struct shared_call *shared, const struct call *call)
{
    const uint32_t version = LOAD(shared->version);
    STORE(shared->version, version + 1);
    atomic_thread_fence(memory_order_release);
    STORE(shared->time, call->time);
    STORE(shared->frame, call->frame);
    STORE(shared->length, call->length);
    for (uint32_t word = 0; word * sizeof(uint64_t) < call->length; word++)
        STORE(shared->detail[word], call->detail[word]);
    atomic_store_explicit(&shared->version, version + 2, memory_order_release);
}

static bool copy(const struct shared_call *shared, struct call *call)
{
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        const uint32_t version = atomic_load_explicit(&shared->version, memory_order_acquire);
        call->time = LOAD(shared->time);
        call->frame = LOAD(shared->frame);
        call->length = LOAD(shared->length);
        for (uint32_t word = 0; word * sizeof(uint64_t) < call->length; word++)
            call->detail[word] = LOAD(shared->detail[word]);
        atomic_thread_fence(memory_order_acquire);
        if (version % 2 == 0 && LOAD(shared->version) == version)
            return true;
    }
    return false;
}

static void catch_up(struct calls *calls)
{
    const uint32_t ended = LOAD(calls->frames_ended);
    if (LOAD(calls->frames_seen) == ended)
        return;
    STORE(calls->longest_wait, 0);
    STORE(calls->slowest.time, -1);
    atomic_store_explicit(&calls->frames_seen, ended, memory_order_release);
}

void calls_begin(struct calls *calls, struct enqueue_info enqueued, const char *detail, int64_t now)
{
    struct call call;
    call.time = now;
    call.frame = enqueued.frame;
    call.length = detail ? (uint32_t)strnlen(detail, WIRE_MAX_NAME) : 0;
    call.detail[call.length / sizeof(uint64_t)] = 0;
    if (detail)
        memcpy(call.detail, detail, call.length);
    share(&calls->running, &call);
    calls->enqueued = enqueued;

    const int64_t wait = enqueued.time > 0 && enqueued.time < now ? now - enqueued.time : 0;
    catch_up(calls);
    STORE(calls->waited, (int64_t)((uint64_t)LOAD(calls->waited) + (uint64_t)wait));
    if (wait > LOAD(calls->longest_wait))
        STORE(calls->longest_wait, wait);
}

uint32_t calls_end(struct calls *calls, int64_t time_taken, struct wire_span spans[CALL_MAX_SPANS])
{
    struct call call;
    copy(&calls->running, &call);
    call.time = time_taken;
    catch_up(calls);
    if (time_taken > LOAD(calls->slowest.time))
        share(&calls->slowest, &call);

    uint32_t count = 0;
    for (uint32_t at = 0; at < call.length; at += WIRE_SPAN_TEXT_SIZE) {
        const uint32_t left = call.length - at;
        spans[count] = (struct wire_span){WIRE_SPAN_TEXT, 0};
        memcpy((char *)&spans[count++] + 1, (const char *)call.detail + at,
               left < WIRE_SPAN_TEXT_SIZE ? left : WIRE_SPAN_TEXT_SIZE);
    }
    if (calls->enqueued.time != 0)
        spans[count++] = span_make(WIRE_SPAN_QUEUED, calls->enqueued.path, calls->enqueued.time, calls->enqueued.track);
    return count;
}

uint8_t *calls_end_frame(struct calls *calls, bool is_running, int64_t now, uint8_t *out)
{
    const uint32_t ended = LOAD(calls->frames_ended);
    const bool is_current = atomic_load_explicit(&calls->frames_seen, memory_order_acquire) == ended;
    const int64_t waited = LOAD(calls->waited), longest_wait = is_current ? LOAD(calls->longest_wait) : 0;
    struct call slowest, running;
    if (!is_current || !copy(&calls->slowest, &slowest) || slowest.time < 0)
        slowest = (struct call){0};
    STORE(calls->frames_ended, ended + 1);
    if (is_running && copy(&calls->running, &running) && now - running.time > slowest.time) {
        slowest = running;
        slowest.time = now - running.time;
    }

    out = varint_put(out, (int64_t)((uint64_t)waited - (uint64_t)calls->waited_before));
    calls->waited_before = waited;
    out = varint_put(out, longest_wait);
    out = varint_put(out, slowest.time);
    out = varint_put(out, slowest.frame);
    out = varint_put(out, slowest.length);
    return (uint8_t *)memcpy(out, slowest.detail, slowest.length) + slowest.length;
}
