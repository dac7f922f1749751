/* The console's state, for its commands and views. One thread at a time. */
#ifndef CONSOLE_STATE_H
#define CONSOLE_STATE_H

#include "base/text.h"
#include "console/commands/complete.h"
#include "console/console.h"
#include "console/csv_output.h"
#include "console/log.h"
#include "console/picker.h"
#include "console/view_stack.h"

/* The screens from SCREEN_HELP on are pages of text. */
enum console_screen {
    SCREEN_GROUPS,
    SCREEN_CHART,
    SCREEN_PICKER,
    SCREEN_HELP,
    SCREEN_WARNINGS,
    SCREEN_MARKS,
    SCREEN_LOG,
    SCREEN_COUNT
};

struct prompt {
    bool open;
    char label[128], text[PROMPT_SIZE];
    size_t caret;
    struct completion completion;
};

struct console {
    const struct glyphs *glyphs;
    bool scripted;      /* by llmtop exec */
    bool in_background; /* its sources measure RSS on a worker thread */
    bool loads_in_background;
    struct launch *launch;
    struct read_options *read_options;
    struct session session;
    struct session tree; /* that the user has left for one of its processes; or attached to nothing */
    struct csv_output csv;
    struct log log;

    enum console_screen screen;
    struct view_stack views;
    struct picker picker;
    struct page page;
    char help_topic[64];
    struct prompt prompt;

    /* The latest answer or error. It stays until the next key. */
    struct text message;
    bool message_is_error;

    bool has_shown_scan;
    bool has_shown_end;            /* of the process that is watched, by going to its peak */
    int64_t rss_peak_time;         /* if the ended program opened on that moment; else 0 */
    bool end_is_seen, ended_early; /* of the launched program */
    bool asking_to_quit, has_quit;
    int64_t opened, now, refresh_due, scan_due, message_expires;
    int64_t idle_at; /* when it last waited for no background job */
};

/* With no source and no screen yet. */
struct console *console_new(struct launch *launch, int64_t now);

__attribute__((format(printf, 2, 3))) void console_say(struct console *console, const char *format, ...);

/* Tells where the CSV files are, once they are closed. */
void console_say_csv_closed(struct console *console);

/* Brings the view stack into line with the session and the settings. */
void console_rebuild(struct console *console);

/* Reads the source without waiting for the next refresh, so that a changed setting shows at once. */
void console_read_now(struct console *console);

/* For a command that needs the source to itself. */
void console_finish_seek(struct console *console);

/* Takes over the source, also on failure. */
bool console_attach(struct console *console, struct source *source, struct error *error);

/* Shows the view of the command with that name, anew if it is shown already. */
bool console_show_view(struct console *console, const char *name, const char *argument, struct error *error);

void console_show(struct console *console, enum console_screen screen);

/* The groups, or the chart of one of their rows. */
bool console_shows_rows(const struct console *console);
bool console_shows_page(const struct console *console);

/* Writes the current page anew, at page.width. */
void console_fill_page(struct console *console);

#endif
