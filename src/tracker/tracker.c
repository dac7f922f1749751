#include "tracker/tracker.h"

#include "tracker/assets/demands.h"
#include "tracker/brief_child.h"
#include "tracker/frames/cycles.h"
#include "tracker/frames/stats.h"
#include "tracker/heap/accounts.h"
#include "tracker/heap/allocator.h"
#include "tracker/heap/backlog.h"
#include "tracker/heap/earlier.h"
#include "tracker/heap/heap.h"
#include "tracker/heap/heap_addresses.h"
#include "tracker/heap/inherited.h"
#include "tracker/heap/listed_blocks.h"
#include "tracker/heap/manual_allocs.h"
#include "tracker/heap/shadow_trim.h"
#include "tracker/life.h"
#include "tracker/modules/link_map.h"
#include "tracker/names.h"
#include "tracker/os/android.h"
#include "tracker/os/lock.h"
#include "tracker/os/threads.h"
#include "tracker/ranges.h"
#include "tracker/segment/folder.h"
#include "tracker/segment/identity.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/ring.h"
#include "tracker/segment/ring_samples.h"
#include "tracker/unwind/stacks.h"
#include "tracker/worlds/world_objects.h"
#include "tracker/worlds/worlds.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Defined by <llm/llm.h> in a program that is built with LLM_AUTO_ENABLE. */
extern char llm_auto_enable __attribute__((weak, visibility("default")));

extern void __asan_init(void) __attribute__((weak, visibility("default")));
extern void __tsan_init(void) __attribute__((weak, visibility("default")));
extern void __msan_init(void) __attribute__((weak, visibility("default")));

/* The name sorts last, so that wiping it splits .bss into two mappings and not three. */
__attribute__((section(".bss.wiped"))) struct state_page tracker_state_page;

struct life life;
SPARSE struct tracker_setup life_setup;

const struct tracker_setup *tracker_setup(void)
{
    return &life_setup;
}

bool tracker_has_started(void)
{
    return life.started;
}

static void set_stacks_tag(const char *tag)
{
    struct wire_control *control = &segment.header->control;
    memset(control->stacks_tag, 0, sizeof control->stacks_tag);
    memcpy(control->stacks_tag, tag, strnlen(tag, WIRE_MAX_NAME));
    control->stacks_version++;
}

/* Makes a segment that shows every table as it stands. Returns 0 or an errno value. */
static int publish(uint32_t sets, const char *stacks_tag, int64_t hitch_threshold)
{
    struct environment *environment = &life_setup.environment;
    life.identity.run = environment->run;
    identity_describe(&life.identity);
    if (*stacks_tag)
        segment_expect_stacks();
    int problem = folder_prepare(environment);
    if (!problem)
        problem = segment_create(environment->folder, &life.identity);
    if (problem)
        return problem;
    if (!accounts_publish() || !names_publish() || !sites_publish() || !stacks_publish() || !cycles_publish() ||
        !worlds_publish() || !heap_addresses_publish() || !listed_blocks_publish()) {
        segment_discard();
        return ENOSPC;
    }
    if (allocator_is_hooked())
        segment.header->block_map = heap_describe_map();
    segment.header->control.sets = sets;
    segment.header->control.hitch_threshold = hitch_threshold;
    set_stacks_tag(stacks_tag);
    earlier_publish();
    losses_publish();
    ranges_add(segment.header, segment.size, WIRE_OWNER_TRACKER, WIRE_PART_SEGMENT);
    ranges_publish();
    return 0;
}

int life_start(const struct wire_attach *attach)
{
    os_prepare_fence();
    allocator_start();
    heap_blocks.shadow.spaced = allocator_spaces_blocks();

    const struct options *options = &life_setup.options;
    if (options->given & OPTION_STAT_GROUPS)
        stats_choose_groups(options->stat_groups);
    int problem = publish(options->sets, options->stacks_tag, options->hitch_threshold);
    if (!problem && attach)
        earlier_begin(allocator_module(), attach);
    if (!problem)
        problem = segment_show();
    if (!problem) {
        os_wipe_on_fork(&tracker_state_page, sizeof tracker_state_page);
        life.started = true;
    }
    return problem;
}

