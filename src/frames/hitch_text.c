/* Puts the cause of a hitch into sentences. */
#include "frames/hitch_cause.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/plural.h"
#include "base/text_sanitize.h"
#include "snapshot/format.h"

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
    text_sanitize(sentence->text + used, sizeof sentence->text - used, words, strlen(words));
}

static bool is_command(const struct hitch_cause *cause, const struct candidate *candidate)
{
    return candidate->scope && scope_is_command(cause->timing, candidate->scope);
}

/* "300 CreateVertexBuffer", "Tick/Load", "40 calls of Tick/Load" */
static void add_what(struct sentence *sentence, const struct hitch_cause *cause, const struct candidate *candidate)
{
    const struct frame_scope *scope = candidate->scope;
    const bool command = is_command(cause, candidate);
    if (scope->calls > 1)
        add(sentence, "%" PRId64 " %s", scope->calls, command ? "" : "calls of ");
    if (command)
        add(sentence, "%s", timing_stat(cause->timing, scope->path)->name);
    else
        add(sentence, "%s", timing_place(cause->timing, "", scope->path).text);
}

static void add_candidate(struct sentence *sentence, const struct hitch_cause *cause, const struct candidate *candidate,
                          bool waits)
{
    const bool goes_on = cause->frame->open && cause->timing->state == PROCESS_LIVE;
    add(sentence, "%s %s%s %s ", candidate->thread, goes_on ? "has " : "", waits ? "waited" : "spent",
        format_time_in_words(candidate->time).text);
    if (!candidate->scope) {
        add(sentence, "outside every scope");
        return;
    }
    add(sentence, "in ");
    add_what(sentence, cause, candidate);
    if (*candidate->scope->detail)
        add(sentence, " (%s%s)", candidate->scope->calls > 1 ? "slowest: " : "", candidate->scope->detail);
    const struct chain_text chain = timing_chain_text(cause->timing, candidate->scope->path);
    if (*chain.text)
        add(sentence, ", %s", chain.text);
}

/* Scopes are exact and have the program's own names, so samples give the verdict only where no scope does. */
static bool rests_on_samples(const struct hitch_cause *cause)
{
    return cause->findings && !cause->cause.scope;
}

struct sentence hitch_cause_verdict(const struct hitch_cause *cause)
{
    struct sentence sentence = {""};
    if (rests_on_samples(cause)) {
        add(&sentence, "%s", findings_verdict(cause->timing->activity, cause->findings).text);
        return sentence;
    }
    if (cause->kind == HITCH_CAUSE_UNTIMED)
        add(&sentence, "Nothing was timed in these %s; add LLM_CYCLE_SCOPE, or see 'stat group list'",
            format_time_in_words(cause->frame->length).text);
    else if (!cause->cause.thread)
        add(&sentence, "No timed work explains these %s", format_time_in_words(cause->frame->length).text);
    else
        add_candidate(&sentence, cause, &cause->cause, cause->kind == HITCH_CAUSE_ALL_WAITED);
    if (cause->kind == HITCH_CAUSE_ALL_WAITED && cause->cause.thread)
        add(&sentence, ", and no timed work on another thread explains it");
    return sentence;
}

struct sentence hitch_cause_in_brief(const struct hitch_cause *cause)
{
    struct sentence sentence = {""};
    const struct candidate *culprit = &cause->cause;
    if (rests_on_samples(cause)) {
        add(&sentence, "%s", findings_in_brief(cause->timing->activity, cause->findings).text);
    } else if (!culprit->thread) {
        add(&sentence, cause->kind == HITCH_CAUSE_UNTIMED ? "nothing was timed" : "no timed work");
    } else if (!culprit->scope) {
        add(&sentence, "%s: outside every scope", culprit->thread);
    } else {
        add(&sentence, "%s: %s", culprit->thread, cause->kind == HITCH_CAUSE_ALL_WAITED ? "waited in " : "");
        add_what(&sentence, cause, culprit);
        const struct command_origin *first = timing_chain(cause->timing, culprit->scope->path).first_cause;
        if (first)
            add(&sentence, ", from %s", timing_place(cause->timing, first->thread, first->path).text);
    }
    return sentence;
}

static void tell_of_command(struct sentence *notes, const struct hitch_cause *cause)
{
    const struct frame_scope *scope = cause->cause.scope, *within = cause->within;
    const struct origin_chain chain = timing_chain(cause->timing, scope->path);
    if (within)
        add(notes, " Of that, %s %s %s.", format_time_in_words(within->time).text,
            scope_waits(cause->timing, within) ? "is waiting in" : "is in",
            timing_stat(cause->timing, within->path)->name);
    if (*chain.phase)
        add(notes, " The phase is %s.", chain.phase);
    if (scope->slowest == UNAVAILABLE)
        return;
    if (scope->calls > 1)
        add(notes, " The slowest took %s.", format_time_in_words(scope->slowest).text);
    if (scope->queued_frame > 0 && scope->queued_frame != cause->frame->number)
        add(notes, " It was queued in frame %" PRId64 ".", scope->queued_frame);
    if (scope->longest_queue_time > cause->frame->length / 10)
        add(notes, " The longest wait in the queue was %s.", format_time_in_words(scope->longest_queue_time).text);
}

