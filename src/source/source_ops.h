/* What each kind of source implements. A kind's own struct begins with a struct source. One thread at a time. */
#ifndef SOURCE_SOURCE_OPS_H
#define SOURCE_SOURCE_OPS_H

#include "snapshot/raw_snapshot.h"
#include "source/source.h"

#include <sys/stat.h>

/* A kind sets `ops`, and zeroes the rest. */
struct source {
    const struct source_ops *ops;
    struct source *successor; /* once a kind sets it, every call goes there instead, and the kind has to close it */
    bool in_background, loads_in_background, postpones_names;
    enum past_code past_code;
    struct membership *membership; /* set by the tree that it belongs to, before it is read; or NULL */

    struct raw_snapshot raw; /* what `ops` fills next */
    struct read_options *read_options;
    struct attribution *attribution; /* made when first needed, as are the next two */
    struct loading *loading;
    struct demand_cache *demand_cache;
    struct kept_scan *kept_scan;
    struct running_scan *running_scan;
    struct followed_profiler *profiler;
    int64_t threads_image; /* the `started` of the image that source_enable_thread_rules last saw, or 0 */
};

/* A change to what a live process tracks. */
struct control {
    enum control_kind {
        CONTROL_TAG_SET,
        CONTROL_FRAME_SAMPLES,
        CONTROL_STACKS,
        CONTROL_STAT_GROUP,
        CONTROL_HITCH_THRESHOLD,
    } kind;
    uint32_t id; /* of the set or the stat group */
    bool on;
    const char *tag;
    int64_t threshold;
};

/* The program that a live process runs. */
struct process_image {
    int32_t pid;
    int64_t started;               /* as in its snapshots */
    struct segment_reader *reader; /* NULL without the tracker */
};

/* What only a process has. All but the first two may be NULL. */
struct process_ops {
    bool (*is_live)(struct source *source);
    bool (*control)(struct source *source, const struct control *control, struct error *error);
    int32_t (*read_code)(struct source *source); /* brings `code` up to date; returns the PID while it lives, or 0 */
    bool (*take_replaced)(struct source *source, struct raw_snapshot *raw);
    void (*drain)(struct source *source);
    void (*skip)(struct source *source);
    bool (*find_image)(struct source *source, struct process_image *image, struct error *error);
};

/* The functions mirror source.h. */
struct source_ops {
    const char *noun; /* "a recording", for messages */
    struct source *(*duplicate)(const struct source *source, struct error *error);
    void (*close)(struct source *source);
    bool (*read_now)(struct source *source, struct raw_snapshot *raw, struct error *error);

    /* For a kind that is opened by a path. `open` takes the descriptor, also on failure. Duplicates share its offset,
     * so read with pread. */
    bool (*recognises)(const uint8_t *first_bytes, size_t size);
    struct source *(*open)(int fd, const char *path, const struct source_options *options, struct error *error);

    /* The rest is NULL in a kind that lacks the thing. */
    const struct process_ops *process;
    enum read_result (*read_past)(struct source *source, struct raw_snapshot *raw, struct error *error);
    /* READ_END if the peak was not kept, so that the past has to be searched. */
    enum read_result (*read_peak)(struct source *source, struct raw_snapshot *raw, struct error *error);
    /* read_past then gives what it would have given in order, peaks included. `position` is at most the number of past
     * snapshots. */
    bool (*seek)(struct source *source, size_t position, struct error *error);
    const struct mark *(*marks)(const struct source *source, size_t *count);
    const struct stack_table *(*code)(const struct source *source);
    double (*progress)(const struct source *source);
    bool (*reads_file)(const struct source *source, const struct stat *file);
    bool (*add_file)(struct source *source, const char *path);
    const struct demand_list *(*demands)(struct source *source);
    const struct timing *(*timing)(const struct source *source);
    void (*take_spans)(struct source *source, struct span_list *list);
};

extern const struct source_ops segment_ops, event_log_ops;

/* The source whose `ops` answer for this one: itself or its successor. */
static inline struct source *source_current(const struct source *source)
{
    return source->successor ? source->successor : (struct source *)source;
}

/* NULL for a recording, CSV or an event log. A segment's file counts as its process. */
static inline const struct process_ops *source_process(const struct source *source)
{
    return source_current(source)->ops->process;
}

/* For the end of opening: gives it empty read options, which its duplicates will share. Takes and returns NULL too. */
struct source *source_opened(struct source *source);

/* For a kind that gives its highest sample in place of the peak. */
void source_warn_of_sampled_peak(struct snapshot *snapshot);

/* Gives a peak from a file what only its last snapshot knows: the state, and all that may be missing. */
void source_give_peak_the_end(struct snapshot *peak, const struct snapshot *last);

/* Between the files of source/. */
void source_finish(struct source *source, bool is_past, struct snapshot *snapshot);
void source_charged_frame(struct source *source, const struct site_usage *usage, struct frame *frame); /* if named */
void source_forget_code(struct source *source);
void source_forget_loading(struct source *source);
void source_forget_past(struct source *source);
void source_add_demands(struct source *source, struct raw_snapshot *raw);
void source_forget_demands(struct source *source);
void source_add_scan(struct source *source, struct raw_snapshot *raw);
void source_share_scan(struct source *to, const struct source *from);
void source_forget_scan(struct source *source);
void source_add_cpu(struct source *source, struct raw_snapshot *raw);
void source_share_cpu(struct source *to, const struct source *from);
void source_forget_cpu(struct source *source);
const struct timing *source_cpu_timing(const struct source *source); /* of a kind that has none of its own; or NULL */

/* For a kind that has a timing, before it makes tables from that: the timing's `activity`, brought up to the snapshot.
 */
const struct activity_log *source_follow_cpu(struct source *source, const struct snapshot *snapshot, bool is_past);

#endif
