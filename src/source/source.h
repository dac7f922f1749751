/* One interface to whatever target/target.h opens: a process, live or dead, a segment's file, a recording, a CSV
 * capture, or an asset event log. One thread at a time. */
#ifndef SOURCE_SOURCE_H
#define SOURCE_SOURCE_H

#include "segment/segment_reader.h"
#include "snapshot/stack_table.h"

struct demand_list;
struct read_options;
struct source;
struct span_list;
struct text;
struct timing;

/* Follows the process through exec. A live process need not be tracked. */
struct source *source_open_pid(int32_t pid, struct error *error);

void source_close(struct source *source);

/* For opening a target. Zeroed, they are the defaults. */
struct source_options {
    int64_t interval;    /* between the rows of a CSV capture that has no times; 0 for the engine's 5 s */
    bool tree;           /* a process with all its descendants, or all that a recording holds */
    const char *process; /* a glob that chooses among a recording's processes; or NULL */
    void (*progress)(const char *path, double fraction); /* called often while a long file is opened; or NULL */
};

/* Whether the source reads that file already, under any name. A capture in the engine's format is several files. */
bool source_reads_file(const struct source *source, const char *path);

/* Makes the file part of a capture in the engine's format, if it holds a group that the capture lacks and their names
 * do not tell of different captures. That is how a renamed pair is joined. Returns whether the source now reads the
 * file; if not, open it by itself, which also reports any fault in it. Call it before reading or duplicating. */
bool source_add_file(struct source *source, const char *path);

/* Another handle on the same thing, with its own place in the past. It works after the file has been removed. */
struct source *source_duplicate(const struct source *source, struct error *error);

/* A live process's present, or any other target's last snapshot. After a failure `snapshot` is as it was. It has ended
 * when the state is no longer PROCESS_LIVE. A recording of a process that still ran at its end keeps that state, so ask
 * source_is_live whether more can come. */
bool source_now(struct source *source, struct snapshot *snapshot, struct error *error);

/* The same with no functions and no rules, so that no symbol is loaded. */
bool source_now_unnamed(struct source *source, struct snapshot *snapshot, struct error *error);

/* The instant of the heap's peak so far, with its tags, sets, functions and stacks, and `is_peak` set. Its state is the
 * one that source_now gives. A file that did not keep the peak gives its highest sample, which warns of that. It does
 * not move this handle in the past. READ_END for a target without a heap.
 *
 * It is the peak of the latest program, since an exec begins a new heap. Its rows have the peaks of the present. It has
 * no tables, and calls only if the heap is at its peak now. */
enum read_result source_peak(struct source *source, struct snapshot *snapshot, struct error *error);

/* The last snapshot of the program that an exec has replaced, without site usages or tables, if this handle had read
 * that program but not its end. It is given once, and is older than anything else that is still to come. */
bool source_take_replaced(struct source *source, struct snapshot *snapshot);

/* For a caller that answers keys: where measuring RSS is slow, a background job does it and a later snapshot shows the
 * result. It is off at first, and duplicates inherit it. */
void source_measure_in_background(struct source *source, bool on);

/* Whether it is a process or a segment, live or not, and so no recording, CSV or event log. */
bool source_is_process(const struct source *source);

/* Cheap enough to ask many times a second. */
bool source_is_live(struct source *source);

/* The oldest past snapshot that this handle has not given yet. After READ_END a live source may have more later. It has
 * site usages, sets and calls at every mark and at most timed samples, but no `allocated` and no peaks of functions. */
enum read_result source_next_past(struct source *source, struct snapshot *snapshot, struct error *error);

/* For a caller that has no use for the code and sets of every past snapshot, which cost a process's reader as much as
 * the present does. It has no effect on a file, or where rules need the code to find their tags. Duplicates
 * inherit it. */
void source_want_past_code(struct source *source, enum past_code wanted);

/* How much of a file's past this handle has given, from 0 to 1. It is 1 for a process, whose past is short. */
double source_progress(const struct source *source);

