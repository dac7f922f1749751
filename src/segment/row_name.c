#include "segment/row_name.h"

#include <string.h>

#define SUFFIX BUILTIN_ROW_TAG_SUFFIX

static const enum group_id group_of[] = {[FAMILY_HEAP] = GROUP_DEFAULT,
                                         [FAMILY_PLATFORM] = GROUP_PLATFORM,
                                         [FAMILY_EXTERNAL] = GROUP_PLATFORM,
                                         [FAMILY_SET] = GROUP_FIRST_SET};

/* A tag "GfxDev (tag)" gets a second suffix on any system, so that the way back from a row's name needs no snapshot.
 * `snapshot` is NULL there. */
static bool needs_suffix(const struct snapshot *snapshot, enum row_family family, const char *name, size_t length)
{
    const size_t stem = builtin_row_strip_suffixes(name, length);
    const enum builtin_row id = builtin_row_named(group_of[family], name, stem);
    if (family == FAMILY_EXTERNAL)
        return id == BUILTIN_UNTAGGED || id == BUILTIN_OTHER;
    if (builtin_row_is_android(id))
        return stem < length || (snapshot && snapshot_is_android(snapshot));
    return builtin_row_is_reserved(group_of[family], id);
}

static size_t compose(char name[ROW_NAME_SIZE], const struct snapshot *snapshot, enum row_family family,
                      const char *text, bool programs_own)
{
    const size_t top = family == FAMILY_SET ? strlen(text) : strcspn(text, "/");
    char *end = mempcpy(stpcpy(name, family == FAMILY_EXTERNAL ? ROW_NAME_EXTERNAL_PREFIX : ""), text, top);
    if (programs_own && needs_suffix(snapshot, family, text, top))
        end = stpcpy(end, SUFFIX);
    return (size_t)(stpcpy(end, text + top) - name);
}

static size_t compose_for_id(char name[ROW_NAME_SIZE], const struct snapshot *snapshot, enum row_family family,
                             const struct tag_names *names, const struct name_table *table, size_t id)
{
    static const enum builtin_row reserved[WIRE_ID_FIRST] = {BUILTIN_UNTAGGED, BUILTIN_OTHER, BUILTIN_EARLIER};
    if (id >= WIRE_ID_FIRST && table->items[id].length > 0)
        return compose(name, snapshot, family, tag_names_text(names, &table->items[id]), true);
    return compose(name, snapshot, family, builtin_row_name(id < WIRE_ID_FIRST ? reserved[id] : BUILTIN_UNNAMED),
                   false);
}

const char *row_name(struct snapshot *snapshot, enum row_family family, const struct tag_names *names,
                     const struct name_table *table, size_t id)
{
    char name[ROW_NAME_SIZE];
    return snapshot_text(snapshot, name, compose_for_id(name, snapshot, family, names, table, id));
}

size_t row_name_in_set(char name[ROW_NAME_SIZE], const struct tag_names *names, const struct name_table *table,
                       size_t id)
{
    return compose_for_id(name, NULL, FAMILY_SET, names, table, id);
}

const char *row_name_of_path(struct snapshot *snapshot, const char *path)
{
    char text[TEXT_ESCAPED_SIZE(WIRE_MAX_NAME)], name[ROW_NAME_SIZE];
    text_escape(text, sizeof text, path, strnlen(path, WIRE_MAX_NAME));
    const bool programs_own = strcmp(text, builtin_row_name(BUILTIN_UNTAGGED)) != 0;
    return snapshot_text(snapshot, name, compose(name, snapshot, FAMILY_HEAP, text, programs_own));
}

size_t row_name_to_path(char *name)
{
    const size_t top = strcspn(name, "/"), suffix = strlen(SUFFIX);
    if (top > suffix && memcmp(name + top - suffix, SUFFIX, suffix) == 0 &&
        (needs_suffix(NULL, FAMILY_HEAP, name, top) || needs_suffix(NULL, FAMILY_PLATFORM, name, top)))
        memmove(name + top - suffix, name + top, strlen(name + top) + 1);
    return text_unescape(name);
}
