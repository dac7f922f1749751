/* Telling the program's user why the tracker cannot do what was asked. Never from a hook. */
#ifndef API_COMPLAINT_H
#define API_COMPLAINT_H

#include "base/error.h"

/* On standard error, and in Android's log. */
void complain(const struct error *error);

/* In Android's log alone, for when the program has been running and descriptor 2 may be any file by now. */
void complain_to_log(const struct error *error);

#endif
