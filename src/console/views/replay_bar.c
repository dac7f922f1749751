/* The row that says where in a file the shown moment lies. */
#include "base/clock.h"
#include "console/screen/text_width.h"
#include "console/views/views.h"
#include "source/source_demands.h"

#include <inttypes.h>

enum { NARROWEST_TRACK = 10 };

/* As 'seek' takes it: 5:03, 1:05:03, and with thousandths in a file of under a minute. */
static struct value_text clock_face(int64_t time, int64_t length)
{
    struct value_text face;
    const int seconds = (int)(time / SECOND % 60), minutes = (int)(time / SECOND / 60 % 60);
    if (length >= 3600 * SECOND)
        snprintf(face.text, sizeof face.text, "%" PRId64 ":%02d:%02d", time / SECOND / 3600, minutes, seconds);
    else if (length >= 60 * SECOND)
        snprintf(face.text, sizeof face.text, "%d:%02d", minutes, seconds);
    else
        snprintf(face.text, sizeof face.text, "0:%02d.%03d", seconds, (int)(time % SECOND / MILLISECOND));
    return face;
}

static struct pen pen_on_track(struct pen track, int64_t time, int64_t length)
{
    const int last = pen_room(&track) - 1;
    track.x += length > 0 ? clamp((int)((double)time / (double)length * last + 0.5), 0, last) : last;
    return track;
}

static void draw_track(const struct console *console, struct pen track, int64_t start, int64_t length)
{
    const struct glyphs *glyphs = console->glyphs;
    struct pen pen = track, handle = pen_on_track(track, console->session.player.time - start, length);
    pen_repeat(&pen, STYLE_TREND, glyphs->rule, handle.x - track.x);
    pen_repeat(&pen, STYLE_FAINT, glyphs->faint_rule, pen_room(&pen));
    size_t count;
    const struct mark *marks = session_marks(&console->session, &count);
    for (size_t i = 0; i < count; i++) {
        if (marks[i].time < start || marks[i].time - start > length)
            continue;
        pen = pen_on_track(track, marks[i].time - start, length);
        pen_text(&pen, STYLE_KEY, glyphs->mark);
    }
    pen_text(&handle, STYLE_STRONG, glyphs->bar[BAR_HEAP]);
}

bool view_has_replay(const struct console *console)
{
    const struct session *session = &console->session;
    return session->replays && (session_is_recording(session) || !session_runs_to_latest(session)) &&
           !source_is_event_log(session->source);
}

/* Each field keeps its width, so that the track holds still. */
void view_replay(const struct console *console, struct pen pen)
{
    const struct session *session = &console->session;
    const struct player *player = &session->player;
    const struct seek_index *seek_index = &session->replay.seek_index;
    const int64_t start = seek_index->times[0], length = seek_index->times[seek_index->count - 1] - start;
    const struct value_text whole = clock_face(length, length), count = format_count((int64_t)seek_index->count);
    const struct text rest =
        text_format(" %s  %*s/%s  %gx", whole.text, text_width(count.text),
                    format_count((int64_t)session_position(session) + 1).text, count.text, player->speed);

    const char *state = session_shows_peak(session) ? "at peak" : session->in_past ? "paused" : "at end";
    pen_whole(&pen, player->playing ? STYLE_GOOD : STYLE_WARNING, "%-7s", player->playing ? "playing" : state);
    pen_whole(&pen, STYLE_STRONG, " %*s ", text_width(whole.text), clock_face(player->time - start, length).text);
    if (pen_room(&pen) >= text_width(rest.text) + NARROWEST_TRACK)
        pen_right(&pen, STYLE_PLAIN, rest.text);
    if (pen_room(&pen) >= NARROWEST_TRACK)
        draw_track(console, pen, start, length);
}
