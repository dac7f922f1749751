/* Keys as the console knows them: an ASCII character, or an enum key. Any thread. */
#ifndef CONSOLE_SCREEN_KEYS_H
#define CONSOLE_SCREEN_KEYS_H

enum key {
    PRESS_NONE = 0,
    PRESS_CTRL_C = 3,
    PRESS_ENTER = '\r',
    PRESS_ESCAPE = 0x1b,
    PRESS_UP = 0x100,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_F1,
    PRESS_WHEEL_UP,
    PRESS_WHEEL_DOWN,
    PRESS_LIMIT,
};

struct key_label {
    char text[12];
};

/* As help and the manual write it: "j", "Space", "PgUp". */
struct key_label key_label(int key);

#endif
