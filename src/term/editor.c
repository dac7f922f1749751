#include "term/editor.h"

#include "console/screen/text_width.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <wchar.h>

#include <readline/history.h>
#include <readline/readline.h>

enum { HISTORY_LINES = 500 };

/* readline's callbacks take no context. */
static struct {
    struct console *console;
    FILE *dev_null;
    char history_path[PATH_MAX]; /* "" if there is no home to keep it in */
    bool editing;
    char queue[32];
    size_t queued, taken;
} editor;

static int has_input(void)
{
    return editor.taken < editor.queued;
}

/* A command that waits for a further key in spite of the callback interface is aborted. */
static int next_byte(FILE *stream)
{
    (void)stream;
    return has_input() ? (unsigned char)editor.queue[editor.taken++] : CTRL('G');
}

static void do_nothing(void)
{
}

static void prepare_nothing(int meta)
{
    (void)meta;
}

static char *no_file_names(const char *text, int state)
{
    (void)text, (void)state;
    return NULL;
}

static int complete_word(int count, int key)
{
    (void)count, (void)key;
    char *before = rl_copy_text(0, rl_point);
    size_t start;
    const char *word = console_prompt_complete(editor.console, before, &start);
    free(before);
    if (word) {
        rl_delete_text((int)start, rl_point);
        rl_point = (int)start;
        rl_insert_text(word);
    }
    return 0;
}

static void find_history(void)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    int length = PATH_MAX;
    if (state && *state == '/')
        length = snprintf(editor.history_path, PATH_MAX, "%s/llmtop/history", state);
    else if (home && *home)
        length = snprintf(editor.history_path, PATH_MAX, "%s/.local/state/llmtop/history", home);
    if (length >= PATH_MAX)
        editor.history_path[0] = '\0';
}

/* Lines are appended one by one, so consoles that run together lose none. On a read-only disk the history lasts for
 * the session, which is no reason to trouble the user. */
static void add_to_history(const char *line)
{
    const HIST_ENTRY *latest = history_get(history_base + history_length - 1);
    if (!line[strspn(line, " ")] || (latest && strcmp(latest->line, line) == 0))
        return;
    add_history(line);

    char *path = editor.history_path;
    if (!*path)
        return;
    if (append_history(1, path) != ENOENT) {
        history_truncate_file(path, HISTORY_LINES);
        return;
    }
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    write_history(path);
}

static void stop_editing(void)
{
    if (editor.editing)
        rl_callback_handler_remove();
    editor.editing = false;
    editor.queued = editor.taken = 0;
}

static void on_line(char *line)
{
    stop_editing();
    if (line)
        add_to_history(line);
    console_prompt_finish(editor.console, line);
    free(line);
}

/* In the callback interface of readline 8.2, Ctrl-X crashes during a search, Ctrl-O fills the next prompt unseen, and
 * Ctrl-Q, Ctrl-V and Ctrl-] leak when cancelled. rl_unbind_key would leave a prefix in place. */
static void drop_troublesome_keys(void)
{
    for (const char *key = "XOQV]"; *key; key++)
        rl_get_keymap()[CTRL(*key)] = (KEYMAP_ENTRY){.type = ISFUNC};
}

bool editor_open(struct console *console, struct error *error)
{
    editor.console = console;
    editor.dev_null = fopen("/dev/null", "r+e");
    if (!editor.dev_null)
        return error_set(error, "cannot open /dev/null, which the prompt needs: %s", strerror(errno));

    rl_readline_name = "llmtop";
    rl_instream = rl_outstream = editor.dev_null;
    rl_catch_signals = rl_catch_sigwinch = rl_change_environment = 0;
    rl_prep_term_function = prepare_nothing;
    rl_deprep_term_function = do_nothing;
    rl_redisplay_function = do_nothing;
    rl_getc_function = next_byte;
    rl_input_available_hook = has_input;
    rl_completion_entry_function = no_file_names;
    rl_initialize();

    /* After the user's inputrc. Esc cancels here, which leaves no way into vi's commands. */
    rl_variable_bind("editing-mode", "emacs");
    rl_variable_bind("convert-meta", "off");
    rl_variable_bind("input-meta", "on");
    rl_variable_bind("revert-all-at-newline", "on");
    rl_bind_key('\t', complete_word);
    drop_troublesome_keys();
    rl_bind_keyseq("\\e[3~", rl_delete);

    stifle_history(HISTORY_LINES);
    find_history();
    if (*editor.history_path)
        read_history(editor.history_path);
    return true;
}

void editor_close(void)
{
    stop_editing();
    rl_instream = rl_outstream = NULL;
    fclose(editor.dev_null);
}

/* A search reads a whole character at once, so none is handed over in part. */
static bool queue_ends_in_part(void)
{
    mbstate_t state = {0};
    return locale_is_utf8() && mbrlen(editor.queue, editor.queued, &state) == (size_t)-2;
}

void editor_feed(const char *bytes, size_t size)
{
    if (!editor.editing) {
        rl_callback_handler_install(":", on_line);
        using_history();
        rl_insert_text(console_prompt(editor.console));
        editor.editing = true;
    }
    if (size == 1 && *bytes == RUBOUT && rl_end == 0 && !RL_ISSTATE(RL_STATE_ISEARCH)) {
        editor_cancel();
        return;
    }
    if (size > sizeof editor.queue - editor.queued)
        return;
    memcpy(editor.queue + editor.queued, bytes, size);
    editor.queued += size;
    if (queue_ends_in_part())
        return;

    while (editor.editing && has_input())
        rl_callback_read_char();
    editor.queued = editor.taken = 0;
    if (editor.editing)
        console_prompt_edit(editor.console, rl_display_prompt, rl_line_buffer, (size_t)rl_point);
}

void editor_cancel(void)
{
    if (editor.editing) {
        /* Without these the next prompt would still be in Ctrl-R. */
        rl_callback_sigcleanup();
        rl_free_line_state();
        rl_clear_message();
    }
    stop_editing();
    console_prompt_finish(editor.console, NULL);
}
