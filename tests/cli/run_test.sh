#!/bin/bash
# llmtop run --headless: starting the program, leaving it alone, and telling how it ended.
# shellcheck disable=SC2016 # scripts for inner shells are in single quotes

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

run() {
    llmtop run --headless "$@"
}

library() {
    echo "$(realpath "$BUILD_DIR")/.libs/libllm.so.0"
}

test_the_status_is_the_programs() {
    expect_status 0 run true
    expect_equal "$(cat out err)" "" "output"
    expect_status 3 run -- sh -c 'exit 3'
    expect_status 3 env --ignore-signal=CHLD llmtop run --headless actor 'exit 3'
    expect_nothing_left
}

test_a_program_that_cannot_start_gives_126_or_127() {
    expect_status 127 run no-such-program
    expect_said "'no-such-program'.*PATH"
    expect_status 127 run ./missing
    expect_said "no such file"
    mkdir -m 000 locked
    PATH=$PWD/locked:$PATH expect_status 127 run no-such-program
    rmdir locked
    echo '#!/no/such/shell' >script
    expect_status 126 run ./script
    expect_said "Permission denied"
    chmod +x script
    expect_status 127 run ./script
    expect_said "interpreter"
    expect_nothing_left
}

test_streams_and_arguments_are_the_programs() {
    expect_status 0 run sh -c 'cat; echo "$@" >&2' sh --help --csv -- x <<<"input"
    expect_equal "$(cat out)/$(cat err)" "input/--help --csv -- x"
}

test_log_takes_both_streams_and_keeps_what_it_had() {
    echo before >log
    expect_status 0 run --log log sh -c 'echo one; echo two >&2'
    expect_equal "$(cat log out err | xargs)" "before one two"
}

test_no_descriptor_is_added_or_reopened() {
    expect_equal "$(run --csv files --save out.llm ls /proc/self/fd)" "$(ls /proc/self/fd)"
    expect_status 0 run sh -c 'test ! -e /proc/$$/fd/0' <&-
}

test_signal_mask_dispositions_and_group_are_inherited() {
    local odd=(env "--ignore-signal=CHLD,HUP" --block-signal=USR2) show=(grep -E '^(Sig(Blk|Ign)|NSpgid|NSsid)' /proc/self/status)
    expect_equal "$(run "${show[@]}")" "$("${show[@]}")"
    expect_equal "$("${odd[@]}" llmtop run --headless "${show[@]}")" "$("${odd[@]}" "${show[@]}")"
}

test_the_environment_gains_three_variables() {
    env | grep -v '^_=' | sort >plain
    run env | grep -v '^_=' | sort >tracked
    expect_equal "$(comm -13 plain tracked | cut -d= -f1 | xargs)" "ASAN_OPTIONS LD_PRELOAD LLM_RUN"
    expect_equal "$(comm -23 plain tracked | sed -E '/^(LD_PRELOAD|ASAN_OPTIONS)=/d')" "" "lost variables"
}

# Root would preload a copy of a library that others cannot read.
use_public_library() {
    chmod 755 .
    install -m 755 "$(library)" .
    export LLM_LIBRARY
    LLM_LIBRARY=$(pwd -P)/libllm.so.0
}

test_the_tracker_is_preloaded_first_and_once() {
    use_public_library
    expect_equal "$(LD_PRELOAD='libm.so.6 libdl.so.2' run printenv LD_PRELOAD)" "$LLM_LIBRARY:libm.so.6 libdl.so.2"
    expect_equal "$(run llmtop run --headless printenv LD_PRELOAD)" "$LLM_LIBRARY"
    expect_nothing_left
}

test_a_sanitizer_runtime_stays_in_front() {
    use_public_library
    # Only the name matters, so the loader may complain that there is no such file.
    expect_equal "$(LD_PRELOAD=./libasan.so.8:libm.so.6 run printenv LD_PRELOAD 2>err)" "./libasan.so.8:$LLM_LIBRARY:libm.so.6"
}

test_tag_sets_come_before_other_options() {
    export LLM_OPTIONS=-LLMTAGSETS=AssetClasses
    run --tagsets assets --save out.llm actor 'asset /Game/Hero 4096'
    expect_equal "$(figure out.llm '[(.sets | keys[]), .sets.Assets["/Game/Hero"].bytes] | join(" ")')" "Assets Functions Modules 4096"
}

test_a_relative_folder_holds_after_a_change_of_directory() {
    mkdir elsewhere
    LLM_DIR=segments run --save out.llm sh -c 'cd elsewhere && exec actor "hold Audio 1234"'
    expect_equal "$(figure out.llm .default.Audio.bytes)" 1234
    expect_equal "$(ls elsewhere)" ""
}

test_the_library_is_found_beside_a_moved_executable() {
    chmod 755 .
    mkdir -m 755 'my tools'
    cp "$BUILD_DIR/llmtop" "$(library)" 'my tools'
    expect_match "$('my tools/llmtop' run --headless cat /proc/self/maps)" '/my tools/libllm\.so\.0$'
}

