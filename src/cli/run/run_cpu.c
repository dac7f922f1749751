#include "cli/run/run_cpu.h"

#include "base/clock.h"
#include "cli/message.h"
#include "cli/run/launch/preload_check.h"
#include "source/source_cpu.h"

static bool is_same(const struct sampled_member *sampled, const struct member *member)
{
    return sampled->pid == member->image.pid && sampled->began == member->began;
}

static const struct member *member_of(const struct family *family, const struct sampled_member *sampled)
{
    for (size_t i = 0; i < family->count; i++)
        if (is_same(sampled, &family->members[i]))
            return &family->members[i];
    return NULL;
}

static void let_go(struct run_cpu *cpu, size_t index)
{
    struct source *source = cpu->members[index].source;
    struct snapshot snapshot = {0};
    struct error ignored; /* the run tells of a segment that cannot be read */
    if (cpu->tells && source_now_unnamed(source, &snapshot, &ignored)) {
        const struct cpu_summary summary = cpu_summary_of(source_timing(source), snapshot.program);
        if (summary.time > cpu->summary.time)
            cpu->summary = summary;
    }
    snapshot_free(&snapshot);
    source_close(source);
    cpu->members[index] = cpu->members[--cpu->count];
}

/* The samples last while any source shows the process, and a capture may yet open one that has ended. */
static void drop_collected(struct run_cpu *cpu, const struct family *family)
{
    for (size_t i = cpu->count; i-- > 0;)
        if (!member_of(family, &cpu->members[i]))
            let_go(cpu, i);
}

static bool is_known(const struct run_cpu *cpu, const struct member *member)
{
    for (size_t i = 0; i < cpu->count; i++)
        if (is_same(&cpu->members[i], member))
            return true;
    return false;
}

/* A process that ends or calls exec at this moment is no failure, and the next step tries again. */
static bool begin(struct run_cpu *cpu, const struct family *family, const struct member *member, struct error *error)
{
    if (cpu->count == MOST_SAMPLED)
        return error_set(error, "--cpu samples %d processes at a time; for another, use 'llmtop record PID --cpu'",
                         MOST_SAMPLED);
    struct source *source = member_open(family, member, error);
    const bool is_sampled = source && source_sample_cpu(source, true, error);
    if (is_sampled) {
        cpu->members[cpu->count++] = (struct sampled_member){member->image.pid, member->began, source};
        return true;
    }
    source_close(source);
    return clock_now() - member->began < TRACKER_PATIENCE;
}

void run_cpu_step(struct run_cpu *cpu, const struct family *family, struct deferred_errors *errors)
{
    drop_collected(cpu, family);
    for (size_t i = 0; cpu->wanted && i < family->count; i++) {
        const struct member *member = &family->members[i];
        struct error error;
        if (!member_is_live(member) || is_known(cpu, member) || begin(cpu, family, member, &error) || cpu->has_warned)
            continue;
        deferred_errors_warn(errors, &error);
        cpu->has_warned = true;
    }
}

void run_cpu_finish(struct run_cpu *cpu)
{
    while (cpu->count > 0)
        let_go(cpu, 0);
    for (size_t i = 0; i < cpu->summary.count; i++)
        message("%s", cpu->summary.lines[i].text);
}
