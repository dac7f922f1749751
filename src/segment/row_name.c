#include "segment/row_name.h"

#include "base/mem.h"
#include "base/text.h"

#include <string.h>

#define SUFFIX " (tag)"
#define UNNAMED "(unnamed)"

struct family {
    const char *prefix;
    bool has_paths;
    const char *const *built_in;
};

static const char *const heap_rows[] = {
    "Untagged", "(other)",       UNNAMED,       "Total",       "TrackedTotal", "Untracked",          "Heap",
    "Mappings", "FMallocUnused", "ProgramSize", "ThreadStack", "MMIO",         ROW_NAMES_OF_ANDROID, NULL};
static const char *const platform_rows[] = {
    "Untagged",       "(other)",      "Total",       "TrackedTotal",    "Untracked",          "ProgramSize",
    "ThreadStack",    "MMIO",         "LLMOverhead", ROW_NAME_EXTERNAL, "OSAvailable",        "Virtual Memory",
    "WorkingSetSize", "PagefileUsed", "Swap",        "CgroupLimit",     ROW_NAMES_OF_ANDROID, NULL};
static const char *const external_rows[] = {"Untagged", "(other)", NULL};
static const char *const set_rows[] = {"Untagged", "(other)", "(earlier)", UNNAMED, NULL};

static const struct family families[] = {
    [FAMILY_HEAP] = {.prefix = "", .has_paths = true, .built_in = heap_rows},
    [FAMILY_PLATFORM] = {.prefix = "", .has_paths = true, .built_in = platform_rows},
    [FAMILY_EXTERNAL] = {.prefix = ROW_NAME_EXTERNAL "/", .has_paths = true, .built_in = external_rows},
    [FAMILY_SET] = {.prefix = "", .built_in = set_rows},
};

/* "Total (tag)" needs a suffix too, or it would be taken for the tag "Total". */
static bool needs_suffix(const struct family *family, const char *name, size_t length)
{
    while (length > strlen(SUFFIX) && memcmp(name + length - strlen(SUFFIX), SUFFIX, strlen(SUFFIX)) == 0)
        length -= strlen(SUFFIX);
    for (const char *const *row = family->built_in; *row; row++)
        if (**row == *name && strncmp(*row, name, length) == 0 && (*row)[length] == '\0')
            return true;
    return false;
}

bool row_name_is_built_in(enum row_family family, const char *name, size_t length)
{
    return needs_suffix(&families[family], name, length);
}

bool row_name_is_android(const char *name)
{
    static const char *const names[] = {ROW_NAMES_OF_ANDROID};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static const char *compose(struct snapshot *snapshot, const struct family *family, const char *text, bool programs_own)
{
    const size_t top = family->has_paths ? strcspn(text, "/") : strlen(text);
    char name[sizeof ROW_NAME_EXTERNAL + sizeof SUFFIX + TEXT_ESCAPED_SIZE(WIRE_MAX_NAME)];
    char *end = mempcpy(stpcpy(name, family->prefix), text, top);
    if (programs_own && needs_suffix(family, text, top))
        end = stpcpy(end, SUFFIX);
    end = stpcpy(end, text + top);
    return snapshot_text(snapshot, name, (size_t)(end - name));
}

const char *row_name(struct snapshot *snapshot, enum row_family family, const struct tag_names *names,
                     const struct label_table *table, size_t id)
{
    static const char *const reserved[WIRE_ID_FIRST] = {"Untagged", "(other)", "(earlier)"};
    const bool named = id >= WIRE_ID_FIRST && table->items[id].length > 0;
    const char *text = named ? label_text(names, &table->items[id]) : id < WIRE_ID_FIRST ? reserved[id] : UNNAMED;
    return compose(snapshot, &families[family], text, named);
}

const char *row_name_of_path(struct snapshot *snapshot, const char *path)
{
    char text[TEXT_ESCAPED_SIZE(WIRE_MAX_NAME)];
    text_escape(text, sizeof text, path, strnlen(path, WIRE_MAX_NAME));
    return compose(snapshot, &families[FAMILY_HEAP], text, strcmp(text, "Untagged") != 0);
}

size_t row_name_to_path(char *name)
{
    const size_t top = strcspn(name, "/"), suffix = strlen(SUFFIX);
    if (top > suffix && memcmp(name + top - suffix, SUFFIX, suffix) == 0 &&
        (needs_suffix(&families[FAMILY_HEAP], name, top) || needs_suffix(&families[FAMILY_PLATFORM], name, top)))
        memmove(name + top - suffix, name + top, strlen(name + top) + 1);
    return text_unescape(name);
}
