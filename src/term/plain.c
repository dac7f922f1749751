#include "term/plain.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_WIDTH = 80, USUAL_HEIGHT = 24 };

void plain_begin(struct grid *grid)
{
    struct winsize window;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col == 0 || window.ws_row < 2)
        window = (struct winsize){.ws_col = USUAL_WIDTH, .ws_row = USUAL_HEIGHT};
    grid_reset(grid, window.ws_col, window.ws_row - 1);
}

void plain_show(const struct grid *grid)
{
    putchar('\n');
    grid_print(grid, stdout);
    fputs("key or command, then Enter> ", stdout);
    fflush(stdout);
}

void plain_end(void)
{
    putchar('\n');
    fflush(stdout);
}

/* A line of one character is a key. A leading ':' or '/' is a key too, and the rest goes to the prompt that it opens.
 */
static void run_line(struct console *console, const char *line)
{
    const bool begins_with_key = strlen(line) <= 1 || *line == ':' || *line == '/';
    if (*line)
        console_press(console, begins_with_key ? (unsigned char)*line : ':');
    const char *begun = console_prompt(console);
    if (!begun)
        return;
    char command[2 * PROMPT_SIZE];
    snprintf(command, sizeof command, "%s%s", begun, begins_with_key ? line + 1 : line);
    console_prompt_finish(console, command);
}

bool plain_read(struct console *console)
{
    char line[PROMPT_SIZE + 1];
    int waiting = 0;
    if (ioctl(STDIN_FILENO, FIONREAD, &waiting) != 0 || waiting == 0)
        return false;
    const ssize_t size = read(STDIN_FILENO, line, sizeof line - 1);
    if (size <= 0)
        return false;
    line[size] = '\0';
    line[strcspn(line, "\r\n")] = '\0';
    run_line(console, line);
    return true;
}
