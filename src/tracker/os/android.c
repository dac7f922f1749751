#include "tracker/os/android.h"

#include "base/clock.h"
#include "base/mem.h"
#include "tracker/os/environment.h"
#include "tracker/os/lock.h"
#include "tracker/os/os.h"
#include "tracker/segment/identity.h"

#include <string.h>

#define LONGEST_WAIT (100 * MILLISECOND)

/* bionic has had it since API level 29. Asking at run time lets the tests stand in for bionic. */
extern int bionics_api_level(void) __asm__("android_get_device_api_level") __attribute__((weak, visibility("default")));

static struct {
    struct lock lock;
    bool main_has_ended;
    int32_t recent[16]; /* the threads that ended last, which the kernel may still count */
    size_t count;
} ending;

bool android_is_host(void)
{
    return bionics_api_level != NULL;
}

const char *android_app_name(const char *arguments, size_t size)
{
    const char *name = NULL;
    if (strstr(arguments, "app_process"))
        for (const char *word = arguments; !name && word < arguments + size; word += strlen(word) + 1)
            name = environment_entry_value(word, "--nice-name");
    return name && *name ? name : NULL;
}

/* The kernel counts the main thread until the process ends. */
bool android_thread_ends_process(void)
{
    if (!android_is_host())
        return false;
    const int32_t thread = os_thread_id();
    const bool is_main = thread == os_pid();
    lock_take(&ending.lock);
    ending.main_has_ended |= is_main;
    /* Otherwise two threads that end together would each count the other. */
    for (size_t i = 0; ending.main_has_ended && i < COUNT_OF(ending.recent); i++)
        os_await_end_of_thread(ending.recent[i], LONGEST_WAIT);
    const bool is_last = ending.main_has_ended && identity_count_threads() == (is_main ? 1 : 2);
    ending.recent[ending.count++ % COUNT_OF(ending.recent)] = is_main ? 0 : thread;
    lock_drop(&ending.lock);
    return is_last;
}

void android_after_fork(void)
{
    lock_after_fork(&ending.lock);
    ending.main_has_ended = false;
}
