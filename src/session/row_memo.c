#include "session/row_memo.h"

#include "base/xalloc.h"

uint32_t *row_memo_open(struct row_memo *memo, const struct group *group)
{
    XRESERVE(memo->numbers, memo->capacity, group->count + 1);
    const bool holds = group->rows_version != 0 && memo->rows_version != 0 &&
                       (memo->rows_version == group->rows_version || memo->rows_version == group->appended_to);
    for (size_t i = holds ? memo->count : 0; i < group->count; i++)
        memo->numbers[i] = ROW_MEMO_NONE;
    memo->rows_version = group->rows_version;
    memo->count = group->count;
    return memo->numbers;
}

void row_memo_free(struct row_memo *memo)
{
    mem_free(memo->numbers);
    *memo = (struct row_memo){0};
}
