#include "console/screen/keys.h"

#include "base/mem.h"

struct key_label key_label(int key)
{
    static const struct {
        int key;
        struct key_label name;
    } names[] = {
        {' ', {"Space"}},
        {PRESS_CTRL_C, {"Ctrl-C"}},
        {PRESS_ENTER, {"Enter"}},
        {PRESS_ESCAPE, {"Esc"}},
        {PRESS_UP, {"Up"}},
        {PRESS_DOWN, {"Down"}},
        {PRESS_LEFT, {"Left"}},
        {PRESS_RIGHT, {"Right"}},
        {PRESS_PAGE_UP, {"PgUp"}},
        {PRESS_PAGE_DOWN, {"PgDn"}},
        {PRESS_HOME, {"Home"}},
        {PRESS_END, {"End"}},
        {PRESS_F1, {"F1"}},
        {PRESS_WHEEL_UP, {"WheelUp"}},
        {PRESS_WHEEL_DOWN, {"WheelDown"}},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].key == key)
            return names[i].name;
    return (struct key_label){{(char)key}};
}
