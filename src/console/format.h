/* Figures as text, the same in every locale. UNAVAILABLE is "n/a", and only zero prints as zero. Safe on any thread. */
#ifndef CONSOLE_FORMAT_H
#define CONSOLE_FORMAT_H

#include <stdint.h>

struct figure_text {
    char text[40];
};

struct figure_text format_mib(int64_t bytes);          /* 142.30, <0.01 */
struct figure_text format_mib_brief(int64_t bytes);    /* 142.3, <0.1 */
struct figure_text format_mib_change(int64_t bytes);   /* +5.49, -<0.01 */
struct figure_text format_count(int64_t count);        /* 310,442 */
struct figure_text format_count_change(int64_t count); /* +12 */
struct figure_text format_percent(double fraction);    /* 34.5%, <0.1% */
struct figure_text format_duration(int64_t time);      /* 0.4s, 12s, 5m03s, 10m, 3h12m, 2d04h */
struct figure_text format_interval(int64_t time);      /* in seconds, as it may be typed: 5, 0.25 */

#endif
