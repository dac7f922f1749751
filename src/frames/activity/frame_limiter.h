/* A frame limiter sleeps for whatever is left of a frame's time. So its sleep grows and shrinks for reasons that lie
 * elsewhere, and it would hide a hitch's cause or be taken for it. One thread at a time. */
#ifndef FRAMES_ACTIVITY_FRAME_LIMITER_H
#define FRAMES_ACTIVITY_FRAME_LIMITER_H

#include "frames/activity/activity.h"

/* Takes the limiter's sleep out of both finished activities, unless it alone outlasted every usual frame. */
void frame_limiter_leave_out(const struct activity_log *log, struct activity *hitch, struct activity *usual,
                             int64_t longest_usual_frame);

#endif
