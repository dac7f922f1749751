/* A blame as people read it. */
#include "frames/hitch_cause.h"

#include "base/clock.h"
#include "base/plural.h"
#include "base/text_sanitize.h"
#include "segment/section_cache.h"
#include "snapshot/quantity.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A name that is cut ends with a whole character. */
__attribute__((format(printf, 2, 3))) static void add(struct sentence *sentence, const char *format, ...)
{
    char words[sizeof sentence->text + 8];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    const size_t used = strlen(sentence->text);
    text_mend(sentence->text + used, sizeof sentence->text - used, words, strlen(words));
}

static bool is_command(const struct blame *blame, const struct suspect *suspect)
{
    return suspect->scope && scope_is_command(blame->timing, suspect->scope);
}

/* "300 CreateVertexBuffer", "Tick/Load", "40 calls of Tick/Load" */
static void add_what(struct sentence *sentence, const struct blame *blame, const struct suspect *suspect)
{
    const struct timed_scope *scope = suspect->scope;
    const bool command = is_command(blame, suspect);
    if (scope->calls > 1)
        add(sentence, "%" PRId64 " %s", scope->calls, command ? "" : "calls of ");
    if (command)
        add(sentence, "%s", timing_stat(blame->timing, scope->path)->name);
    else
        add(sentence, "%s", timing_place(blame->timing, "", scope->path).text);
}

static void add_suspect(struct sentence *sentence, const struct blame *blame, const struct suspect *suspect, bool waits)
{
    const bool goes_on = blame->frame->open && blame->timing->state == PROCESS_LIVE;
    add(sentence, "%s %s%s %s ", suspect->thread, goes_on ? "has " : "", waits ? "waited" : "spent",
        time_in_words(suspect->time).text);
    if (!suspect->scope) {
        add(sentence, "outside every scope");
        return;
    }
    add(sentence, "in ");
    add_what(sentence, blame, suspect);
    if (*suspect->scope->detail)
        add(sentence, " (%s%s)", suspect->scope->calls > 1 ? "slowest: " : "", suspect->scope->detail);
    const struct chain_words chain = chain_in_words(blame->timing, suspect->scope->path);
    if (*chain.text)
        add(sentence, ", %s", chain.text);
}

struct sentence blame_verdict(const struct blame *blame)
{
    struct sentence sentence = {""};
    if (blame->kind == BLAME_UNTIMED)
        add(&sentence, "Nothing was timed in these %s; add LLM_CYCLE_SCOPE, or see 'stat group list'",
            time_in_words(blame->frame->length).text);
    else if (!blame->cause.thread)
        add(&sentence, "No timed work explains these %s", time_in_words(blame->frame->length).text);
    else
        add_suspect(&sentence, blame, &blame->cause, blame->kind == BLAME_ALL_WAITED);
    if (blame->kind == BLAME_ALL_WAITED && blame->cause.thread)
        add(&sentence, ", and no timed work on another thread explains it");
    return sentence;
}

static const struct timed_origin *first_cause(const struct timing *timing, const struct timed_scope *scope)
{
    const struct origin_chain chain = timing_chain(timing, scope->path);
    return chain.count > 0 ? chain.links[chain.count - 1] : NULL;
}

struct sentence blame_in_brief(const struct blame *blame)
{
    struct sentence sentence = {""};
    const struct suspect *cause = &blame->cause;
    if (!cause->thread) {
        add(&sentence, blame->kind == BLAME_UNTIMED ? "nothing was timed" : "no timed work");
    } else if (!cause->scope) {
        add(&sentence, "%s: outside every scope", cause->thread);
    } else {
        add(&sentence, "%s: %s", cause->thread, blame->kind == BLAME_ALL_WAITED ? "waited in " : "");
        add_what(&sentence, blame, cause);
        const struct timed_origin *first = first_cause(blame->timing, cause->scope);
        if (first)
            add(&sentence, ", from %s", timing_place(blame->timing, first->thread, first->path).text);
    }
    return sentence;
}

static void tell_of_command(struct sentence *notes, const struct blame *blame)
{
    const struct timed_scope *scope = blame->cause.scope, *within = blame->within;
    const struct origin_chain chain = timing_chain(blame->timing, scope->path);
    if (within)
        add(notes, " Of that, %s %s %s.", time_in_words(within->time).text,
            scope_waits(blame->timing, within) ? "is waiting in" : "is in",
            timing_stat(blame->timing, within->path)->name);
    if (*chain.phase)
        add(notes, " The phase is %s.", chain.phase);
    if (scope->slowest == UNAVAILABLE)
        return;
    if (scope->calls > 1)
        add(notes, " The slowest took %s.", time_in_words(scope->slowest).text);
    if (scope->queued_frame > 0 && scope->queued_frame != blame->frame->number)
        add(notes, " It was queued in frame %" PRId64 ".", scope->queued_frame);
    if (scope->longest_queue_time > blame->frame->length / 10)
        add(notes, " The longest wait in the queue was %s.", time_in_words(scope->longest_queue_time).text);
}

