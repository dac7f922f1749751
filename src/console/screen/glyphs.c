#include "console/screen/glyphs.h"

#include "console/screen/text_width.h"

static const struct glyphs utf8 = {
    .open = "▾",
    .closed = "▸",
    .descending = "▼",
    .ascending = "▲",
    .rule = "─",
    .faint_rule = "┄",
    .ellipsis = "…",
    .mark = "◆",
    .news = "●",
    .axis = "│",
    .axis_tick = "┤",
    .axis_corner = "└",
    .pointer = "▲",
    .threshold = "╌",
    .heights = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
    .levels = {"▁", "▂", "▃", "▄", "▅", "▆"},
    .eighths = {"▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"},
    .bar = {"█", "▒", "▓", "▆", "▄", "▂", "▀", "░"},
};

static const struct glyphs ascii = {
    .open = "-",
    .closed = "+",
    .descending = "v",
    .ascending = "^",
    .rule = "=",
    .faint_rule = ".",
    .ellipsis = "..",
    .mark = "|",
    .news = "*",
    .axis = "|",
    .axis_tick = "+",
    .axis_corner = "+",
    .pointer = "^",
    .threshold = "-",
    .heights = {"_", "_", ".", ".", ":", ":", "#", "#"},
    .levels = {"_", ".", "-", "=", "*", "#"},
    .eighths = {".", ".", ".", ":", ":", ":", "#", "#"},
    .bar = {"#", "=", "m", "p", "f", "s", "a", "."},
};

const struct glyphs *glyphs_for_locale(void)
{
    return locale_is_utf8() ? &utf8 : &ascii;
}