/* Whether source_seek works. Without it, the way back is a duplicate. */
bool source_can_seek(const struct source *source);

/* Has source_next_past go on from the past snapshot with that number, counted from 0. The peaks of functions and ruled
 * tags, which are sampled while reading, begin anew there. */
bool source_seek(struct source *source, size_t position, struct error *error);

/* The program's marks seen so far, oldest first, also from before an exec. Valid until the next call on this source. */
const struct mark *source_marks(const struct source *source, size_t *count);

/* The demands for assets as they stand (assets/demand.h), joined with the read options' event logs. It is never NULL,
 * costs little when nothing has changed, and is valid until the next call on this source or on a duplicate. */
const struct demand_list *source_demands(struct source *source);

/* The frames and hitches (frames/timing.h) as of the latest snapshot. It is never NULL, and is valid until the
 * next snapshot is read. With no source it is empty. */
const struct timing *source_timing(const struct source *source);

/* Adds to the list (frames/span_list.h) the spans that this handle has not given yet, as far as the target still
 * has them. They refer to source_timing, whose tables may grow. A list from before an exec is emptied first. */
void source_take_spans(struct source *source, struct span_list *list);

/* Takes in a live process's new frames, before its ring drops them. For a caller whose snapshots lie seconds apart, and
 * cheap enough to call many times a second. It changes source_timing. */
void source_drain(struct source *source);

/* Says that the latest past snapshot went unused, so that the next snapshot's tables cover its frames too. */
void source_skip(struct source *source);

/* Only these write to the process. They need a live one, and say so when there is none. See segment_reader.h. `group`
 * is an id in source_timing, a threshold of 0 is the default, and `tag` is "*" for all or "" for none. */
bool source_switch_set(struct source *source, enum group_id set, bool on, struct error *error);
bool source_request_frames(struct source *source, struct error *error);
bool source_switch_stat_group(struct source *source, uint32_t group, bool on, struct error *error);
bool source_set_hitch_threshold(struct source *source, int64_t threshold, struct error *error);
bool source_record_stacks(struct source *source, const char *tag, struct error *error);

/* Switches the set Threads on if a rule needs it, once for each program image, so that the user can switch it off
 * again. A caller that goes on reading a process calls it before each source_now, in case of an exec. */
void source_enable_thread_rules(struct source *source);

/* The tables behind the latest snapshot's site usages, or NULL. Valid until the next snapshot is read. */
const struct stack_table *source_code(const struct source *source);

/* What a site's symbols say, looked up once. The text lasts as long as the source shows the same program image. */
struct code_name source_name(struct source *source, uint32_t site);

struct frame {
    const char *function; /* as in the set Functions, so never NULL */
    const char *module;
    uint32_t site; /* for source_name, which loads the source lines */
    bool wrapper;  /* inside the frame that is charged: an allocator, a wrapper or the runtime */
};

/* A function usage's stack, innermost first; returns its depth. The text lasts as that of source_name does. */
size_t source_stack(struct source *source, uint32_t stack, struct frame *frames, size_t capacity, bool *cut);

/* The last step of opening. The source, and duplicates made from now on, follow the user's wrappers, rules and symbols,
 * and source_enable_thread_rules is called. NULL does nothing. */
void source_use_read_options(struct source *source, struct read_options *read_options);

/* A recording has no peaks for the tags of rules that are given only now. This reads its whole past to find them, for a
 * caller that shows source_now without reading the past first. It does nothing without rules, or for other sources. */
void source_find_ruled_peaks(struct source *source);

/* From the next snapshot on, functions that match the glob count as wrappers, in this source and its duplicates.
 * After a leading "!" they do not. The latest glob that matches wins. */
void source_add_wrapper(struct source *source, const char *glob);

/* Removes the latest glob that source_add_wrapper added, and gives it. False if there is none. */
bool source_undo_wrapper(struct source *source, struct text *glob);

#endif
