/* The console, apart from any terminal: keys, command lines and time go in, and a grid of cells comes out. One thread
 * at a time. `now` is clock_now(). */
#ifndef CONSOLE_CONSOLE_H
#define CONSOLE_CONSOLE_H

#include "console/launch.h"
#include "console/screen/grid.h"
#include "console/screen/keys.h"
#include "session/seek_target.h"
#include "source/source.h"

struct console;
struct budget_limits;

/* Takes over `source`, also on failure; NULL opens the picker. `launch` may be NULL. */
struct console *console_open(struct source *source, struct launch *launch, int64_t now, struct error *error);

/* Shows that moment of its source, in place of the present or of an ended program's peak. */
bool console_go_to(struct console *console, struct seek_target target, struct error *error);

/* For every source that it attaches to from now on. The read options must outlast the console. */
void console_use_read_options(struct console *console, struct read_options *read_options);

/* Turns on source_measure_in_background for its source, and for every later source. */
void console_measure_in_background(struct console *console);

/* Turns on source_load_in_background for every source that it attaches to from now on. */
void console_load_in_background(struct console *console);

/* The budgets to show. A baseline must outlast the console. */
void console_use_limits(struct console *console, const struct budget_limits *limits);

/* Closes the CSV files, which can fail, and frees the console either way. */
bool console_close(struct console *console, struct error *error);

/* Does what is due, and returns whether the screen may have changed. Call it again by console_due. */
bool console_tick(struct console *console, int64_t now);
int64_t console_due(const struct console *console);

/* Takes an enum key, while the prompt is closed. */
void console_press(struct console *console, int key);
bool console_has_quit(const struct console *console);

/* Draws on a blank grid, whose size is the window's. */
void console_draw(struct console *console, struct grid *grid);

/* The prompt. The console opens it and draws it; whoever has the keyboard edits it. */

enum { PROMPT_SIZE = 4096 };

/* The text in it, or NULL while it is closed. */
const char *console_prompt(const struct console *console);

/* `caret` counts bytes. */
void console_prompt_edit(struct console *console, const char *label, const char *text, size_t caret);

/* Closes it and runs the line, if that is not NULL. */
void console_prompt_finish(struct console *console, const char *line);

/* Completes the last word of `text`, which begins at *start. Returns what replaces that word, or NULL. Where several
 * would do, the screen lists them until the next edit. */
const char *console_prompt_complete(struct console *console, const char *text, size_t *start);

#endif