/* What the same first cause set off under other names, or on other threads. */
static void tell_of_siblings(struct sentence *notes, const struct blame *blame)
{
    const struct timing *timing = blame->timing;
    const struct timed_origin *first = first_cause(timing, blame->cause.scope);
    int64_t time = 0, calls = 0;
    for (uint32_t i = 0; first && i < blame->frame->scope_count; i++) {
        const struct timed_scope *scope = &blame->frame->scopes[i];
        const struct timed_origin *origin = first_cause(timing, scope);
        if (!origin || origin->path != first->path || strcmp(origin->thread, first->thread) != 0)
            continue;
        calls = bounded(calls + scope->calls);
        if (frame_command_around(timing, blame->frame, scope->parent) == NO_PARENT)
            time = bounded(time + scope->time);
    }
    if (first && time > blame->cause.scope->time + blame->cause.scope->time / 10)
        add(notes, " All %" PRId64 " commands from %s took %s.", calls,
            timing_place(timing, first->thread, first->path).text, time_in_words(time).text);
}

static int64_t time_in(const struct timed_frame *frame, const struct timed_scope *scope)
{
    const struct timed_scope *same = frame_find(frame, scope->node);
    return same ? same->time : 0;
}

/* Work reaches into a neighbour if that has well over what the calmest of them has. */
static void tell_of_neighbours(struct sentence *notes, const struct blame *blame)
{
    const struct frame_run *run = &blame->run;
    const struct timed_scope *scope = blame->cause.scope;
    int64_t least = scope->time;
    for (size_t i = 0; i < run->count; i++)
        least = smaller(least, time_in(run->frames[i], scope));
    size_t first = run->at;
    while (first > 0 && run->frames[first - 1]->number > 0 && time_in(run->frames[first - 1], scope) > 2 * least)
        first--;
    size_t last = run->at;
    while (last + 1 < run->count && time_in(run->frames[last + 1], scope) > 2 * least)
        last++;

    int64_t time = 0, calls = 0;
    for (size_t i = first; i <= last; i++) {
        const struct timed_scope *same = frame_find(run->frames[i], scope->node);
        time += same ? same->time : 0;
        calls += same ? same->calls : 0;
    }
    if (time - scope->time >= MILLISECOND)
        add(notes, " This work spans frames %" PRId64 " to %" PRId64 ": %s in %" PRId64 " call%s.",
            run->frames[first]->number, run->frames[last]->number, time_in_words(time).text, calls, plural(calls));
    else if (scope->calls == 0)
        add(notes, " It began in an earlier frame.");
    else if (blame->usual && least > scope->time / 20)
        add(notes, " In frame %" PRId64 " it took %s.", blame->usual->number,
            time_in_words(time_in(blame->usual, scope)).text);
}

static void tell_of_waiting(struct sentence *notes, const struct blame *blame)
{
    if (blame->kind == BLAME_ALL_WAITED) {
        add(notes, " Look to what is not timed: a sleep, the GPU, I/O, a thread with no scopes, or a process that was "
                   "stopped.");
    } else if (blame->wait.thread && blame->wait.time > blame->frame->length / 6) {
        add(notes, " ");
        add_suspect(notes, blame, &blame->wait, true);
        add(notes, ".");
    }
    if (blame->always_busy)
        add(notes, " %s is as busy in frames that are not slow, so this may be chance.", blame->cause.thread);
}

static void tell_of_frame(struct sentence *notes, const struct blame *blame)
{
    const struct frame_run *run = &blame->run;
    bool all_slow = run->count > 2;
    for (size_t i = 0; i < run->count; i++)
        all_slow &= run->frames[i]->length > blame->frame->length / 4 * 3;
    if (all_slow)
        add(notes, " Its neighbours are about as slow, so this is a low frame rate: see 'stat unit'.");
    if (blame->frame->bytes > 0)
        add(notes, " The frame allocated %s.", quantity_text(QUANTITY_BYTES, blame->frame->bytes).text);
}

static void tell_of_other(struct sheet *sheet, const struct blame *blame, const struct suspect *other)
{
    struct sentence sentence = {"Also, "};
    add_suspect(&sentence, blame, other, false);
    if (blame->kind == BLAME_OWN_THREAD && other->lane != blame->cause.lane && is_command(blame, other) &&
        other->time > blame->cause.time / 4 * 3)
        add(&sentence, ". If %s waited for that, mark the wait with LLM_WAIT_SCOPE", blame->cause.thread);
    sheet_say(sheet, "%s.", sentence.text);
}

void blame_explain(const struct blame *blame, struct sheet *sheet)
{
    sheet_say(sheet, "%s", blame_verdict(blame).text);
    struct sentence notes = {""};
    if (is_command(blame, &blame->cause)) {
        tell_of_command(&notes, blame);
        tell_of_siblings(&notes, blame);
    }
    if (blame->cause.scope)
        tell_of_neighbours(&notes, blame);
    tell_of_waiting(&notes, blame);
    tell_of_frame(&notes, blame);
    if (*notes.text)
        sheet_say(sheet, "%s", notes.text + 1);
    for (size_t i = 0; i < MAX_OTHER_SUSPECTS && blame->others[i].thread; i++)
        tell_of_other(sheet, blame, &blame->others[i]);
}
