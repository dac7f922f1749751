#include "cli/run/launch/environment.h"

#include "base/xalloc.h"
#include "cli/message.h"
#include "cli/run/launch/library.h"
#include "wire/folder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The loader splits LD_PRELOAD at these, and has no way to escape them. */
#define PRELOAD_SEPARATORS " :"

/* These refuse to start unless they are loaded first. */
static const char *const sanitizers[] = {"libasan.", "libhwasan.", "liblsan.", "libtsan.", "libclang_rt."};

static const char *value_of(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

/* Frees `value`. */
static void set(const char *name, char *value)
{
    if (setenv(name, value, 1) != 0)
        xalloc_fail();
    free(value);
}

static bool file_begins_with(const char *entry, size_t length, const char *stem)
{
    const char *slash = memrchr(entry, '/', length);
    return strncmp(slash ? slash + 1 : entry, stem, strlen(stem)) == 0;
}

/* Where the last sanitizer runtime in the list ends, or 0. */
static size_t after_sanitizers(const char *list)
{
    size_t end = 0;
    for (size_t at = 0; list[at]; at += strspn(list + at, PRELOAD_SEPARATORS)) {
        const size_t length = strcspn(list + at, PRELOAD_SEPARATORS);
        for (size_t i = 0; i < COUNT_OF(sanitizers); i++)
            if (file_begins_with(list + at, length, sanitizers[i]))
                end = at + length;
        at += length;
    }
    return end;
}

/* Under another run the list names a tracker already, perhaps another copy, and two would count every block twice. */
static void drop_trackers(void)
{
    char *const list = xcopy_text(value_of("LD_PRELOAD")), *at = list;
    while (*at) {
        const size_t length = strcspn(at, PRELOAD_SEPARATORS);
        char *next = at + length + strspn(at + length, PRELOAD_SEPARATORS);
        if (file_begins_with(at, length, LIBRARY_STEM) || file_begins_with(at, length, GRAPHICS_LIBRARY_NAME))
            memmove(at, next, strlen(next) + 1);
        else
            at = next;
    }
    while (at > list && strchr(PRELOAD_SEPARATORS, at[-1]))
        *--at = '\0';
    set("LD_PRELOAD", list);
}

static void add_to_preload(const char *entry)
{
    const char *list = value_of("LD_PRELOAD");
    const size_t split = after_sanitizers(list);
    const char *rest = list + split + strspn(list + split, PRELOAD_SEPARATORS);
    set("LD_PRELOAD", xformat("%.*s%s%s%s%s", (int)split, list, split ? ":" : "", entry, *rest ? ":" : "", rest));
}

static bool preload(const char *library, struct error *error)
{
    if (!strpbrk(library, PRELOAD_SEPARATORS)) {
        add_to_preload(library);
        return true;
    }

    /* LD_LIBRARY_PATH can hold a space, so the loader can find such a library by its name alone. */
    const char *slash = strrchr(library, '/'), *search = value_of("LD_LIBRARY_PATH");
    if (strpbrk(library, ":;") || strchr(slash, ' '))
        return error_set(error,
                         "the loader cannot preload '%s', as it takes a space or colon for a separator; "
                         "copy the library to a plainer path and set $LLM_LIBRARY to that",
                         library);
    set("LD_LIBRARY_PATH", xformat("%s%s%.*s", search, *search ? ":" : "", (int)(slash - library), library));
    add_to_preload(slash + 1);
    return true;
}

/* Vulkan's loader takes the layer from $XDG_DATA_DIRS, whatever the user's own variables for layers say. */
static void add_graphics(const char *tracker)
{
    char library[PATH_MAX];
    struct error error;
    if (!library_find_graphics(tracker, library, &error) || !preload(library, &error)) {
        message("the program runs without --graphics: %s", error.text);
        return;
    }
    const char *folders = value_of("XDG_DATA_DIRS");
    *strrchr(library, '/') = '\0';
    set("XDG_DATA_DIRS", xformat("%s:%s", *folders ? folders : "/usr/local/share:/usr/share", library));
}

bool environment_has_graphics(void)
{
    return strstr(value_of("LD_PRELOAD"), GRAPHICS_LIBRARY_NAME) != NULL;
}

/* In front, since the first to set a switch wins. */
static void add_switch(const char *name, const char *value)
{
    const char *options = value_of("LLM_OPTIONS"), *quote = strpbrk(value, " \t#") ? "\"" : "";
    set("LLM_OPTIONS", xformat("%s=%s%s%s%s%s", name, quote, value, quote, *options ? " " : "", options));
}

static void add_switches(const struct arguments *arguments)
{
    const bool has_thread_rules =
        arguments->read_options && rules_match(&arguments->read_options->rules, RULE_THREAD, NULL) != NO_RULE;
    char sets[256];
    arguments_name_sets(sets, sizeof sets, arguments->sets | (has_thread_rules ? 1U << GROUP_THREADS : 0), ",");
    if (*sets)
        add_switch("-LLMTAGSETS", sets);
    if (arguments->stacks)
        add_switch("-LLMSTACKS", read_options_tag_in_host(arguments->read_options, arguments->stacks));
    else if (arguments->scan)
        add_switch("-LLMSTACKS", "*"); /* a leak behind a wrapper has no function without its stack */
    if (arguments->interval == 0)
        add_switch("-LLMSAMPLEFRAMES", "1");
}

/* AddressSanitizer refuses to start behind a preloaded library. The last to set an option wins, so the user's do. */
static void admit_sanitizer(void)
{
    static const char option[] = "verify_asan_link_order=0";
    const char *options = value_of("ASAN_OPTIONS");
    if (!strstr(options, option))
        set("ASAN_OPTIONS", xformat("%s%s%s", option, *options ? ":" : "", options));
}

/* A relative folder would move with the program's working directory. */
static void pin_folder(const char *folder)
{
    const char *named = value_of("LLM_DIR");
    if (*named && *named != '/')
        set("LLM_DIR", xcopy_text(folder));
}

static void name_run(const struct run_lock *lock)
{
    if (lock->guests_fd < 0)
        set(WIRE_RUN_VARIABLE, xformat("%" PRIx64, lock->id));
    else
        set(WIRE_RUN_VARIABLE, xformat("%" PRIx64 ":%u:%s", lock->id, (unsigned)geteuid(), lock->guests.folder));
}

/* An outer run's wish is not this run's, which would never answer. */
static void ask_for_scans(bool wanted)
{
    if (wanted)
        set(WIRE_SCAN_VARIABLE, xcopy_text("1"));
    else
        unsetenv(WIRE_SCAN_VARIABLE);
}

bool environment_prepare(const struct run_lock *lock, const struct arguments *arguments, struct error *error)
{
    char library[PATH_MAX];
    if (!library_find(library, error))
        return false;
    drop_trackers();
    if (arguments->graphics)
        add_graphics(library);
    if (lock->guests_fd >= 0)
        library_share(library, &lock->guests);
    if (!preload(library, error))
        return false;
    pin_folder(lock->folder);
    name_run(lock);
    add_switches(arguments);
    ask_for_scans(arguments->scan);
    admit_sanitizer();
    return true;
}
