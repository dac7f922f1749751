#include "api/complaint.h"

#include "base/text.h"
#include "tracker/os/android.h"

#include <stdio.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

struct line {
    char text[sizeof(struct error) + 16];
};

static struct line line_of(const struct error *error)
{
    char safe[sizeof error->text];
    struct line line;
    text_escape(safe, sizeof safe, error->text, strlen(error->text));
    snprintf(line.text, sizeof line.text, "libllm: %s\n", safe);
    return line;
}

/* An app's standard error leads nowhere. bionic's syslog writes to logcat. */
void complain_to_log(const struct error *error)
{
    if (android_is_host())
        syslog(LOG_ERR, "%s", line_of(error).text);
}

/* Not through stderr, whose buffer and orientation are the program's. */
void complain(const struct error *error)
{
    const struct line line = line_of(error);
    complain_to_log(error);
    if (write(STDERR_FILENO, line.text, strlen(line.text)) < 0)
        return;
}
