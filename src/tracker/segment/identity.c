#include "tracker/segment/identity.h"

#include "base/clock.h"
#include "tracker/heap/allocator.h"
#include "tracker/os/android.h"
#include "tracker/os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

/* Fields of /proc/self/stat, counted from 1 as in proc(5), and room for all up to the last of them. */
enum { STATE_FIELD = 3, THREADS_FIELD = 20, START_TIME_FIELD = 22, STAT_SIZE = 512 };

/* "" if it cannot be read. */
static const char *read_stat_field(char text[STAT_SIZE], int number)
{
    os_read_text("/proc/self/./stat", text, STAT_SIZE); /* under the plain name, qemu-user makes the figures up */
    const char *at = strrchr(text, ')');                /* the name, field 2, may hold anything */
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

uint32_t identity_count_threads(void)
{
    char text[STAT_SIZE];
    const char *count = read_stat_field(text, THREADS_FIELD);
    return *count ? (uint32_t)strtoul(count, NULL, 10) : UINT32_MAX;
}

bool identity_main_thread_has_ended(void)
{
    char text[STAT_SIZE];
    return *read_stat_field(text, STATE_FIELD) == 'Z';
}

/* The link reads "pid:[INODE]". Following it would make the kernel set up a file. */
static uint64_t read_pid_namespace(void)
{
    char link[32] = "";
    os_call(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/ns/pid", (long)link, sizeof link - 1);
    const char *bracket = strchr(link, '[');
    return bracket ? strtoull(bracket + 1, NULL, 10) : 0;
}

static void set_text(char *field, size_t size, const char *text)
{
    const size_t length = strnlen(text, size - 1);
    memset(mempcpy(field, text, length), 0, size - length);
}

static const char *program_name(char *buffer, uint32_t size)
{
#ifndef __BIONIC__
    /* A loader that was run as a command has taken its own arguments off libc's argv, but not off the kernel's. */
    if (!android_is_host() && program_invocation_short_name && *program_invocation_short_name)
        return program_invocation_short_name;
#endif
    const char *app = android_app_name(buffer, os_read_text("/proc/self/cmdline", buffer, size));
    if (app)
        return app;
    const char *slash = strrchr(buffer, '/');
    return slash ? slash + 1 : *buffer ? buffer : "unknown";
}

void identity_describe(struct wire_identity *identity)
{
    SPARSE static char text[1024];

    identity->pid = os_pid();
    identity->parent_pid = (int32_t)os_call(SYS_getppid);
    identity->start_ticks = strtoull(read_stat_field(text, START_TIME_FIELD), NULL, 10);
    identity->pid_namespace = read_pid_namespace();
    if (!identity->boot_id[0]) {
        os_read_text("/proc/sys/kernel/random/boot_id", text, sizeof text);
        text[strcspn(text, "\n")] = '\0';
        set_text(identity->boot_id, sizeof identity->boot_id, text);
    }

    identity->began = clock_now();
    identity->began_wall = clock_wall();
    identity->page_size = (uint32_t)os_page_size();
    set_text(identity->allocator, sizeof identity->allocator, allocator_name());
    if (!identity->program[0])
        set_text(identity->program, sizeof identity->program, program_name(text, sizeof text));
}
