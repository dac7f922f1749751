/* One line of an asset event log. Any thread. */
#ifndef ASSETS_LOGS_LOG_LINE_H
#define ASSETS_LOGS_LOG_LINE_H

#include "assets/demand.h"
#include "base/text.h"
#include "wire/layout.h"

enum log_text { LOG_ASSET, LOG_REVISION, LOG_TARGET, LOG_WORLD, LOG_ENTITY, LOG_REASON, LOG_TEXT_COUNT };

/* `context` has no events, and its key is the same for every line of that demand. The texts point into the struct. */
struct log_line {
    struct demand context;
    struct demand_event event; /* not judged yet, so it is no fault */
    char texts[LOG_TEXT_COUNT][TEXT_ESCAPED_SIZE(WIRE_MAX_NAME)];
};

bool log_line_parse(struct log_line *line, const char *text, size_t length, struct error *error);

#endif
