/* A window on a list, and a cursor that stays inside it. One thread at a time. */
#ifndef CONSOLE_SCREEN_SCROLL_H
#define CONSOLE_SCREEN_SCROLL_H

struct scroll {
    int count;  /* of the list's lines */
    int height; /* of the window, when it was last drawn */
    int top, cursor;
};

/* Where the bounds cross, `low` wins. */
static inline int clamp(int value, int low, int high)
{
    const int capped = value < high ? value : high;
    return capped > low ? capped : low;
}

/* Brings the cursor into the list, and the window to the cursor. */
static inline void scroll_settle(struct scroll *scroll)
{
    const int height = scroll->height > 0 ? scroll->height : 1;
    scroll->cursor = clamp(scroll->cursor, 0, scroll->count - 1);
    scroll->top = clamp(scroll->top, scroll->cursor - height + 1, scroll->cursor);
    scroll->top = clamp(scroll->top, 0, scroll->count - height);
}

#endif
