#!/bin/bash
# No output replaces an input, another output or a file of another kind.
# shellcheck source=common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

KINDS=(save log run_junit check_junit record report trace stacks prometheus)

# write KIND FILE [OPTION]...
write() {
    local kind=$1 file=$2 run=(llmtop run --headless) program=(-- actor 'hold Audio 10' 'announce started')
    shift 2
    case $kind in
    save) "${run[@]}" --save "$file" "$@" "${program[@]}" ;;
    log) "${run[@]}" --log "$file" "$@" -- sh -c 'echo "Loading, please wait"; touch started' ;;
    run_junit) "${run[@]}" --junit "$file" --budget Audio=1M "$@" "${program[@]}" ;;
    check_junit) llmtop check target.llm --junit "$file" --budget Audio=1M "$@" ;;
    prometheus) llmtop prometheus target.llm --once -o "$file" "$@" ;;
    *) llmtop "$kind" target.llm -o "$file" "$@" ;;
    esac
}

make_target() {
    write save target.llm
    rm started
}

# expect_refused FILE COMMAND...: it fails before any program starts, and the file stays as it was.
expect_refused() {
    local file=$1 before status=0
    shift
    before=$(cksum "$file")
    rm -f started
    "$@" >out 2>err || status=$?
    [[ $status == 2 || $status == 125 ]] || fail "'$*' gave status $status: $(cat err)"
    expect_equal "$(cksum "$file")" "$before" "the file after '$*'"
    [ ! -e started ] || fail "'$*' started the program"
}

# The file format that a kind of output has.
format_of() {
    case $1 in
    save | record) echo recording ;;
    *_junit) echo junit ;;
    *) echo "$1" ;;
    esac
}

test_each_output_replaces_its_own_kind_and_no_other() {
    make_target
    local kind other
    for kind in "${KINDS[@]}"; do
        : >"$kind.file" # as from mktemp
        expect_status 0 write "$kind" "$kind.file"
        [ -s "$kind.file" ] || fail "$kind wrote nothing"
    done
    for kind in "${KINDS[@]}"; do
        for other in "${KINDS[@]}"; do
            if [ "$(format_of "$kind")" = "$(format_of "$other")" ]; then
                expect_status 0 write "$kind" "$other.file"
            else
                expect_refused "$other.file" write "$kind" "$other.file"
            fi
        done
    done
}

test_programs_captures_and_other_files_are_kept() {
    make_target
    cp /bin/sh program
    printf '#!/bin/sh\necho hello\n' >script
    printf 'Total,Audio,\n2.00,1.00,\n' >./123 # not to be taken for a PID
    echo precious >./-
    gzip -c script >archive
    printf '<!DOCTYPE html>\n<p>My page\n' >index.html
    printf '<?xml version="1.0"?>\n<testsuites name="pytest"/>\n' >pytest.xml
    printf 'int year; // since 2026\nint day;\n' >main.c
    local kind file
    for kind in "${KINDS[@]}"; do
        for file in program script 123 archive; do
            expect_refused $file write "$kind" $file
        done
        for file in index.html pytest.xml main.c; do
            [ "$kind" = log ] || expect_refused $file write "$kind" $file
        done
    done
    expect_refused program write report program
    expect_said "'program' is a program; give -o another file"
    expect_status 0 write report -
}

test_inputs_are_kept_under_any_name() {
    make_target
    echo 'Audio=1M' >budgets
    echo 'function load = Loader' >rules
    : >empty
    ln -s budgets symbolic
    ln budgets hard
    local kind file
    for kind in save log run_junit check_junit report; do
        for file in budgets ./budgets symbolic hard; do
            expect_refused budgets write $kind $file --budgets budgets
            expect_said "'$file' is an input of this command"
        done
        expect_refused target.llm write "${kind/save/log}" target.llm --baseline target.llm
    done
    for kind in "${KINDS[@]}"; do
        expect_refused rules write "$kind" rules --rules rules
        expect_refused empty write "$kind" empty --rules empty
    done
}

test_the_log_spares_what_the_program_reads() {
    echo 'touch started' >job
    expect_refused job llmtop run --headless --log job -- sh job
    expect_said "'job' is an argument of the program"
    # shellcheck disable=SC2094 # that is the mistake
    expect_refused job llmtop run --headless --log job -- sh <job
    expect_said "'job' is the program's standard input"
    mkdir bin
    install job bin/task
    PATH=$PWD/bin:$PATH expect_refused bin/task llmtop run --headless --log bin/task -- task
    expect_said "'bin/task' is the program itself"
}

test_a_log_of_any_text_grows() {
    printf '{"level":"info","message":"ready"}\n' >json
    printf 'size,seconds\n1,0.25\n2,0.50\n' >table
    printf '\e[32mok\e[m caf\xe9\r\n' >coloured
    truncate -s 100 rotated
    echo later >>rotated
    local file
    for file in json table coloured rotated; do
        expect_status 0 write log $file
        expect_equal "$(tail -n 1 $file)" "Loading, please wait"
    done
}

test_two_outputs_cannot_share_a_file() {
    mkdir folder
    ln -s ../new folder/dangling
    local name
    for name in new ./new folder/../new folder/dangling; do
        expect_status 125 write save new --log $name
        expect_said "--save and --log both write to '$name'"
        expect_status 2 write run_junit new --log $name
        expect_status 2 write run_junit new --save $name
        [ ! -e new ] || fail "a file was written"
    done
    : >new
    expect_refused new write save new --log folder/dangling
    expect_status 0 write run_junit /dev/null --log /dev/null
}

test_a_recording_may_follow_its_own_baseline() {
    make_target
    cp target.llm before.llm
    write save target.llm --baseline target.llm --tolerance 100M 2>err || expect_no_match "$(cat err)" 'another file'
    cmp before.llm target.llm.1
}

test_streams_are_added_to() {
    make_target
    local kind
    for kind in report trace stacks; do
        expect_status 0 write $kind /dev/null
        expect_status 0 write $kind expected
        write $kind /dev/stdout 2>err | cmp - expected
        write $kind >(cat >piped) 2>err
        wait $!
        cmp piped expected
        echo earlier >journal
        write $kind /dev/stdout >>journal 2>err
        cmp journal <(echo earlier && cat expected)
        rm expected
    done
}

test_csv_files_get_new_names() {
    make_target
    echo precious >notes
    expect_refused notes llmtop csv target.llm -o notes
    expect_refused notes llmtop exec target.llm 'csv start notes'
    expect_refused notes llmtop run --headless --csv notes -- touch started
    llmtop csv target.llm -o files
    cksum files/* >before
    llmtop csv files/LLM_*.csv -o files 2>err
    llmtop exec target.llm 'csv start files' >out
    expect_equal "$(cksum files/* | grep -cFf before)" "$(wc -l <before)" "files that are as they were"
}

run_tests
