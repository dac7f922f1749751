#include "term/keyboard.h"

#include "base/mem.h"
#include "term/display.h"
#include "term/editor.h"

#include <curses.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

enum { CTRL_L = 12, CTRL_Z = 26 };

static const struct special {
    int code; /* from ncurses */
    enum key key;
    const char *bytes; /* for readline */
} specials[] = {
    {KEY_UP, PRESS_UP, "\033[A"},     {KEY_DOWN, PRESS_DOWN, "\033[B"}, {KEY_RIGHT, PRESS_RIGHT, "\033[C"},
    {KEY_LEFT, PRESS_LEFT, "\033[D"}, {KEY_HOME, PRESS_HOME, "\033[H"}, {KEY_END, PRESS_END, "\033[F"},
    {KEY_PPAGE, PRESS_PAGE_UP, ""},   {KEY_NPAGE, PRESS_PAGE_DOWN, ""}, {KEY_DC, PRESS_NONE, "\033[3~"},
    {KEY_ENTER, PRESS_ENTER, "\r"},   {'\n', PRESS_ENTER, "\r"},        {KEY_BACKSPACE, PRESS_NONE, "\177"},
    {KEY_F(1), PRESS_F1, ""},
};

static void send_key(struct console *console, int key, const char *bytes)
{
    if (console_prompt(console) && *bytes)
        editor_feed(bytes, strlen(bytes));
    else if (!console_prompt(console) && key != PRESS_NONE)
        console_press(console, key);
}

static void cancel_or_press(struct console *console, enum key key)
{
    if (console_prompt(console))
        editor_cancel();
    else
        console_press(console, (int)key);
}

void keyboard_interrupt(struct console *console)
{
    cancel_or_press(console, PRESS_CTRL_C);
}

/* The rest of a sequence that terminfo does not know. Its last byte must not act as a key of its own. */
static void read_unknown_sequence(struct console *console)
{
    char bytes[16] = "\033[";
    size_t used = strlen(bytes);
    int code;
    do {
        code = getch();
        if (code > 0 && used + 1 < sizeof bytes)
            bytes[used++] = (char)code;
    } while (code >= ' ' && code < '@');
    for (size_t i = 0; i < COUNT_OF(specials); i++)
        if (strcmp(specials[i].bytes, bytes) == 0)
            send_key(console, (int)specials[i].key, bytes);
}

/* Esc is also the first byte of Alt with a key. The prompt takes the Alt keys that work on words. */
static void read_escape(struct console *console)
{
    const int next = getch();
    if (next == '[') {
        read_unknown_sequence(console);
    } else if (console_prompt(console) && (next == 'b' || next == 'f' || next == 'd' || next == KEY_BACKSPACE)) {
        send_key(console, PRESS_NONE,
                 (const char[]){PRESS_ESCAPE, (char)(next == KEY_BACKSPACE ? '\177' : next), '\0'});
    } else {
        if (next != ERR)
            ungetch(next);
        cancel_or_press(console, PRESS_ESCAPE);
    }
}

static void read_mouse(struct console *console)
{
    MEVENT event;
    if (getmouse(&event) == OK && event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
        send_key(console, (event.bstate & BUTTON4_PRESSED) ? PRESS_WHEEL_UP : PRESS_WHEEL_DOWN, "");
}

static void read_plain(struct console *console, int code)
{
    for (size_t i = 0; i < COUNT_OF(specials); i++) {
        if (specials[i].code == code) {
            send_key(console, (int)specials[i].key, specials[i].bytes);
            return;
        }
    }
    if (code <= UCHAR_MAX)
        send_key(console, code, (const char[]){(char)code, '\0'});
}

bool keyboard_read(struct console *console)
{
    const int code = getch();
    switch (code) {
    case ERR:
        return false;
    case PRESS_CTRL_C:
        keyboard_interrupt(console);
        break;
    case CTRL_Z:
        /* The whole job, as the terminal would. The handler of ncurses gives the screen up and takes it back. */
        kill(0, SIGTSTP);
        break;
    case CTRL_L:
        display_forget();
        break;
    case PRESS_ESCAPE:
        read_escape(console);
        break;
    case KEY_MOUSE:
        read_mouse(console);
        break;
    default:
        read_plain(console, code);
    }
    return true;
}