test_llm_library_names_the_library() {
    chmod 755 .
    mkdir -m 755 plain a:b
    cp "$(library)" plain
    cp "$(library)" a:b
    expect_equal "$(LLM_LIBRARY=plain/libllm.so.0 run printenv LD_PRELOAD)" "$(pwd -P)/plain/libllm.so.0"
    LLM_LIBRARY=a:b/libllm.so.0 expect_status 125 run touch started
    expect_said "colon.*LLM_LIBRARY"
    LLM_LIBRARY=missing.so expect_status 125 run touch started
    expect_said "LLM_LIBRARY names 'missing.so': No such file"
    [ ! -e started ] || fail "the program ran"
    expect_nothing_left
}

test_a_bad_folder_or_output_fails_before_the_program_starts() {
    touch plain
    mkdir -m 777 open
    for folder in plain open missing/segments; do
        LLM_DIR=$folder expect_status 125 run touch started
        expect_said "$folder.*LLM_DIR"
    done
    for option in --csv --save --log; do
        expect_status 125 run $option plain/below touch started
        expect_said plain/below
    done
    [ ! -e started ] || fail "the program ran"
    expect_nothing_left
}

test_a_full_segment_folder_fails_before_the_program_starts() {
    need_small_disk
    LLM_DIR=disk expect_status 125 on_small_disk 4k llmtop run --headless touch started
    expect_said "no room.*llmtop clean"
    [ ! -e started ] || fail "the program ran"
}

static_program() {
    need ldconfig
    [[ $(ldd "$(command -v ldconfig)" 2>&1) =~ statically|"not a dynamic" ]] || skip "ldconfig is not static here"
}

test_a_static_program_runs_and_gives_125() {
    static_program
    expect_status 125 run ldconfig --version
    expect_equal "$(cat out)" "$(ldconfig --version)"
    expect_said "ldconfig' is statically linked"
    expect_status 64 run ldconfig --no-such-option
    expect_nothing_left
}

test_a_wrapper_that_drops_the_tracker_gives_125() {
    expect_status 125 run env -i /bin/true
    expect_said "env went on by exec to a program that was not tracked"
    expect_nothing_left
}

test_a_setuid_program_runs_and_gives_125() {
    cp "$(command -v id)" id
    { [ "$(id -u)" = 0 ] && chown 65534 id && chmod u+s id && [ "$(./id -u)" = 65534 ]; } 2>/dev/null || skip "cannot make a setuid program"
    expect_status 125 run ./id -u
    expect_equal "$(cat out)" 65534
    expect_said "is setuid"
}

test_a_kill_is_told_with_the_largest_tags() {
    expect_status 137 run actor 'tags Small 9' 'hold Steady 2097152' 'hold Culprit 8388608' 'announce pid' 'raise 9'
    expect_said "actor \($(cat pid)\) was killed by SIGKILL"
    expect_equal "$(grep MiB err | head -n 2 | xargs)" "8.00 MiB Culprit 2.00 MiB Steady"
    expect_match "$(grep -A 1 'largest functions' err)" '10\.0[0-9] MiB  hold$'
    expect_said "'llmtop $(cat pid)'"
    expect_equal "$(figure "$(cat pid)" .state)" dead
}

test_a_kill_is_told_without_rounding_a_tag_to_zero() {
    expect_status 137 run actor 'hold Tiny 7' 'raise 9'
    expect_match "$(cat err)" '^ +<0\.01 MiB  Tiny$'
}

# Any reader would measure the process itself, so there is no watching for the moment. A busy machine needs more tries.
killed_and_measured() {
    run timeout --foreground -s KILL 0.5 actor 'hold Audio 33554432' 'announce pid' 'await never' 2>err
    test -s pid && holds "$(cat pid)" '.state == "dead" and .platform.Total.bytes > 33554432'
}

test_resident_values_outlast_a_kill_with_nobody_watching() {
    wait_until killed_and_measured
}

# stored_rss_exceeds PID BYTES: nobody holds a copy of the segment, so its reader can only show what run has stored.
stored_rss_exceeds() {
    cp --sparse=always "$LLM_DIR/$1"-*.llmseg copy && holds copy ".platform.Total.bytes > $2"
}

has_no_segment() {
    ! compgen -G "$LLM_DIR/$1-*" >/dev/null
}

# Neither growth nor an exit changes the folder. The second actor is only there to wait.
test_growth_and_an_exit_are_noticed_in_a_still_folder() {
    start_job llmtop run --headless sh -c 'actor "announce pid" "await grow" "hold Audio 67108864" "await leave" &
        exec actor "await go"'
    child=$(announced pid)
    wait_until stored_rss_exceeds "$child" 0
    touch grow
    wait_until stored_rss_exceeds "$child" 67108864
    touch leave
    wait_until has_no_segment "$child"
    touch go
    finish_job 0
    expect_nothing_left
}

