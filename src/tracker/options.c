#include "tracker/options.h"

#include "base/ascii.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/quantity.h"
#include "tracker/os/environment.h"
#include "tracker/os/os.h"
#include "wire/layout.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define OPTIONS_FILE "/llm-options.txt"

static bool same_word(const char *text, size_t length, const char *known)
{
    return strlen(known) == length && ascii_same_letters(text, known, length);
}

static bool claim(struct options *options, enum option option)
{
    const bool first = !(options->given & option);
    options->given |= option;
    return first;
}

/* Each of these returns a complaint, or NULL. `value` is NULL for a word with no equals sign. */

static const char *switch_on(struct options *options, const char *value)
{
    if (!value && claim(options, OPTION_ON))
        options->on = true;
    return value ? "it takes no value" : NULL;
}

static const char *switch_off(struct options *options, const char *value)
{
    if (!value)
        claim(options, OPTION_ON);
    return value ? "it takes no value" : NULL;
}

static const char *set_csv(struct options *options, const char *folder)
{
    if (claim(options, OPTION_CSV) && folder)
        memcpy(options->csv_folder, folder, strlen(folder) + 1);
    return switch_on(options, NULL);
}

static const char *set_tag_sets(struct options *options, const char *list)
{
    static const char *const names[] = {WIRE_SET_NAMES};
    if (!list)
        return "it needs a list, as in -LLMTAGSETS=Assets";
    uint32_t sets = 0;
    bool all_known = true;
    for (const char *at = list; *at; at += *at == ',') {
        const size_t length = strcspn(at, ",");
        uint32_t set = 0;
        while (set < COUNT_OF(names) && !same_word(at, length, names[set]))
            set++;
        if (set < WIRE_SWITCHED_SET_COUNT)
            sets |= 1U << set;
        all_known &= set < COUNT_OF(names) || length == 0;
        at += length;
    }
    if (claim(options, OPTION_SETS))
        options->sets = sets;
    return all_known ? NULL : "the tag sets are Assets, AssetClasses, Threads, Sizes, Modules and Functions";
}

static const char *set_stacks(struct options *options, const char *tag)
{
    if (!tag || strlen(tag) > WIRE_MAX_NAME)
        return "it needs a tag, as in -LLMSTACKS=Untagged, or * for all";
    if (claim(options, OPTION_STACKS))
        memcpy(options->stacks_tag, tag, strlen(tag) + 1);
    return NULL;
}

static const char *set_interval(struct options *options, const char *value)
{
    int64_t interval;
    if (!value || !quantity_parse_interval(value, SECOND, &interval))
        return "it needs seconds or a duration, as in LLM.LLMWriteInterval=500ms";
    if (claim(options, OPTION_INTERVAL))
        options->interval = interval;
    return NULL;
}

static const char *set_stat_groups(struct options *options, const char *list)
{
    if (!list)
        return "it needs a list, as in -LLMSTATS=Physics,-Audio";
    if (claim(options, OPTION_STAT_GROUPS))
        memcpy(options->stat_groups, list, strlen(list) + 1);
    return NULL;
}

static const char *set_hitch_threshold(struct options *options, const char *value)
{
    int64_t threshold;
    if (!value || !quantity_parse_interval(value, MILLISECOND, &threshold) || threshold == 0)
        return "it needs milliseconds or a duration, as in t.HitchFrameTimeThreshold=40";
    if (claim(options, OPTION_HITCH_THRESHOLD))
        options->hitch_threshold = threshold;
    return NULL;
}

/* For `llmtop run --interval 0`, which can ask for frames only once it has found the process. */
static const char *set_sample_frames(struct options *options, const char *value)
{
    (void)value;
    claim(options, OPTION_SAMPLE_FRAMES);
    return NULL;
}

static const struct {
    const char *name;
    const char *(*set)(struct options *options, const char *value);
} switches[] = {
    {"-LLM", switch_on},
    {"-NOLLM", switch_off},
    {"-LLMCSV", set_csv},
    {"-LLMTAGSETS", set_tag_sets},
    {"-LLMSTACKS", set_stacks},
    {"-LLMSTATS", set_stat_groups},
    {"-LLMSAMPLEFRAMES", set_sample_frames},
    {"t.HitchFrameTimeThreshold", set_hitch_threshold},
    {"LLM.LLMWriteInterval", set_interval},
    {"LLM.LLMHeaderMaxSize", NULL}, /* no header is too long here */
};

/* Splits bytes into words. */
struct reader {
    struct options *options;
    bool arguments; /* words end at a zero byte, and those that are not ours are the program's */
    bool quoted, in_comment, too_long;
    size_t length;
    char word[OPTION_WORD_SIZE];
};

static const char *apply_word(const struct reader *reader)
{
    const char *word = reader->word;
    if (word[0] == '-' && (same_word(word + 1, 4, "LLM.") || same_word(word + 1, 2, "t.")))
        word++;
    const size_t length = strcspn(word, "=");
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (!same_word(word, length, switches[i].name))
            continue;
        if (reader->too_long)
            return "it is too long";
        return switches[i].set ? switches[i].set(reader->options, word[length] ? word + length + 1 : NULL) : NULL;
    }
    return reader->arguments ? NULL
                             : "the options are -LLM, -NOLLM, -LLMCSV, -LLMTAGSETS, -LLMSTACKS, -LLMSTATS, "
                               "LLM.LLMWriteInterval and t.HitchFrameTimeThreshold";
}