/* Other commands with the same first cause, under any name and on any thread. */
static void tell_of_siblings(struct sentence *notes, const struct hitch_cause *cause)
{
    const struct timing *timing = cause->timing;
    const struct command_origin *first = timing_chain(timing, cause->cause.scope->path).first_cause;
    int64_t time = 0, calls = 0;
    for (uint32_t i = 0; first && i < cause->frame->scope_count; i++) {
        const struct frame_scope *scope = &cause->frame->scopes[i];
        const struct command_origin *origin = timing_chain(timing, scope->path).first_cause;
        if (!origin || origin->path != first->path || strcmp(origin->thread, first->thread) != 0)
            continue;
        calls = bounded(calls + scope->calls);
        if (frame_command_around(timing, cause->frame, scope->parent) == NO_PARENT)
            time = bounded(time + scope->time);
    }
    if (first && time > cause->cause.scope->time + cause->cause.scope->time / 10)
        add(notes, " All %" PRId64 " commands from %s took %s.", calls,
            timing_place(timing, first->thread, first->path).text, format_time_in_words(time).text);
}

/* The work spans a neighbour if its scope takes over twice as long there as in the calmest frame of the run. */
static void tell_of_neighbours(struct sentence *notes, const struct hitch_cause *cause)
{
    const struct frame_run *run = &cause->run;
    const struct frame_scope *scope = cause->cause.scope;
    int64_t least = scope->time;
    for (size_t i = 0; i < run->count; i++)
        least = smaller(least, frame_time_in(run->frames[i], scope->node));
    size_t first = run->at;
    while (first > 0 && run->frames[first - 1]->number > 0 &&
           frame_time_in(run->frames[first - 1], scope->node) > 2 * least)
        first--;
    size_t last = run->at;
    while (last + 1 < run->count && frame_time_in(run->frames[last + 1], scope->node) > 2 * least)
        last++;

    int64_t time = 0, calls = 0;
    for (size_t i = first; i <= last; i++) {
        const struct frame_scope *same = frame_find(run->frames[i], scope->node);
        time += same ? same->time : 0;
        calls += same ? same->calls : 0;
    }
    if (time - scope->time >= MILLISECOND)
        add(notes, " This work spans frames %" PRId64 " to %" PRId64 ": %s in %" PRId64 " call%s.",
            run->frames[first]->number, run->frames[last]->number, format_time_in_words(time).text, calls,
            plural(calls));
    else if (scope->calls == 0)
        add(notes, " It began in an earlier frame.");
    else if (cause->usual && least > scope->time / 20)
        add(notes, " In frame %" PRId64 " it took %s.", cause->usual->number,
            format_time_in_words(frame_time_in(cause->usual, scope->node)).text);
}

static void tell_of_waiting(struct sentence *notes, const struct hitch_cause *cause)
{
    if (cause->kind == HITCH_CAUSE_ALL_WAITED && !cause->findings) {
        add(notes, " Look to what is not timed: a sleep, the GPU, I/O, a thread with no scopes, or a process that was "
                   "stopped.");
    } else if (cause->kind != HITCH_CAUSE_ALL_WAITED && cause->wait.thread &&
               cause->wait.time > cause->frame->length / 6) {
        add(notes, " ");
        add_candidate(notes, cause, &cause->wait, true);
        add(notes, ".");
    }
    if (cause->always_busy)
        add(notes, " %s is as busy in frames that are not slow, so this may be chance.", cause->cause.thread);
}

static void tell_of_frame(struct sentence *notes, const struct hitch_cause *cause)
{
    const struct frame_run *run = &cause->run;
    bool all_slow = run->count > 2;
    for (size_t i = 0; i < run->count; i++)
        all_slow &= run->frames[i]->length > cause->frame->length / 4 * 3;
    if (all_slow)
        add(notes, " Its neighbours are about as slow, so this is a low frame rate: see 'stat unit'.");
    if (cause->frame->bytes > 0)
        add(notes, " The frame allocated %s.", format_quantity(QUANTITY_BYTES, cause->frame->bytes).text);
}

static void tell_of_other(struct table *table, const struct hitch_cause *cause, const struct candidate *other)
{
    struct sentence sentence = {"Also, "};
    add_candidate(&sentence, cause, other, false);
    if (cause->kind == HITCH_CAUSE_OWN_THREAD && other->track != cause->cause.track && is_command(cause, other) &&
        other->time > cause->cause.time / 4 * 3)
        add(&sentence, ". If %s waited for that, mark the wait with LLM_WAIT_SCOPE", cause->cause.thread);
    table_say(table, "%s.", sentence.text);
}

void hitch_cause_explain(const struct hitch_cause *cause, struct table *table)
{
    table_say(table, "%s", hitch_cause_verdict(cause).text);
    if (cause->findings && !rests_on_samples(cause))
        table_say(table, "By the samples, %s.", findings_verdict(cause->timing->activity, cause->findings).text);
    struct sentence notes = {""};
    if (is_command(cause, &cause->cause)) {
        tell_of_command(&notes, cause);
        tell_of_siblings(&notes, cause);
    }
    if (cause->cause.scope)
        tell_of_neighbours(&notes, cause);
    tell_of_waiting(&notes, cause);
    tell_of_frame(&notes, cause);
    if (!cause->cause.scope && !cause->findings)
        add(&notes, cause->timing->activity ? " There are no samples of this frame."
                                            : " With --cpu, or after 'cpu on', samples name the function.");
    if (*notes.text)
        table_say(table, "%s", notes.text + 1);
    for (size_t i = 0; i < MAX_OTHER_CANDIDATES && cause->others[i].thread; i++)
        tell_of_other(table, cause, &cause->others[i]);
}
