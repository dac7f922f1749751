/* The processes of one run, as the catalog shows them, and the collecting of their files. Main thread only. */
#ifndef CLI_RUN_FAMILY_FAMILY_H
#define CLI_RUN_FAMILY_FAMILY_H

#include "base/id_index.h"
#include "base/text.h"
#include "cli/run/family/highest.h"
#include "export/capture.h"
#include "proc/oom_watch.h"
#include "source/catalog/catalog.h"

/* One process, through any exec. */
struct member {
    struct catalog_entry image; /* its newest program image */
    int64_t began;              /* of its oldest image; like every time here, on clock_now() */
    int64_t measure_due;
    int64_t measured_rss, trusted_until; /* until then the last reading serves, if RSS stays near this */
    /* The address space of its mappings at the last reading, which may have caught it filling them, and the one
     * before. */
    int64_t last_reserve, settled_reserve;
    struct source *rss_source; /* kept once measuring is slow, as only a source that knows the cost uses a worker */
    bool first;                /* the program that the run started */
    bool listed;               /* the latest scan saw it */

    /* While a capture is open the member and its file stay, so that the capture can read the final values. */
    struct capture *csv, *recording;
    struct recorded_member *recorded; /* from the start of its recording until that is closed */
    bool csv_begun, recording_decided;

    struct oom_watch oom_watch;
    bool death_is_judged;
    bool died_by_itself;   /* before the run was told to stop it */
    int64_t image_in_tree; /* the start of the newest image that the run's tree has read or allowed for */
};

/* The killed processes that the OOM killer ended or else had the largest heaps, and how many there are in all. */
struct killed {
    struct catalog_entry largest[3];
    size_t count;
};

void killed_add(struct killed *killed, const struct catalog_entry *image);

/* Descendants that ran without the tracker, or whose segments were lost before they were read. */
struct unseen {
    size_t count;      /* at least so many */
    int64_t peak_rss;  /* of the largest; UNAVAILABLE if one lives on */
    struct text cause; /* names the largest, and says why it was out of reach and what to do */
};

/* Either function may be NULL. */
struct observer {
    void *context;
    void (*measured)(void *context, const struct member *member);
    void (*ended)(void *context, const struct member *member); /* once for each image, before its file is removed */
};

/* What a run's measurements are for, which decides how much CPU time they are worth. */
enum poll_level {
    POLL_LEVEL_OUTCOME,  /* only to look into a process that was killed */
    POLL_LEVEL_PROGRESS, /* a console or a capture follows them */
    POLL_LEVEL_BUDGETS,  /* the budgets are checked against the peaks that are found */
};

/* Zero it, and set the fields down to `observer`. A pointer to a member holds until the next scan or collection. */
struct family {
    uint64_t run;
    int32_t first_pid;
    enum poll_level poll_level;
    struct read_options *read_options; /* for its members' sources; may be NULL */
    struct observer observer;
    bool keeps_highest;
    bool in_background; /* its members' sources measure RSS that way, as a console shares the thread */

    struct member *members; /* oldest first */
    size_t count, capacity;
    struct id_index by_pid; /* of the members, during a scan */
    size_t exited;          /* processes that were tracked to their exit and are collected */
    struct killed lost;     /* killed processes whose segments made way for newer ones, as last seen */
    struct highest highest; /* of the images that have ended, if it keeps_highest */
    struct unseen unseen;
    int64_t highest_rss;   /* by wait4: no descendant that has been reaped was ever larger; 0 if none has been */
    int64_t own_rss;       /* until its exec the program ran on llmtop's memory, which wait4 counts as its own */
    int64_t child_rss;     /* the highest of the forked children that exited without needing a segment */
    bool has_frames;       /* some process has ended one */
    bool some_were_killed; /* or for another reason could not note their peaks */
    int64_t rested_from;   /* measuring has used up its share of the processor until then */
    struct catalog catalog;
};

bool family_scan(struct family *family, struct error *error);

/* Removes the members that have exited, and their files. The first stays, for the console and for the outcome. */
bool family_collect(struct family *family, struct error *error);

/* Has resident memory measured where that is due, which stores it in the segment for after a kill. */
void family_measure(struct family *family);

/* The member that this is an image of, or NULL. It searches. */
const struct member *family_find(const struct family *family, const struct catalog_entry *entry);

/* All that were ever tracked. */
size_t family_count_processes(const struct family *family);

/* NULL while it is not tracked. */
const struct member *family_first(const struct family *family);

/* The oldest that lives, or NULL. */
const struct member *family_any_live(const struct family *family);

/* Whether the kernel's peak RSS proves a process that was larger than `mark`, the highest RSS that is known of any. */
bool family_had_larger(const struct family *family, int64_t mark);

/* The peak RSS of a forked child that needed no segment, if that is known to have been above `mark`; else 0. */
int64_t family_larger_child(const struct family *family, int64_t mark);

/* The most that any descendant had resident, and the same for the unseen ones; or NO_CEILING. */
int64_t family_ceiling(const struct family *family);
int64_t family_unseen_ceiling(const struct family *family, int64_t mark);

void family_free(struct family *family);

bool member_is_live(const struct member *member);

/* The source follows the process through exec. */
struct source *member_open(const struct family *family, const struct member *member, struct error *error);

#endif
