/* The two ways to install a seccomp filter. The tracker has to know a filter before it takes effect. */
#include "api/csv_thread.h"
#include "api/lifecycle.h"
#include "hook/invalidate.h"
#include "hook/real.h"
#include "tracker/memory/pages.h"
#include "tracker/os/seccomp.h"
#include "tracker/segment/segment.h"
#include "tracker/tracker.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From <linux/seccomp.h>. */
enum { PRCTL_STRICT = 1, PRCTL_FILTER = 2, SECCOMP_STRICT = 0, SECCOMP_FILTER = 1 };
enum { FOR_ALL_THREADS = 1 << 0, RETURNS_LISTENER = 1 << 3 };

REAL_DECLARE(prctl);

/* What was done ahead of a filter that the kernel may yet refuse. */
struct preparation {
    struct seccomp_filter *filter;
    char **old_environment, **new_environment;
    bool stopped_csv;
};

/* The environment is for system and popen, whose exec no hook sees. The old array stays, as other threads may be
 * reading it. */
static void do_without_files(struct preparation *done, bool for_all_threads)
{
    char **room = pages_new(seccomp_environment_size(environ) * sizeof *room, WIRE_PART_TABLES);
    done->old_environment = environ;
    if (room)
        environ = done->new_environment = seccomp_extend_environment(room, environ);
    done->stopped_csv = for_all_threads && (tracker_setup()->options.given & OPTION_CSV);
    if (done->stopped_csv)
        csv_thread_finish(true);
}

/* What the tracker would do later, it does now if the filter is going to forbid that. */
static struct preparation before_filter(const struct bpf_program *program, bool for_all_threads)
{
    const int saved = errno;
    tracker_wake_child();
    struct preparation done = {.filter = seccomp_add(program, for_all_threads)};
    const bool allows_growth = os_can_commit(), allows_files = seccomp_allows_files();
    if (done.filter && !(allows_growth && allows_files)) {
        seccomp_set_in_force(done.filter, false);
        if (!allows_growth && segment_is_mine())
            segment_commit_ahead();
        if (!allows_files && tracker_has_started())
            do_without_files(&done, for_all_threads);
        seccomp_set_in_force(done.filter, true);
    }
    errno = saved;
    return done;
}

static void after_filter(const struct preparation *done, bool installed)
{
    seccomp_set_in_force(done->filter, installed);
    if (!installed && done->new_environment && environ == done->new_environment)
        environ = done->old_environment;
    if (done->stopped_csv && installed)
        losses_count(WIRE_LOSS_CSV_ROWS);
    else if (done->stopped_csv)
        lifecycle_restart_csv();
}

/* Strict mode allows neither memory nor the clock. The kernel refuses it to a process that has a filter. */
static void before_strict_mode(void)
{
    if (os_call(SYS_prctl, PR_GET_SECCOMP) != 0)
        return;
    tracker_stop();
    seccomp_refuse_all();
}

static void take_words(long *words, size_t count, va_list rest)
{
    for (size_t i = 0; i < count; i++)
        words[i] = va_arg(rest, long);
}

static struct preparation before_prctl(long option, const long words[2])
{
    if (option == PR_SET_SECCOMP && (int)words[0] == PRCTL_STRICT)
        before_strict_mode();
    return option == PR_SET_SECCOMP && (int)words[0] == PRCTL_FILTER ? before_filter((const void *)words[1], false)
                                                                     : (struct preparation){0};
}

/* libc's own also takes four more words, whatever the option. */
HOOK int prctl(int option, ...)
{
    long words[4];
    va_list rest;
    va_start(rest, option);
    take_words(words, 4, rest);
    va_end(rest);

    if (option == PR_SET_NO_NEW_PRIVS) /* as before Landlock */
        tracker_wake_brief_child();
    const struct preparation done = before_prctl(option, words);
    const int result = REAL(prctl)(option, words[0], words[1], words[2], words[3]);
    after_filter(&done, result == 0);
    if (option == PR_SET_NAME)
        invalidate_thread_names();
    return result;
}

/* libc has no function for seccomp(2), so libseccomp comes this way. So do the tracker's own calls. */
HOOK long syscall(long number, ...)
{
    long words[6];
    va_list rest;
    va_start(rest, number);
    take_words(words, 6, rest);
    va_end(rest);

    /* An argument of 32 bits leaves the rest of its word undefined. */
    const int operation = (int)words[0], flags = (int)words[1];
    struct preparation done = {0};
    if (UNLIKELY(number == SYS_prctl))
        done = before_prctl(operation, words + 1);
    else if (UNLIKELY(number == SYS_seccomp) && operation == SECCOMP_FILTER)
        done = before_filter((const void *)words[2], flags & FOR_ALL_THREADS);
    else if (UNLIKELY(number == SYS_seccomp) && operation == SECCOMP_STRICT && flags == 0)
        before_strict_mode();

    real_ready();
    const long result = real.syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (UNLIKELY(done.filter))
        after_filter(&done, result == 0 || (result > 0 && (flags & RETURNS_LISTENER)));
    return result;
}