void life_leave_segment(void)
{
    losses_after_fork();
    ranges_after_fork();
    allocator_after_fork();
    heap_addresses_after_fork();
    names_after_fork();
    accounts_after_fork();
    buckets_after_fork();
    leases_after_fork();
    listed_blocks_after_fork();
    shadow_trim_after_fork();
    android_after_fork();
    link_map_after_fork();
    sites_after_fork();
    stacks_after_fork();
    block_table_after_fork(&heap_blocks);
    manual_allocs_after_fork();
    threads_leave_segment();
    ring_samples_after_fork();
    rings_after_fork();
    cycles_after_fork();
    demands_after_fork();
    worlds_after_fork();
    world_objects_after_fork();
}

static void forget_other_threads(void)
{
    threads_after_fork();
    life_leave_segment();
}

/* A child that cannot have a segment has no place to say so but its parent's. */
static bool init_child(void)
{
    const struct segment parents = segment;
    if (segment.is_parents)
        backlog_count();
    forget_other_threads();
    tracker_state_page.forked = 0;
    life.is_child = true;
    segment.is_parents = false;
    if (life.gave_up) /* an ancestor did, and has kept no records since */
        return false;
    const uint32_t sets = segment_sets();
    ranges_remove(parents.header, parents.size, ranges_ticket());
    segment.header = NULL;

    const struct wire_control *control = &parents.header->control;
    bool has_segment =
        !life.refused && seccomp_allows_files() && publish(sets, control->stacks_tag, control->hitch_threshold) == 0;
    if (has_segment) {
        inherited_publish();
        segment.header->forked_from = parents.header->identity.began;
        brief_child_note_segment(parents.header, life_setup.environment.folder);
        has_segment = segment_show() == 0;
    }
    life.gave_up = !has_segment;
    if (!has_segment && !life.refused)
        parents.header->losses[WIRE_LOSS_CHILDREN]++;
    segment_drop_inherited(&parents);
    return has_segment;
}

static bool is_wanted(const char *text, bool by_caller)
{
    struct tracker_setup *setup = &life_setup;
    if (!life.options_read || by_caller)
        options_read_environment(&setup->environment);
    if (!life.options_read) {
        allocator_identify();
        options_read_process(&setup->options, &setup->environment);
    }
    life.options_read = true;
    options_read_text(&setup->options, text);
    if (!by_caller && allocator_is_hooked_elsewhere())
        return false;
    if (setup->options.given & OPTION_ON)
        return setup->options.on;
    return by_caller || &llm_auto_enable || setup->environment.preloaded || setup->environment.run;
}

/* A tracker that runs takes only the switches that nothing has set before. */
static void add_options(const char *text)
{
    struct options *options = &life_setup.options;
    const uint32_t sets_before = options->sets;
    const uint32_t given_before = options->given;
    options_read_text(options, text);
    segment.header->control.sets |= options->sets & ~sets_before;
    const uint32_t added = options->given & ~given_before;
    if (added & OPTION_STACKS)
        set_stacks_tag(options->stacks_tag);
    if (added & OPTION_STAT_GROUPS)
        stats_choose_groups(options->stat_groups);
    if (added & OPTION_HITCH_THRESHOLD)
        segment.header->control.hitch_threshold = options->hitch_threshold;
}

/* Keeps all other threads waiting, and returns the state before. */
static enum tracker_state lock_state(void)
{
    for (;; os_call(SYS_sched_yield)) {
        const enum tracker_state before = atomic_exchange(&tracker_state_page.state, TRACKER_STARTING);
        if (before != TRACKER_STARTING)
            return before;
    }
}

/* Returns the next state. A tracker that is not wanted stays TRACKER_UNSET until a call is passed through, so that a
 * later llm_init can tell whether it has missed any. */
static enum tracker_state decide(enum tracker_state state, bool wanted, const char *text)
{
    if (tracker_has_started() && (state == TRACKER_UNSET || state == TRACKER_BRIEF))
        state = init_child() ? TRACKER_ON : TRACKER_OFF;
    if (state == TRACKER_ON)
        add_options(text);
    if (life.tried || life.refused || !seccomp_allows_files() || !is_wanted(text, wanted))
        return state;

