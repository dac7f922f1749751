#include "cli/message.h"

#include "base/text.h"
#include "cli/progress.h"

#include <stdarg.h>
#include <stdio.h>

void message(const char *format, ...)
{
    char raw[1024], safe[TEXT_ESCAPED_SIZE(sizeof raw)];
    va_list values;
    va_start(values, format);
    vsnprintf(raw, sizeof raw, format, values);
    va_end(values);

    /* Names are safe text already, and paths are not. Unescaping first keeps names from being escaped twice. */
    const size_t length = text_unescape(raw);
    text_escape(safe, sizeof safe, raw, length);
    progress_end();
    fprintf(stderr, "llmtop: %s\n", safe);
}
