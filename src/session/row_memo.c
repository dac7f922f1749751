#include "session/row_memo.h"

#include "base/mem.h"

uint32_t *row_memo_open(struct row_memo *memo, const struct group *group)
{
    if (!MEM_RESERVE(memo->numbers, memo->capacity, group->count + 1))
        return NULL;
    if (group->lineup == 0 || group->lineup != memo->lineup)
        for (size_t i = 0; i < group->count; i++)
            memo->numbers[i] = NOT_NOTED;
    memo->lineup = group->lineup;
    return memo->numbers;
}

void row_memo_free(struct row_memo *memo)
{
    mem_free(memo->numbers);
    *memo = (struct row_memo){0};
}
