#!/bin/bash
# The segment folder: who may use it, and what a program meets when it is unusable or changes under it.
# shellcheck source=tests/hook/lib.sh
. "$SOURCE_DIR/tests/hook/lib.sh"

# expect_refused CAUSE: run starts nothing, a linked program runs on untracked, and both say why.
expect_refused() {
    expect_status 125 timeout 30 llmtop run --headless touch started
    expect_match "$(cat err)" "^llmtop: .*($1)"
    expect_match "$(cat err)" 'LLM_DIR'
    [ ! -e started ] || fail "the program ran"

    start_probe rules ordinary -LLM 2>said
    expect_match "$(cat said)" "^libllm: not tracking: .*$LLM_DIR.*($1).*LLM_DIR"
    expect_status 2 llmtop exec "$probe" 'tagset Assets on'
    stop_probe
    [ ! -d "$LLM_DIR" ] || expect_equal "$(segments)" 0 segments
}

need_root() {
    touch given
    { [ "$EUID" = 0 ] && chown 65534 given 2>/dev/null; } || skip "only root can give files away"
}

test_the_folder_is_0700_and_its_files_0600() {
    umask 0
    start_probe llmtop run --headless rules ordinary
    expect_equal "$(stat -c %a "$LLM_DIR" "$LLM_DIR"/*.llmseg "$LLM_DIR"/*.lock | xargs)" "700 600 600" "under run"
    stop_probe
    rmdir "$LLM_DIR"
    observe rules ordinary
    expect_equal "$(stat -c %a "$LLM_DIR" "$LLM_DIR"/* | xargs)" "700 600" "when linked"
}

test_a_small_program_takes_a_few_pages_of_the_folder() {
    observe rules ordinary
    expect_between $(($(stat -c '%b * %B' "$LLM_DIR"/*.llmseg) / $(getconf PAGESIZE))) 1 12 pages
}

test_a_folder_without_a_parent_is_refused() {
    LLM_DIR=$PWD/missing/segments expect_refused 'No such file'
}

test_a_folder_that_others_may_write_is_refused() {
    mkdir -m 770 "$LLM_DIR"
    expect_refused 'others may write'
}

test_a_folder_of_another_user_is_refused() {
    need_root
    install -d -m 700 -o 65534 "$LLM_DIR"
    expect_refused 'another user'
}

test_a_link_to_a_folder_is_not_followed() {
    mkdir -m 700 elsewhere
    ln -s elsewhere "$LLM_DIR"
    expect_refused 'symbolic link'
    LLM_DIR=$LLM_DIR/ expect_status 125 llmtop run --headless true
    expect_equal "$(ls -A elsewhere)" "" "files behind the link"
}

test_clean_follows_no_link() {
    mkdir -m 700 "$LLM_DIR"
    echo precious >kept
    ln -s "$PWD/kept" "$LLM_DIR/1-1.llmseg"
    ln -s "$PWD/kept" "$LLM_DIR/run-1.lock"
    llmtop clean >/dev/null
    expect_equal "$(cat kept)" precious
}

test_a_read_only_folder_is_refused() {
    mount_folder ro
    expect_refused 'Read-only'
}

test_a_full_folder_is_refused() {
    mount_folder size=256k
    fill_folder
    expect_refused 'no room|No space'
}

test_a_folder_that_fills_up_costs_detail_and_is_warned_of() {
    mount_folder size=1m
    observe rules outgrow_the_folder -LLMTAGSETS=Assets
    fill_folder
    tell_probe grow
    look
    expect_tag Early 1001 2
    expect_figure '[.default | to_entries[] | select(.key | test("^Late|^.other")).value.bytes] | add' 20000
    expect_figure '.losses | [.Tags, .Records, .Mappings, .Children | . > 0]' '[true,true,true,true]'
    expect_warning "room in the segment's folder"
    llmtop record "$probe" -o past.llm --count 50 --interval 0.001
    llmtop exec "$probe" 'tagset AssetClasses on' 'stat llmfull' >/dev/null
    stop_probe
    expect_equal "$(segments)" 0 segments
}

test_a_program_outlives_its_file() {
    start_probe busy -LLM
    llmtop record "$probe" -o run.llm --interval 0.05 8>&- &
    local recorder=$!
    wait_until llmtop dump --json run.llm &>/dev/null
    rm "$LLM_DIR"/*
    tell_probe rest
    stop_probe
    wait $recorder
    probe=run.llm look
    expect_figure .state exited
    expect_tag Kept 60000 600
    expect_no_files
}

test_a_run_outlives_its_folder() {
    start_probe llmtop run --headless --save run.llm busy
    wait_until llmtop dump --json run.llm &>/dev/null
    rm -r "$LLM_DIR"
    tell_probe rest
    stop_probe
    probe=run.llm look
    expect_tag Kept 60000 600
    expect_losses '{}'
    expect_no_files
}

test_a_linked_setuid_program_takes_no_switch_from_its_caller() {
    need_root
    chmod 755 .
    cp "$LIBRARY" .
    compile setuid probes/rules.c "-Wl,-rpath,$PWD" "${WITH_TRACKER[@]}" -ldl
    chown 65534 setuid
    chmod u+s setuid
    LLM_OPTIONS=-LLM start_probe ./setuid ordinary -LLM 2>said
    grep -Eq '^Uid:.0.65534' "/proc/$probe/status" || skip "setuid has no effect here"
    expect_match "$(cat said)" "a setuid program takes no switches"
    expect_status 2 llmtop exec "$probe" 'tagset Assets on'
    expect_match "$(cat err)" "not tracked"
    stop_probe
    expect_status 125 llmtop run --headless ./setuid ordinary </dev/null
    expect_match "$(cat err)" 'is setuid'
    expect_no_files
}

run_tests
