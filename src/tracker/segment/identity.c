#include "tracker/segment/identity.h"

#include "base/clock.h"
#include "tracker/heap/allocator.h"
#include "tracker/os/android.h"
#include "tracker/os/os.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>

const char *identity_stat_field(char *buffer, uint32_t size, int number)
{
    os_read_text("/proc/self/./stat", buffer, size); /* under the plain name, qemu-user makes the figures up */
    const char *at = strrchr(buffer, ')');           /* the name, field 2, may hold anything */
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : NULL;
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
    if (getauxval(AT_BASE) == 0 && program_invocation_short_name && *program_invocation_short_name)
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
    enum { START_TIME_FIELD = 22 };
    static char text[1024];

    identity->pid = os_pid();
    identity->parent_pid = (int32_t)os_call(SYS_getppid);
    const char *start = identity_stat_field(text, sizeof text, START_TIME_FIELD);
    identity->start_ticks = start ? strtoull(start, NULL, 10) : 0;
    struct stat namespace;
    identity->pid_namespace = stat("/proc/self/ns/pid", &namespace) == 0 ? namespace.st_ino : 0;
    os_read_text("/proc/sys/kernel/random/boot_id", text, sizeof text);
    text[strcspn(text, "\n")] = '\0';
    set_text(identity->boot_id, sizeof identity->boot_id, text);

    identity->began = clock_now();
    identity->began_wall = clock_wall();
    identity->page_size = (uint32_t)os_page_size();
    set_text(identity->allocator, sizeof identity->allocator, allocator_name());
    if (!identity->program[0])
        set_text(identity->program, sizeof identity->program, program_name(text, sizeof text));
}