test_a_killed_descendant_is_kept_and_named() {
    expect_status 0 run sh -c 'actor "hold Audio 1234" "announce pid" "raise 9"; exit 0'
    expect_said "actor \($(cat pid)\) was killed.*'llmtop $(cat pid)'"
    expect_equal "$(figure "$(cat pid)" .default.Audio.bytes)" 1234
}

test_the_largest_killed_descendant_is_named_with_its_size() {
    expect_status 0 run sh -c 'for _ in 1 2 3 4; do actor "raise 13"; done
        actor "hold Audio 8388608" "announce pid" "raise 9"; actor "raise 13"; exit 0'
    expect_said "actor \($(cat pid)\) was killed with a heap of 8\.0[0-9] MiB; open it with 'llmtop $(cat pid)'"
    expect_equal "$(grep -c 'was killed' err)" 1
    expect_said "likewise 5 more"
}

# For longer than the run goes between two looks at the size of a heap.
audio_is_long_captured() {
    [ "$(grep -rhs Audio csv | wc -l)" -ge 30 ]
}

test_a_killed_descendant_whose_segment_is_gone_is_still_named() {
    # shellcheck disable=SC2016 # expanded by the inner shell
    start_job llmtop run --headless --csv csv --format long --interval 0.05 sh -c 'actor "hold Audio 8388608" "announce pid" "await never"
        for _ in $(seq 20); do actor "raise 13"; done; exit 0'
    victim=$(announced pid)
    wait_until audio_is_long_captured
    kill -KILL "$victim"
    finish_job 0
    expect_match "$(cat job.err)" "actor \($victim\) was killed"
    if grep -q "'llmtop $victim'" job.err; then
        expect_equal "$(figure "$victim" .state)" dead
    else
        expect_match "$(cat job.err)" "\($victim\) was killed, last seen with a heap of 8\.0[0-9] MiB; its segment is gone"
    fi
}

test_signals_to_llmtop_are_passed_on_once() {
    start_job llmtop run --headless actor 'catch 1' 'catch 2' 'catch 10' 'announce pid' 'await never'
    announced pid >/dev/null
    sent=0
    for signal in HUP INT USR1; do
        kill -$signal "$job"
        wait_until has_lines $((++sent)) job.out
    done
    kill -TERM "$job"
    finish_job 143
    expect_equal "$(xargs <job.out)" "01 02 10"
    expect_match "$(cat job.err)" "killed by SIGTERM"
}

test_a_daemon_is_named_and_not_waited_for() {
    on_exit 'touch go'
    expect_status 0 run sh -c 'actor "announce pid" "await go" & until test -s pid; do :; done'
    expect_said "actor \($(cat pid)\) lives on.*'llmtop $(cat pid)'"
    expect_equal "$(figure "$(cat pid)" .state)" live
    touch go
    wait_until has_ended "$(cat pid)"
    expect_nothing_left
}

# The shell ends before its child has a segment. llmtop waits only a moment for that, so a busy machine needs more tries.
names_a_young_daemon() {
    run sh -c 'actor "await go" &' 2>err
    grep -q "lives on" err
}

test_a_daemon_that_has_only_just_forked_is_named_too() {
    on_exit 'touch go'
    wait_until names_a_young_daemon
    touch go
    wait_until has_no_segment '*'
}

few_files_left() {
    [ "$(find "$LLM_DIR" -type f | wc -l)" -le 5 ]
}

test_thousands_of_short_processes_are_collected_as_they_go() {
    need make
    printf 'all: %s\n\t@actor "announce pid" "await go"\njob%%:\n\t@sh -c "/bin/true; exit"\n' "$(seq -f job%g 1000 | xargs)" >Makefile
    start_job env -u MAKEFLAGS llmtop run --headless --csv files --interval 1000 make -s -j8
    until test -s pid || has_ended "$job"; do sleep 0.1; done # on a slow disk this outlasts wait_until
    wait_until few_files_left
    touch go
    finish_job 0
    expect_equal "$(cat job.err)" ""
    expect_equal "$(find files -name 'LLM_*' | wc -l)" 1 "processes with CSV files"
    expect_nothing_left
}

test_the_largest_tags_go_by_their_own_bytes() {
    expect_status 137 run actor 'hold Meshes/Static/Rock 3145728' 'hold Meshes 1048576' 'hold Net 2097152' 'raise 9'
    expect_equal "$(grep MiB err | head -n 3 | xargs)" "3.00 MiB Meshes/Static/Rock 2.00 MiB Net 1.00 MiB Meshes"
    expect_no_match "$(cat err)" 'Static$'
}

test_nollm_is_named_as_the_cause() {
    expect_status 125 run true -NOLLM
    expect_said "-NOLLM in the program's arguments"
    expect_no_match "$(cat err)" ulimit
    LLM_OPTIONS="LLM.LLMWriteInterval=1 -nollm" expect_status 125 run true
    expect_said "-NOLLM in .LLM_OPTIONS"
}

run_tests
