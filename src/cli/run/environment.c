#include "cli/run/environment.h"

#include "base/mem.h"
#include "cli/run/library.h"
#include "wire/folder.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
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

__attribute__((format(printf, 3, 4))) static bool set(struct error *error, const char *name, const char *format, ...)
{
    char *value = NULL;
    va_list values;
    va_start(values, format);
    const bool formatted = vasprintf(&value, format, values) >= 0;
    va_end(values);
    const bool done = formatted && setenv(name, value, 1) == 0;
    if (formatted)
        free(value);
    return done || error_set(error, "there is no memory to set $%s", name);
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
static void drop_trackers(char *list)
{
    char *at = list;
    while (*at) {
        const size_t length = strcspn(at, PRELOAD_SEPARATORS);
        char *next = at + length + strspn(at + length, PRELOAD_SEPARATORS);
        if (file_begins_with(at, length, LIBRARY_STEM))
            memmove(at, next, strlen(next) + 1);
        else
            at = next;
    }
    while (at > list && strchr(PRELOAD_SEPARATORS, at[-1]))
        *--at = '\0';
}

static bool add_to_preload(const char *entry, struct error *error)
{
    char *list = strdup(value_of("LD_PRELOAD"));
    if (!list)
        return error_set(error, "there is no memory to set $LD_PRELOAD");
    drop_trackers(list);
    const size_t split = after_sanitizers(list);
    const char *rest = list + split + strspn(list + split, PRELOAD_SEPARATORS);
    const bool done =
        set(error, "LD_PRELOAD", "%.*s%s%s%s%s", (int)split, list, split ? ":" : "", entry, *rest ? ":" : "", rest);
    free(list);
    return done;
}

static bool preload(const char *library, struct error *error)
{
    if (!strpbrk(library, PRELOAD_SEPARATORS))
        return add_to_preload(library, error);

    /* LD_LIBRARY_PATH can hold a space, so the loader can find such a library by its name alone. */
    const char *slash = strrchr(library, '/'), *search = value_of("LD_LIBRARY_PATH");
    if (strpbrk(library, ":;") || strchr(slash, ' '))
        return error_set(error,
                         "the loader cannot preload '%s', as it takes a space or colon for a separator; "
                         "copy the library to a plainer path and set $LLM_LIBRARY to that",
                         library);
    return set(error, "LD_LIBRARY_PATH", "%s%s%.*s", search, *search ? ":" : "", (int)(slash - library), library) &&
           add_to_preload(slash + 1, error);
}

/* In front, since the first to set a switch wins. */
static bool add_switch(const char *name, const char *value, struct error *error)
{
    const char *options = value_of("LLM_OPTIONS"), *quote = strpbrk(value, " \t#") ? "\"" : "";
    return set(error, "LLM_OPTIONS", "%s=%s%s%s%s%s", name, quote, value, quote, *options ? " " : "", options);
}

static bool switch_sets_on(const struct arguments *arguments, struct error *error)
{
    const bool ruled =
        arguments->read_options && rules_match(&arguments->read_options->rules, RULE_THREAD, NULL) != NO_RULE;
    char names[256];
    arguments_name_sets(names, sizeof names, arguments->sets | (ruled ? 1U << GROUP_THREADS : 0), ",");
    return !*names || add_switch("-LLMTAGSETS", names, error);
}

static bool switch_stacks_on(const struct arguments *arguments, struct error *error)
{
    return !arguments->stacks ||
           add_switch("-LLMSTACKS", read_options_tag_in_host(arguments->read_options, arguments->stacks), error);
}

static bool switch_frames_on(const struct arguments *arguments, struct error *error)
{
    return arguments->interval != 0 || add_switch("-LLMSAMPLEFRAMES", "1", error);
}

/* AddressSanitizer refuses to start behind a preloaded library. The last to set an option wins, so the user's do. */
static bool admit_sanitizer(struct error *error)
{
    static const char option[] = "verify_asan_link_order=0";
    const char *options = value_of("ASAN_OPTIONS");
    return strstr(options, option) || set(error, "ASAN_OPTIONS", "%s%s%s", option, *options ? ":" : "", options);
}

/* A relative folder would move with the program's working directory. */
static bool pin_folder(const char *folder, struct error *error)
{
    const char *named = value_of("LLM_DIR");
    return !*named || *named == '/' || set(error, "LLM_DIR", "%s", folder);
}

static bool name_run(const struct run_lock *lock, struct error *error)
{
    if (lock->guests_fd < 0)
        return set(error, WIRE_RUN_VARIABLE, "%" PRIx64, lock->id);
    return set(error, WIRE_RUN_VARIABLE, "%" PRIx64 ":%u:%s", lock->id, (unsigned)geteuid(), lock->guests.folder);
}

bool environment_prepare(const struct run_lock *lock, const struct arguments *arguments, struct error *error)
{
    char library[PATH_MAX];
    if (!library_find(library, error))
        return false;
    if (lock->guests_fd >= 0)
        library_share(library, &lock->guests);
    return preload(library, error) && pin_folder(lock->folder, error) && name_run(lock, error) &&
           switch_sets_on(arguments, error) && switch_stacks_on(arguments, error) &&
           switch_frames_on(arguments, error) && admit_sanitizer(error);
}
