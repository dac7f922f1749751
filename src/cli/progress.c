#include "cli/progress.h"

#include "base/clock.h"
#include "base/text_sanitize.h"
#include "base/xalloc.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define FIRST_DELAY (300 * MILLISECOND)
#define REDRAW_DELAY (100 * MILLISECOND)

enum { BAR_WIDTH = 20, NAME_SIZE = 64, USUAL_COLUMNS = 80 };

static int64_t due; /* 0 while there is no work */
static int drawn;   /* no fewer than the columns in use */

/* A job in the background must not write over the prompt. */
static bool has_terminal(void)
{
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground < 0 ? isatty(STDERR_FILENO) : foreground == getpgrp();
}

/* The line must not wrap, or a carriage return would not reach its start. No character is wider than its bytes. */
static void draw(const char *verb, const char *path, double fraction)
{
    struct winsize window = {0};
    const size_t columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : USUAL_COLUMNS;
    char bar[BAR_WIDTH + 1] = "", name[NAME_SIZE], whole[256], line[sizeof whole];
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < (int)(fraction * BAR_WIDTH) ? '#' : '.';
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    text_sanitize(name, sizeof name, file, strlen(file));
    snprintf(whole, sizeof whole, "%3d%% [%s] %s %s", (int)(fraction * 100), bar, verb, name);
    const int length = (int)text_sanitize(line, columns < sizeof line ? columns : sizeof line, whole, strlen(whole));
    drawn = length > drawn ? length : drawn;
    fprintf(stderr, "\r%-*s", drawn, line);
}

static void wipe(void *unused)
{
    (void)unused;
    progress_end();
}

static struct cleanup wiping = {.run = wipe};

void progress_show(const char *verb, const char *path, double fraction)
{
    const int64_t now = clock_now();
    if (due == 0) {
        due = now + FIRST_DELAY;
        cleanup_add(&wiping);
    }
    if (now < due)
        return;
    due = now + REDRAW_DELAY;
    if (has_terminal())
        draw(verb, path, fraction > 1 ? 1 : fraction > 0 ? fraction : 0);
}

void progress_end(void)
{
    if (drawn > 0)
        fprintf(stderr, "\r%*s\r", drawn, "");
    drawn = 0;
    due = 0;
    cleanup_remove(&wiping);
}

void progress_show_download(const char *module_path, double fraction)
{
    if (module_path)
        progress_show("Downloading the symbols of", module_path, fraction);
    else
        progress_end();
}
