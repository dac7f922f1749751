#include "cli/run/run_tree.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "snapshot/process_table.h"
#include "source/source_loading.h"
#include "source/tree/tree_source.h"

#include <stdlib.h>

#define READING_PERIOD SECOND

/* Nearly every script has brief helpers, whose RSS is mostly libraries that the tree has counted. */
enum { NOTABLE_RSS = 16 << 20, NOTABLE_HEAP = 1 << 20 };

static bool is_due_to_open(const struct run_tree *tree, const struct family *family)
{
    size_t live = 0;
    for (size_t i = 0; i < family->count; i++)
        live += member_is_live(&family->members[i]);
    return live > 0 && (tree->is_asked_for || (tree->is_recorded && live + family->unseen.count > 1));
}

/* A killed image has not noted when it ended. The next scan may yet find an image that began during the last. */
static void note_unread(struct run_tree *tree, struct family *family, bool will_be_read)
{
    const int64_t now = clock_wall();
    int64_t horizon = now - READING_PERIOD;
    for (struct member *member = family->members; member < family->members + family->count; member++) {
        const struct catalog_entry *image = &member->image;
        if (member->image_in_tree == image->started)
            continue;
        if (member_is_live(member) && will_be_read) {
            horizon = smaller(horizon, image->started);
            continue;
        }
        member->image_in_tree = image->started;
        overlap_add(&tree->unread, (struct lifetime){image->started, image->ended ? image->ended : now,
                                                     image->likely_peak_rss, image->heap_peak});
    }
    overlap_update(&tree->unread, horizon);
}

static bool is_listed(const struct table *processes, int32_t pid)
{
    for (size_t i = 0; processes && i < processes->row_count; i++)
        if (strtol(processes->rows[i]->link, NULL, 10) == pid)
            return true;
    return false;
}

/* The tree holds a segment that it has read until the end. It may miss a later image of the same process, whose file
 * the run collects. */
static void note_read(const struct run_tree *tree, struct family *family)
{
    const struct table *processes = snapshot_processes(&tree->latest);
    for (struct member *member = family->members; member < family->members + family->count; member++)
        if (member->image_in_tree != member->image.started && is_listed(processes, member->image.pid))
            member->image_in_tree = member->image.started;
}

bool run_tree_step(struct run_tree *tree, struct family *family, const struct descendants *descendants, bool last)
{
    if (!tree->is_asked_for && !tree->is_recorded)
        return false;
    const int64_t now = clock_now();
    note_unread(tree, family, tree->source || !last);
    if (!tree->source && !last && descendants->root != 0 && is_due_to_open(tree, family)) {
        tree->source = tree_source_of_run(descendants, family->first_pid);
        source_use_read_options(tree->source, family->read_options);
        source_measure_in_background(tree->source, family->in_background);
        source_load_in_background(tree->source, family->in_background);
    }
    if (!tree->source || (now < tree->due && !last))
        return false;
    tree->due = now + READING_PERIOD;
    struct error ignored = {""}; /* a tree leaves out a member that it cannot read, and says so */
    if (!(tree->needs_names ? source_now : source_now_unnamed)(tree->source, &tree->latest, &ignored))
        return false;
    note_read(tree, family);
    return true;
}

struct source *run_tree_open(const struct run_tree *tree, struct error *error)
{
    return source_duplicate(tree->source, error);
}

static int64_t ceiling_of(const struct run_tree *tree, enum group_id group, enum builtin_row id, int64_t brief,
                          int64_t notable)
{
    const struct row *whole = snapshot_builtin(&tree->latest, group, id);
    return whole && brief >= notable ? brief + bounded(larger(whole->peak, whole->peak_bound)) : brief;
}

struct omissions run_tree_omissions(const struct run_tree *tree)
{
    return (struct omissions){{
        [OMISSION_BRIEF_HEAP] = ceiling_of(tree, GROUP_DEFAULT, BUILTIN_HEAP, tree->unread.heap, NOTABLE_HEAP),
        [OMISSION_BRIEF_RSS] = ceiling_of(tree, GROUP_PLATFORM, BUILTIN_TOTAL, tree->unread.rss, NOTABLE_RSS),
    }};
}

void run_tree_free(struct run_tree *tree)
{
    source_close(tree->source);
    snapshot_free(&tree->latest);
    overlap_free(&tree->unread);
}
