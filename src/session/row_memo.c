#include "session/row_memo.h"

#include "base/xalloc.h"

uint32_t *row_memo_open(struct row_memo *memo, const struct group *group)
{
    XRESERVE(memo->numbers, memo->capacity, group->count + 1);
    if (group->rows_version == 0 || group->rows_version != memo->rows_version)
        for (size_t i = 0; i < group->count; i++)
            memo->numbers[i] = ROW_MEMO_NONE;
    memo->rows_version = group->rows_version;
    return memo->numbers;
}

void row_memo_free(struct row_memo *memo)
{
    mem_free(memo->numbers);
    *memo = (struct row_memo){0};
}
