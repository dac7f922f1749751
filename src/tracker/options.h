/* The switches, from the program's arguments, its environment, llm-options.txt and llm_init. Reading them allocates
 * nothing and works before libc has set up `environ`. One thread at a time. */
#ifndef TRACKER_OPTIONS_H
#define TRACKER_OPTIONS_H

#include "wire/folder.h"

enum option {
    OPTION_ON = 1 << 0,
    OPTION_CSV = 1 << 1,
    OPTION_SETS = 1 << 2,
    OPTION_INTERVAL = 1 << 3,
    OPTION_STACKS = 1 << 4,
    OPTION_STAT_GROUPS = 1 << 5,
    OPTION_HITCH_THRESHOLD = 1 << 6,
    OPTION_SAMPLE_FRAMES = 1 << 7,
};

enum { OPTION_WORD_SIZE = 512 };

/* Zeroed, nothing is set. The first to set an option wins. */
struct options {
    uint32_t given; /* a set of enum option; OPTION_CSV and OPTION_SAMPLE_FRAMES have no other value */
    bool on;
    uint32_t sets; /* as in the control block */
    int64_t interval, hitch_threshold;
    char csv_folder[OPTION_WORD_SIZE]; /* "" for the default */
    char stacks_tag[OPTION_WORD_SIZE], stat_groups[OPTION_WORD_SIZE];

    /* The first word that could not be used, and why. */
    char bad_word[OPTION_WORD_SIZE];
    const char *complaint;
};

/* What the environment says besides. */
struct environment {
    char own_folder[WIRE_FOLDER_SIZE];
    int folder_problem; /* an errno value, or 0 */
    bool folder_named;
    bool preloaded, scans_at_exit;
    uint64_t run;
    uint32_t run_user;
    char guest_folder[WIRE_FOLDER_SIZE]; /* "" if the run has none */
    char folder[WIRE_FOLDER_SIZE];       /* where the segment is: see folder_prepare */
};

/* A setuid program takes nothing from its caller, so for one these find only the defaults. */
void options_read_environment(struct environment *environment);
void options_read_process(struct options *options, const struct environment *environment);

/* Words are separated by white space; double quotes keep one together, and # starts a comment. */
void options_read_text(struct options *options, const char *text);

#endif
