#include "source/live/mapping_table.h"

#include "base/text.h"
#include "scan/tables/scan_tables.h"
#include "scan/tables/sum_tree.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_ROWS = 300 };

enum { RESERVED = SCAN_BLOCKS + 1, ACCESS };

static const struct table_column columns[] = {
    [SCAN_BYTES] = {"resident", "RESIDENT", TABLE_BYTES, .importance = 4, .sums = true},
    [SCAN_BLOCKS] = {"mappings", "MAPPINGS", TABLE_COUNT, .importance = 2, .sums = true},
    [RESERVED] = {"reserved", "RESERVED", TABLE_BYTES, .importance = 3, .sums = true},
    [ACCESS] = {"access", "ACCESS", TABLE_TEXT, .importance = 1},
};

static struct text name_of(const struct smaps *smaps, const struct vma *vma)
{
    const char *file = smaps_file_name(smaps, vma);
    struct text name = {""};
    if (text_escape(name.text, sizeof name.text, file, strlen(file)) > 0)
        return name;
    return text_format("%s", vma->kind == VMA_HEAP ? "[heap]" : vma->kind == VMA_STACK ? "[stack]" : "[anonymous]");
}

static void set_access(struct table_row *row, unsigned flags)
{
    const char access[] = {flags & VMA_READ ? 'r' : '-', flags & VMA_WRITE ? 'w' : '-', flags & VMA_EXECUTE ? 'x' : '-',
                           flags & VMA_SHARED ? 's' : 'p', '\0'};
    table_set_text(row, ACCESS, access);
}

void mapping_table_add(struct tables *tables, const struct smaps *smaps)
{
    struct sum_tree tree = {0};
    for (size_t i = 0; i < smaps->count; i++) {
        const struct vma *vma = &smaps->vmas[i];
        const struct sum_term term = {{vma->resident, 1}, (int64_t)(vma->end - vma->start), i};
        const size_t group = sum_tree_add(&tree, SUM_TREE_TOP, name_of(smaps, vma).text, &term);
        if (vma->resident > 0)
            sum_tree_add(&tree, group, text_format("%#" PRIx64, vma->start).text, &term);
    }
    struct table *table =
        TABLE_ADD(tables, .name = "mappings", .title = "Mappings", .row_title = "NAME",
                  .description = "by name, as last measured", .order = TABLE_LARGEST_FIRST, TABLE_COLUMNS(columns));
    sum_tree_fill(&tree, table, MOST_ROWS);
    for (const struct sum_node *node = tree.nodes; node < tree.nodes + tree.count; node++) {
        if (node->row)
            table_set_int(node->row, RESERVED, node->second);
        if (node->row && node->parent != SUM_TREE_TOP)
            set_access(node->row, smaps->vmas[node->largest].flags);
    }
    sum_tree_free(&tree);
}
