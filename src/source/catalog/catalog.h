/* The segments in this user's folder, and in those of its runs' guests. A catalog is for one thread at a time; any
 * number of processes may scan and tidy. */
#ifndef SOURCE_CATALOG_CATALOG_H
#define SOURCE_CATALOG_CATALOG_H

#include "source/source.h"
#include "wire/folder.h"

#define CATALOG_NOT_FOUND_DEAD INT64_MAX

struct catalog_entry {
    char path[WIRE_PATH_SIZE];
    char program[256]; /* safe text */
    int32_t pid, parent_pid;
    bool pid_is_ours; /* else it is own_pid: the process ran on another boot, or in a namespace where we never saw it */
    int32_t own_pid;  /* in its PID namespace */
    uint64_t pid_namespace, start_ticks;
    uint64_t run;
    enum process_state state;
    bool replaced;                   /* the image ended by exec, and counts as exited */
    bool oom_killed;                 /* a reader has found that */
    bool leaving;                    /* it is live, but in the middle of its exit or exec */
    bool awaits_scan;                /* at its exit, under `run --scan` */
    int64_t started, ended;          /* on clock_wall(); the latter is 0 unless it has exited or gone on by exec */
    int64_t found_dead, last_active; /* these two order the deaths */
    int64_t heap, heap_peak;         /* from the header alone, so within 64 KiB a thread */
    int64_t rss;                     /* UNAVAILABLE unless live */
    int64_t peak_rss;                /* the kernel's high-water mark; 0 if it is not known */
    int64_t likely_peak_rss;         /* that mark; without one, what the heap's peak suggests */
    bool has_frames;
    bool has_final_peak;        /* the image noted that mark as it ended */
    int64_t child_peak_rss;     /* of its forked children that exited without needing a segment */
    int64_t untracked_programs; /* how many it has started that the tracker cannot enter */
    int64_t file_bytes;         /* what the file takes up in the folder */
};

/* Zero it before its first use. */
struct catalog {
    struct catalog_entry *entries; /* oldest first */
    size_t count, capacity;
    size_t unreadable; /* segments that were left out: damaged, or of a newer version */
};

/* Fills it anew. A folder that does not exist is empty. */
bool catalog_scan(struct catalog *catalog, struct error *error);
void catalog_free(struct catalog *catalog);

/* The same for a given folder in place of this user's. */
bool catalog_scan_home(struct catalog *catalog, const char *home, struct error *error);

/* For qsort. */
int catalog_by_age(const void *first, const void *second);

bool catalog_same_process(const struct catalog_entry *a, const struct catalog_entry *b);
void catalog_folder_of(const struct catalog_entry *entry, char folder[WIRE_FOLDER_SIZE]);

/* Opens that program image, and follows no exec. Never give the path to target_open, which would follow a link that a
 * guest has put there. */
struct source *catalog_open(const struct catalog_entry *entry, struct error *error);

/* Opens the entry's process, and follows it through any exec. */
struct source *catalog_follow(const struct catalog_entry *entry, struct error *error);

/* For a run. The first says that it has read a dead process, so others may remove the file; the second, that the user
 * had a live process stopped. */
void catalog_note_dead(struct catalog_entry *entry, int64_t time);
void catalog_note_stopped(const struct catalog_entry *entry);

/* Lets a process that awaits_scan go on to its end. */
void catalog_note_scanned(const struct catalog_entry *entry);

/* Whether the OOM killer ended that dead process. */
void catalog_note_oom(struct catalog_entry *entry, bool killed);

/* Removes an entry's file, and refuses if its process lives. A file that is already gone counts as removed. */
bool catalog_remove(const struct catalog_entry *entry, struct error *error);

/* How many dead segments to keep, and their file_bytes together: of those under WIRE_SMALL_HEAP, and again of the
 * rest. */
struct catalog_limits {
    size_t count;
    int64_t bytes;
};

#define CATALOG_DEFAULT_LIMITS ((struct catalog_limits){.count = WIRE_MAX_DEAD, .bytes = WIRE_MAX_DEAD_BYTES})
#define CATALOG_KEEP_NONE ((struct catalog_limits){.count = 0})

/* Removes what nobody will collect: the segments of exited or replaced images whose run has ended, stale run locks,
 * half-made files, idle folders for guests, and the oldest dead segments past the limits, unless their run has yet to
 * read them. The newest dead one stays whatever its size. With a count of 0 it goes too, and so do unreadable segments
 * that no process holds. `removed`, which may be NULL, gets the number of segments removed. */
bool catalog_tidy(struct catalog_limits limits, size_t *removed, struct error *error);

#endif
