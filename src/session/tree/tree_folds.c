/* The folds that the user has chosen. */
#include "session/code_rows.h"
#include "session/tree/tree.h"

#include <stdio.h>

struct fold_key {
    char text[CODE_ROW_NAME_SIZE + 1];
};

/* A (self) line has its parent's path, and a fold of its own. */
static const char *key_of(const struct line *line, struct fold_key *room)
{
    if (line->kind != LINE_SELF)
        return line->path;
    snprintf(room->text, sizeof room->text, "%s" CODE_ROW_SEPARATOR, line->path);
    return room->text;
}

void folds_set(struct folds *folds, enum group_id group, const char *path, bool closed)
{
    name_map_put(&folds->chosen[group], path, closed ? FOLD_CLOSED : FOLD_OPEN);
}

void folds_set_line(struct folds *folds, const struct line *line, bool closed)
{
    struct fold_key room;
    folds_set(folds, line->group, key_of(line, &room), closed);
}

void folds_set_whole(struct folds *folds, const struct line *line)
{
    struct fold_key room;
    name_map_put(&folds->chosen[line->group], key_of(line, &room), FOLD_WHOLE);
}

enum fold folds_get(const struct folds *folds, const struct line *line)
{
    struct fold_key room;
    size_t fold = FOLD_LEAF;
    name_map_get(&folds->chosen[line->group], key_of(line, &room), &fold);
    return (enum fold)fold;
}

void folds_set_all(struct folds *folds, bool closed)
{
    for (enum group_id id = 0; id <= GROUP_TABLES; id++)
        name_map_free(&folds->chosen[id]);
    folds->closed = closed;
    folds->opened = !closed;
}
