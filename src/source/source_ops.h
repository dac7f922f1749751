/* What each kind of source provides to source.c. A kind's own struct begins with a struct source. */
#ifndef SOURCE_SOURCE_OPS_H
#define SOURCE_SOURCE_OPS_H

#include "source/live/finder.h"
#include "source/source.h"

#include <sys/stat.h>

struct source {
    const struct source_ops *kind;
    struct read_options *read_options; /* a kind leaves these zero */
    struct symbolizer *symbolizer;
    struct assets *assets;
    bool in_background;
};

/* The functions mirror source.h. Those from is_live to record_stacks are NULL in a kind that is never live, and the
 * first two in one that is not a file. */
struct source_ops {
    const char *noun; /* "a recording", for messages */
    bool (*recognises)(const uint8_t *first_bytes, size_t size);
    /* Takes the descriptor, also on failure. Duplicates share its offset, so read with pread. */
    struct source *(*open)(int fd, const char *path, const struct source_options *options, struct error *error);
    struct source *(*duplicate)(const struct source *source, struct error *error);
    void (*close)(struct source *source);
    bool (*now)(struct source *source, struct snapshot *snapshot, struct error *error);
    enum read_result (*next_past)(struct source *source, struct snapshot *snapshot, struct error *error);
    /* Has next_past go on from the past moment with that number, counted from 0, and give what it would have given in
     * order, peaks included. It is never more than the number of past moments. NULL in a kind that cannot jump. */
    bool (*seek)(struct source *source, size_t moment, struct error *error);
    const struct mark *(*marks)(const struct source *source, size_t *count);
    bool (*is_live)(struct source *source);
    bool (*switch_set)(struct source *source, enum group_id set, bool on, struct error *error);
    bool (*request_frames)(struct source *source, struct error *error);
    bool (*record_stacks)(struct source *source, const char *tag, struct error *error);
    const struct stack_table *(*code)(const struct source *source); /* NULL in a kind that has no charges */
    double (*progress)(const struct source *source);                /* these three may be NULL too */
    bool (*reads_file)(const struct source *source, const struct stat *file);
    bool (*add_file)(struct source *source, const char *path);
    const struct demand_list *(*demands)(struct source *source);       /* NULL in a kind that has none */
    const struct timing *(*timing)(const struct source *source);       /* likewise */
    void (*take_spans)(struct source *source, struct span_list *list); /* likewise */
    void (*drain)(struct source *source); /* these two are NULL in a kind that makes no windows itself */
    void (*skip)(struct source *source);
    bool (*take_replaced)(struct source *source, struct snapshot *snapshot); /* NULL in a kind that follows no exec */
    bool (*switch_stat_group)(struct source *source, uint32_t group, bool on, struct error *error); /* if it is live */
    bool (*set_hitch_threshold)(struct source *source, int64_t threshold, struct error *error);     /* likewise */
};

extern const struct source_ops segment_ops, recording_ops, event_log_ops, csv_ops;

/* A source of segment_ops that follows its process through exec. Takes the descriptor, also on failure. */
struct source *segment_source_follow(const struct found_segment *image, struct error *error);

struct source *untracked_source_open(const struct untracked_process *process, struct error *error);

/* For source.c, from source_code.c. The first adds the shares, the functions and the ruled tags. */
bool source_attribute(struct source *source, struct snapshot *snapshot, bool past, struct error *error);
void source_forget_code(struct source *source);
void source_forget_past(struct source *source);

#endif
