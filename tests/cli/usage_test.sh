#!/bin/bash
# Help, the version, and wrong usage.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

subcommands() {
    llmtop --help | sed -n 's/^  \([a-z]\+\)  .*/\1/p'
}

# refused MESSAGE ARGUMENT...
refused() {
    expect_status 2 llmtop "${@:2}"
    expect_said "$1"
    expect_equal "$(cat out)" "" "standard output"
}

test_version_is_the_package_version() {
    expect_equal "$(llmtop --version)" "llmtop $(sed -n 's/^AC_INIT(.llmtop., .\([^]]*\).*/\1/p' "$SOURCE_DIR/configure.ac")"
}

test_help_lists_the_subcommands() {
    expect_equal "$(subcommands | sort | xargs)" \
        "attach check clean csv detach diff dump exec list pprof prometheus record report run scan stacks trace"
}

test_each_subcommand_has_help_that_fits_80_columns() {
    for name in $(subcommands); do
        expect_status 0 llmtop "$name" --help
        expect_match "$(cat out)" "^Usage: llmtop $name"
        expect_no_match "$(cat out)" '.{81}|\(null\)'
    done
}

test_an_unknown_word_points_to_the_help() {
    refused "'lsit' is not a subcommand.*llmtop --help" lsit
    refused "unknown option '--nope'.*llmtop --help" --nope
    refused "unknown option '--jso'.*llmtop dump --help" dump 1 --jso
    refused "unknown option '-x'.*llmtop run --help" run -x true
}

test_a_missing_or_extra_argument_is_named() {
    refused "TARGET is missing" csv
    refused "COMMAND is missing" exec 1
    refused "PROGRAM is missing" run --headless --
    refused "'2' is one argument too many" dump --json 1 2
    refused "'all' is one argument too many" clean all
    refused "add --json" dump 1
    refused "-o FILE" record 1
}

test_a_bad_value_is_refused_with_a_good_one() {
    refused "--interval takes seconds.*'5x'" csv 1 --interval 5x
    refused "--interval takes seconds.*'-1'" csv 1 --interval -1
    refused "--count takes a whole number.*'0'" csv --count=0 1
    refused "--count takes a whole number" csv --count 99999999999999999999 1
    refused "--format takes ue or long, not 'xml'" csv 1 --format xml
    refused "--output needs a value" csv 1 -o
    refused "--count needs a value" csv 1 --count=
    refused "--json takes no value" dump --json=yes 1
    refused "cannot go to standard output.*--format long" csv 1 -o - --format ue
}

test_options_may_stand_anywhere_and_in_any_form() {
    dead_actor 'hold Audio 1000'
    llmtop csv -o - --count 1 "$dead" >expected
    expect_match "$(cat expected)" ',default,Audio,'
    for words in "$dead -o - --count 1" "--count=1 $dead --output=-" "-o- --count 1 -- $dead"; do
        # shellcheck disable=SC2086 # several words
        expect_equal "$(POSIXLY_CORRECT=1 llmtop csv $words)" "$(cat expected)" "csv $words"
    done
    llmtop record "$dead" --output=--odd
    expect_status 0 llmtop dump --json -- --odd
    refused "'--json' is one argument too many" dump -- "$dead" --json
    refused "'-' is one argument too many" dump "$dead" - --json
    expect_status 0 llmtop csv "$dead" -h --nope
}

test_the_words_after_the_program_are_its_own() {
    expect_equal "$(llmtop run --headless printf '%s ' --headless -h -- --nope)" "--headless -h -- --nope "
    expect_equal "$(llmtop run --headless -- printf '%s ' -- --help)" "-- --help "
}

test_an_option_is_never_abbreviated() {
    refused "unknown option '--inter=5'" csv 1 --inter=5
    refused "unknown option '--cou'" csv 1 --cou
    refused "unknown option '--b'" check 1 --b
    refused "unknown option '--js=1'" dump 1 --js=1
    refused "unknown option '-json'" dump 1 -json
}

test_run_starts_nothing_after_wrong_usage() {
    refused "no tag set 'Asets'; choose from Assets, AssetClasses" run --headless --tagsets Assets,Asets touch started
    refused "no tag set ''" run --headless --tagsets Assets, touch started
    refused "--csv needs a value" run --headless --csv -- touch started
    refused "add --save" run --headless --process sh touch started
    refused "add --csv" run --headless --format long touch started
    refused "add --csv DIR or --save" run --headless --interval 1 touch started
    refused "no capture to standard output" run --headless --csv - touch started
    refused "terminal.*--headless" run touch started
    [ ! -e started ] || fail "the program ran"
}

test_a_word_from_the_user_cannot_drive_the_terminal() {
    refused 'x1[bB]\[2J' $'\e[2J'
}

test_output_that_is_lost_is_a_failure() {
    expect_status 2 bash -c 'llmtop --help >/dev/full'
    expect_said "standard output: No space left"
    expect_status 2 bash -c 'llmtop --version >&-'
    expect_said "standard output"
}

test_help_is_a_word_too() {
    expect_equal "$(llmtop help)" "$(llmtop --help)"
    expect_equal "$(llmtop help csv)" "$(llmtop csv --help)"
    refused "'lsit' is not a subcommand" help lsit
}

test_a_program_in_place_of_a_target_points_to_run() {
    printf '#!/bin/sh\n' >game
    echo "just some words" >notes
    chmod +x game notes
    refused "'llmtop run -- ./game'" ./game --map Lobby
    refused "'llmtop run -- ./game'" game
    refused "'llmtop run -- actor'" actor
    refused "not a segment or a recording" ./notes
    expect_status 127 llmtop run --headless game
    expect_said "write './game'"
}

run_tests
