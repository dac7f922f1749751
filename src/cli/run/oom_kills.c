#include "cli/run/oom_kills.h"

#include "base/bounds.h"

#include <sys/wait.h>

void oom_kills_begin(struct oom_kills *kills)
{
    kills->newcomers = kills->program = oom_watch_begin();
}

void oom_kills_before_scan(struct oom_kills *kills)
{
    kills->next_newcomers = oom_watch_begin();
}

static struct member *largest_unjudged(struct family *family)
{
    struct member *found = NULL;
    for (struct member *member = family->members; member < family->members + family->count; member++)
        if (member->image.state == PROCESS_DEAD && !member->death_is_judged &&
            (!found || member->image.likely_peak_rss > found->image.likely_peak_rss))
            found = member;
    return found;
}

static bool got_sigkill(const struct program *program)
{
    return !program->running && WIFSIGNALED(program->wait_status) && WTERMSIG(program->wait_status) == SIGKILL;
}

/* Kills whose victims have been found. They came after the machine's count was `after`. */
struct explained {
    int64_t count, after;
};

/* Where only the number of kills is known, they go to the largest, as the kernel's choice does. */
static struct explained judge_members(struct family *family, const struct program *program)
{
    struct explained explained = {.after = INT64_MAX};
    for (struct member *member; (member = largest_unjudged(family));) {
        struct catalog_entry *image = &member->image;
        const struct oom_suspect suspect = {image->pid_is_ours ? image->pid : 0, image->program, member->began};
        const bool is_cleared = member->first && !program->running && !got_sigkill(program);
        catalog_note_oom(image, !is_cleared && oom_watch_blames(&member->oom_watch, &suspect, explained.count));
        if (image->oom_killed)
            explained =
                (struct explained){explained.count + 1, smaller(explained.after, member->oom_watch.machine_kills)};
        member->death_is_judged = true;
    }
    return explained;
}

/* A process that is found dead at a later step may not have been seen unharmed since those kills. */
static void discount(struct oom_watch *watch, struct explained explained)
{
    if (watch->machine_kills <= explained.after)
        watch->machine_kills += explained.count;
}

static void judge_program(struct oom_kills *kills, const struct member *first, struct program *program,
                          const char *name, int64_t explained)
{
    const struct oom_suspect suspect = {program->pid, name, kills->program.began};
    const bool is_tracked = first && !first->image.replaced;
    program->oom_killed = got_sigkill(program) && (is_tracked ? first->image.oom_killed
                                                              : oom_watch_blames(&kills->program, &suspect, explained));
    kills->program_is_judged = true;
}

void oom_kills_step(struct oom_kills *kills, struct family *family, struct program *program, const char *name)
{
    for (struct member *member = family->members; member < family->members + family->count; member++) {
        if (member->oom_watch.seen == 0)
            member->oom_watch = kills->newcomers;
        if (member_is_live(member) && member->image.pid_is_ours)
            oom_watch_look(&member->oom_watch, procfs_folder_of(member->image.pid).path);
    }
    const struct explained explained = judge_members(family, program);
    if (program->running)
        oom_watch_look(&kills->program, procfs_folder_of(program->pid).path);
    else if (!kills->program_is_judged)
        judge_program(kills, family_first(family), program, name, explained.count);
    for (struct member *member = family->members; member < family->members + family->count; member++)
        discount(&member->oom_watch, explained);
    discount(&kills->program, explained);
    kills->newcomers = kills->next_newcomers;
}
