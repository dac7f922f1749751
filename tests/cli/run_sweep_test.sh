#!/bin/bash
# Who may remove a segment, and when: none goes before its run has read it, and none stays for ever.
# shellcheck disable=SC2016 # scripts for inner shells are in single quotes

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

segments() {
    find "$LLM_DIR" -name '*.llmseg' | wc -l
}

has_at_most() {
    [ "$(segments)" -le "$1" ]
}

# llmtop is stopped meanwhile, so it reads none of them early.
test_a_killed_worker_is_judged_however_many_die_after_it() {
    start_job llmtop run --headless --budget Heap=10M sh -c 'kill -STOP $PPID
        actor "hold Audio 20000000" "raise 9"
        for _ in $(seq 40); do actor "hold Audio 300000" "raise 9"; done
        llmtop run --headless true; llmtop clean
        kill -CONT $PPID; exec actor "announce pid" "await go"'
    on_exit "touch go; kill -CONT $job"
    announced pid >/dev/null
    wait_until has_at_most 17
    touch go
    finish_job 124
    expect_equal "$(segments)" 16 segments
}

# The run that would have collected it is killed.
test_a_host_removes_an_exited_segment_that_no_run_will_collect() {
    start_job llmtop run --headless sh -c 'kill -STOP $PPID; exec actor "announce pid"'
    on_exit "kill -CONT $job"
    wait_until has_ended "$(announced pid)"
    LLM_OPTIONS=-LLM actor
    expect_equal "$(segments)" 2 "segments of the shell and the actor"
    kill -KILL "$job"
    finish_job 137 2>/dev/null
    LLM_OPTIONS=-LLM actor
    expect_equal "$(segments)" 0 segments
}

test_runs_that_are_killed_in_a_loop_leave_no_pile() {
    local round
    for round in {1..20}; do
        expect_status 137 llmtop run --headless sh -c 'kill -KILL $PPID $$'
    done 2>/dev/null
    expect_between "$(segments)" 16 18 "segments after $round runs"
}

# The daemon has told the run that it is leaving, and is held inside exec until the run has given up its lock.
test_a_daemon_that_is_in_an_exec_as_the_run_ends_leaves_no_segment() {
    need cc
    cc -D_GNU_SOURCE -shared -fPIC -o slow.so -x c - -ldl <<'END'
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>
int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    close(creat("leaving", 0600));
    while (access("go", F_OK) != 0)
        usleep(1000);
    return ((__typeof__(execvpe) *)dlsym(RTLD_NEXT, "execvpe"))(file, arguments, (char *[]){NULL});
}
END
    on_exit 'touch go'
    LD_PRELOAD=$PWD/slow.so llmtop run --headless sh -c \
        'actor "announce pid" "exec true" & until test -e leaving; do :; done' 2>err &
    wait_until test -e leaving
    wait_until eval '! compgen -G "$LLM_DIR/*.lock" >/dev/null'
    touch go
    wait $!
    wait_until has_ended "$(cat pid)"
    expect_nothing_left
}

run_tests
