/* Any bytes as what the sampler reads of a process: a ring of perf events, a stack, and a thread's files in /proc. The
 * fuzzer's own code stands for the program's. */
#include "fuzz.h"

#include "base/mem.h"
#include "cpu/sampler/perf_records.h"
#include "cpu/sampler/thread_watch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const char etext[];

static struct process_code code;

static void require_only_code(const struct unwound_stack *stack)
{
    REQUIRE(stack->depth <= UNWIND_MAX_DEPTH);
    for (uint32_t i = 0; i < stack->depth; i++)
        REQUIRE(stack->sites[i] > 0 && stack->sites[i] < code.site_count);
}

static void take_sample(void *context, const struct perf_sample *sample)
{
    unwind_copy(&code, sample->registers, sample->stack, sample->stack_size, context);
    require_only_code(context);
    free(memcpy(malloc(sample->stack_size + 1), sample->stack, sample->stack_size));
}

static void ignore(void *context)
{
    (void)context;
}

static void read_as_ring(const uint8_t *data, size_t size)
{
    struct unwound_stack stack;
    const struct perf_visitor visitor = {&stack, take_sample, ignore};
    perf_records_visit((struct perf_records){data, size, 0, size}, 0, &visitor);
    perf_records_visit((struct perf_records){data, size, size / 2, size / 2 + size}, 0, &visitor);
}

/* Random words would point nowhere, so two in three are made to point into the code or into the stack itself. */
static uint64_t aim(uint64_t word, const uint64_t *stack, size_t size)
{
    const uint64_t in_code = (uintptr_t)etext - word / 3 % (1 << 19), in_stack = (uintptr_t)stack + word / 3 % size;
    return word % 3 == 0 ? in_code : word % 3 == 1 ? in_stack : word;
}

static void read_as_stack(const uint8_t *data, size_t size)
{
    uint64_t *words = memcpy(malloc(size), data, size);
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = aim(words[i], words, size);
    const struct registers registers = {.instruction = words[0], .frame = words[1], .stack = (uintptr_t)words};
    struct unwound_stack stack;
    unwind_copy(&code, registers, (const uint8_t *)words, size, &stack);
    require_only_code(&stack);
    unwind_in_place(&code, getpid(), (struct registers){.instruction = words[0], .stack = registers.stack}, &stack);
    require_only_code(&stack);
    free(words);
}

/* Each of the three files is a sixth of the bytes, at each of two looks. */
static void read_as_thread(const uint8_t *data, size_t size)
{
    struct batch batch = {0};
    struct watch_context context = {.tasks = -1, .code = &code, .batch = &batch};
    struct thread_watch watch;
    thread_watch_begin(&watch, &context, getpid(), 0);
    for (int look = 0; look < 2; look++) {
        for (size_t i = 0; i < COUNT_OF(watch.files); i++, data += size / 6)
            watch.files[i] = fuzz_file(data, size / 6).fd;
        thread_watch_look(&watch, &context);
        thread_watch_rest(&watch);
    }
    for (size_t i = 0; i < batch.slice_count; i++)
        REQUIRE(batch.slices[i].amount > 0 && batch.slices[i].begin <= batch.slices[i].end);
    batch_free(&batch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < sizeof(struct registers))
        return 0;
    if (code.pid == 0)
        process_code_begin(&code, getpid());
    read_as_ring(data, size);
    read_as_stack(data, size);
    read_as_thread(data, size);
    return 0;
}