    life.tried = true;
    if (state == TRACKER_OFF)
        losses_add_blind_spot(WIRE_BLIND_LATE_START);
    life_setup.problem = life_start(NULL);
    return life_setup.problem ? TRACKER_OFF : TRACKER_ON;
}

static bool resolve_state(bool wanted, const char *text, enum tracker_state if_unwanted)
{
    const int saved = errno;
    tracker_become_busy();
    if (hooks_get_ready)
        hooks_get_ready();
    if (!tracker_has_started())
        seccomp_read_environment();
    const uint64_t signals = os_block_signals(); /* a handler that jumped would leave the state locked */
    const enum tracker_state state = decide(lock_state(), wanted, text);
    tracker_state_page.state = state == TRACKER_UNSET ? if_unwanted : state;
    os_restore_signals(signals);
    tracker_leave();
    errno = saved;
    return state == TRACKER_ON;
}

/* A child without a segment has called vfork, and this one merely borrows its memory. */
static bool borrows_memory(void)
{
    return tracker_state_page.forked != 0 && tracker_state_page.forked != os_pid();
}

bool tracker_stays_brief(void)
{
    if (tracker_read_state() == TRACKER_BRIEF)
        return brief_child_may_go_on() || borrows_memory();
    if (life.gave_up || life.refused || borrows_memory())
        return false;
    tracker_become_busy();
    const bool is_brief = brief_child_begin();
    if (is_brief) {
        tracker_state_page.forked = os_pid();
        tracker_state_page.state = TRACKER_BRIEF;
    }
    tracker_leave();
    return is_brief;
}

bool tracker_runs_beside_sanitizer(void)
{
    return __asan_init || __tsan_init || __msan_init;
}

bool tracker_wake(void)
{
    /* While llm_init starts the tracker it may wait for the loader's lock, so nobody may wait for it. */
    if (!tracker_has_started() && tracker_state_page.state == TRACKER_STARTING)
        return false;
    /* A sanitizer allocates as it starts, when the libc functions that it intercepts do not work yet. */
    if (!tracker_has_started() && tracker_runs_beside_sanitizer()) {
        tracker_state_page.state = TRACKER_OFF;
        return false;
    }
    return !borrows_memory() && resolve_state(false, NULL, TRACKER_OFF);
}

bool tracker_start(bool wanted, const char *text)
{
    return self.busy ? tracker_read_state() == TRACKER_ON : resolve_state(wanted, text, TRACKER_UNSET);
}

void tracker_stop(void)
{
    if (tracker_has_started() && tracker_is_on()) {
        losses_count(WIRE_LOSS_BLOCKS);
        tracker_retire(WIRE_EXITING);
    }
    life.refused = true;
    tracker_state_page.state = TRACKER_OFF;
}

void tracker_abandon_call(void)
{
    locks_abandon();
    if (self.thread && tracker_read_state() == TRACKER_ON && !thread_recover(self.thread))
        losses_count(WIRE_LOSS_BLOCKS);
    tracker_leave();
}

void tracker_before_fork(void)
{
    if (tracker_try_to_enter()) {
        inherited_save();
        backlog_prepare();
        brief_child_prepare();
        tracker_leave();
    }
}

/* A signal handler has forked, and the call that it interrupted may go on in the child too. */
static void leave_parents_segment(void)
{
    SPARSE static struct wire_header header;
    if (life.gave_up)
        return;
    memcpy(&header, segment.header, sizeof header);
    os_blank(segment.header, segment.size);
    memcpy(segment.header, &header, sizeof header);
    inherited_forget();
}

void tracker_after_fork(void)
{
    if (segment_is_mine())
        return; /* an earlier handler has allocated */
    if (tracker_has_started() && tracker_state_page.state != TRACKER_OFF) {
        tracker_state_page.state = TRACKER_UNSET;
        tracker_state_page.forked = os_pid();
        /* A mapping's hook that a handler has interrupted must not go on in the parent's segment. */
        ranges_after_fork();
        if (self.busy)
            leave_parents_segment();
        else if (ranges_are_interrupted())
            tracker_wake_child();
    } else {
        tracker_state_page.state = TRACKER_OFF;
        forget_other_threads();
    }
}

void tracker_refuse_start(void)
{
    life.refused = true;
}