static void end_word(struct reader *reader)
{
    reader->word[reader->length] = '\0';
    const char *complaint = reader->length > 0 ? apply_word(reader) : NULL;
    if (complaint && !reader->options->complaint) {
        reader->options->complaint = complaint;
        memcpy(reader->options->bad_word, reader->word, reader->length + 1);
    }
    reader->length = 0;
    reader->quoted = reader->too_long = false;
}

static void keep_byte(struct reader *reader, char byte)
{
    if (reader->length + 1 < sizeof reader->word)
        reader->word[reader->length++] = byte;
    else
        reader->too_long = true;
}

/* Dropping zero bytes and byte order marks also reads what Windows saves as Unicode. */
static void read_byte(struct reader *reader, char byte)
{
    if (reader->arguments) {
        byte ? keep_byte(reader, byte) : end_word(reader);
    } else if (byte == '\n' || byte == '\r') {
        reader->in_comment = false;
        end_word(reader);
    } else if (reader->in_comment || byte == '\0' || (reader->length == 0 && strchr("\xef\xbb\xbf\xfe\xff", byte))) {
        return;
    } else if (byte == '"') {
        reader->quoted = !reader->quoted;
    } else if (!reader->quoted && (byte == ' ' || byte == '\t')) {
        end_word(reader);
    } else if (!reader->quoted && byte == '#' && reader->length == 0) {
        reader->in_comment = true;
    } else {
        keep_byte(reader, byte);
    }
}

/* Static, because a hook may have little stack. */
SPARSE static struct reader reader;
SPARSE static char chunk[2048];

static void read_file(struct options *options, const char *path, bool arguments)
{
    const int fd = os_open(path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return;
    reader = (struct reader){.options = options, .arguments = arguments};
    for (int size; (size = os_read(fd, chunk, sizeof chunk)) > 0;)
        for (int i = 0; i < size; i++)
            read_byte(&reader, chunk[i]);
    end_word(&reader);
    os_close(fd);
}

void options_read_text(struct options *options, const char *text)
{
    reader = (struct reader){.options = options};
    for (const char *at = text; at && *at; at++)
        read_byte(&reader, *at);
    end_word(&reader);
}

/* The first allocation may come before libc's own start-up. The value lasts until the next call. */
static const char *variable_from_proc(const char *name)
{
    SPARSE static char entry[4096];
    const char *value = NULL;
    size_t length = 0;
    const int fd = os_open("/proc/self/environ", O_RDONLY);
    for (int size; !value && fd >= 0 && (size = os_read(fd, chunk, sizeof chunk)) > 0;) {
        for (int i = 0; !value && i < size; i++) {
            entry[length] = chunk[i];
            length = !chunk[i] ? 0 : length + (length + 1 < sizeof entry);
            if (!chunk[i])
                value = environment_entry_value(entry, name);
        }
    }
    if (fd >= 0)
        os_close(fd);
    return value;
}

static const char *any_variable(const char *name)
{
    return environ ? environment_value(environ, name) : variable_from_proc(name);
}

static const char *variable(const char *name)
{
    return getauxval(AT_SECURE) ? NULL : any_variable(name);
}

static void read_run(struct environment *environment, const char *value)
{
    char *rest;
    environment->run = strtoull(value ? value : "", &rest, 16);
    environment->run_user = *rest == ':' ? (uint32_t)strtoul(rest + 1, &rest, 10) : 0;
    const bool has_guests = strncmp(rest, ":/", 2) == 0 && strlen(rest + 1) < sizeof environment->guest_folder;
    stpcpy(environment->guest_folder, has_guests ? rest + 1 : "");
}

void options_read_environment(struct environment *environment)
{
    const char *value = variable("LLM_DIR");
    environment->folder_named = value && *value;
    environment->folder_problem = environment->folder_named
                                      ? wire_folder_path(environment->own_folder, value, NULL)
                                      : wire_folder_path(environment->own_folder, NULL, variable("TMPDIR"));
    value = variable("LD_PRELOAD");
    environment->preloaded = value && strstr(value, "libllm.so");
    read_run(environment, variable(WIRE_RUN_VARIABLE));
    environment->scans_at_exit = environment->run != 0 && variable(WIRE_SCAN_VARIABLE);
}

void options_read_process(struct options *options, const struct environment *environment)
{
    read_file(options, "/proc/self/cmdline", true);
    options_read_text(options, any_variable("LLM_OPTIONS"));
    if (getauxval(AT_SECURE)) {
        const bool asked = options->on;
        memset(options, 0, sizeof *options);
        if (asked) {
            memcpy(options->bad_word, "-LLM", sizeof "-LLM");
            options->complaint = "a setuid program takes no switches and is not tracked, unless it calls llm_init";
        }
        return;
    }
    if (environment->folder_problem == 0 && wire_folder_check(environment->own_folder) == 0) {
        SPARSE static char path[WIRE_PATH_SIZE];
        memcpy(stpcpy(path, environment->own_folder), OPTIONS_FILE, sizeof OPTIONS_FILE);
        read_file(options, path, false);
    }
}
