#!/bin/bash
# The manual keeps in step with the tables in the source, in both directions.
# shellcheck disable=SC2016 # the backticks are Markdown's
# shellcheck source=../support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
# shellcheck source=links.sh
source "$SOURCE_DIR/tests/project/links.sh"

doc=$SOURCE_DIR/doc

subcommands() {
    llmtop --help | sed -n 's/^  \([a-z]\+\)  .*/\1/p'
}

# options_of [SUBCOMMAND]
options_of() {
    llmtop "$@" --help | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p' | grep -vx -- --help || true
}

# The console's own list of commands, with their arguments, and of groups, which are indented further.
prompt_help() {
    llmtop exec "$SOURCE_DIR/tests/support/data/version1.llm" help | awk '/^[^ ]/ { listing = /^Commands/ } listing && /^ /'
}

# rendered PAGE: as plain text, with no line broken.
rendered() {
    need mandoc
    mandoc -T ascii -O width=1000 "$BUILD_DIR/$1" | sed 's/.\x08//g'
}

# first_cells: those in backticks, of the tables on standard input.
first_cells() {
    sed -n 's/\\|/\x01/g; s/^| \(`[^|]*\) |.*/\1/p' | grep -o '`[^`]*`' | tr -d '`' | tr '\001' '|'
}

# section FILE HEADING_REGEX
section() {
    awk -v heading="^## ($2)\$" '/^## / { inside = $0 ~ heading } inside' "$doc/$1"
}

# expect_same WHAT IN_THE_SOURCE IN_THE_MANUAL
expect_same() {
    [ -n "$2" ] || fail "found no $1"
    diff <(sort -u <<<"$2") <(sort -u <<<"$3") || fail "$1: '<' is only in the source, and '>' only in the manual"
}

test_the_pages_are_clean() {
    need mandoc
    mandoc -T lint -W warning "$BUILD_DIR/llmtop.1" "$BUILD_DIR/libllm.3"
    expect_no_match "$(rendered llmtop.1 && rendered libllm.3)" '`|\*\*|\]\(|^ *\||@(page|header|VERSION|docdir)'
}

test_every_link_leads_somewhere() {
    printf '%s\n' '## A heading' '[a](#a-heading) [b](#another) [c](gone.md)' >page.md
    expect_equal "$(broken_links ./page.md | xargs)" 'page.md: #another page.md: gone.md'
    expect_equal "$(broken_links "$SOURCE_DIR/README.md" "$doc"/*.md "$doc"/dev/*.md)" '' 'broken links'
}

test_each_subcommand_has_a_section() {
    expect_same subcommands "$(subcommands)" "$(sed -n 's/^## llmtop //p' "$doc/commands.md")"
    expect_same subcommands "$(subcommands)" "$(rendered llmtop.1 | sed -n 's/^   llmtop \([a-z]*\)$/\1/p')"
}

test_each_option_is_in_its_section_and_no_other_is() {
    local name option page shared
    page=$(rendered llmtop.1)
    shared=$(section commands.md 'Options for.*')
    for name in $(subcommands); do
        for option in $(options_of "$name"); do
            expect_match "$(section commands.md "llmtop $name")$shared" "${option}[^a-z-]"
            expect_match "$page" "${option}([^a-z-]|\$)"
        done
        for option in $(section commands.md "llmtop $name" | first_cells | grep -o '^--[a-z-]*' || true); do
            expect_match "$(options_of "$name")" "^$option\$"
        done
    done
    for option in $(first_cells <<<"$shared" | grep -o '^--[a-z-]*'); do
        expect_match "$(options_of check)" "^$option\$"
    done
}

test_the_prompt_commands_are_those_of_the_table() {
    local commands command page
    commands=$(prompt_help | awk -F '  +' '/^  [^ ]/ { print $2 }')
    expect_same "prompt commands" "$commands" "$(section console.md 'Commands and keys' | first_cells)"
    page=$(rendered llmtop.1 | sed -n '/^AT THE PROMPT/,$p')
    while read -r command; do
        [[ $page = *$'\n       '"$command"[$' \n']* ]] || fail "llmtop(1) lacks '$command'"
    done <<<"$commands"
}

test_libllm_3_has_every_exported_function() {
    local page hooks name
    page=$(rendered libllm.3)
    expect_same functions "$(grep '^llm_.*[^_]$' "$SOURCE_DIR/tests/project/exports.txt")" \
        "$(sed -n '/^FUNCTIONS/,$s/^ *[a-z0-9_]* \(llm_[a-z_]*\)(.*);$/\1/p' <<<"$page")"
    hooks=$(grep -Ev '^(#|$|llm_|exec|fexec)' "$SOURCE_DIR/tests/project/exports.txt") # the exec family is named as one
    for name in $hooks; do
        expect_match "$page" "\\<$name\\>"
    done
}

test_every_metric_is_documented() {
    expect_same metrics "$(sed -n 's/^ *{"\(llm_[a-z0-9_]*\)".*/\1/p' "$SOURCE_DIR/src/export/prometheus/prometheus.c")" \
        "$(first_cells <"$doc/prometheus.md" | grep ^llm_)"
}

# ours HEADING: what stands in backticks in the second column of that section of unreal.md.
ours() {
    section unreal.md "$1" | cut -s -d '|' -f 3 | grep -o '`[^`]*`' | tr -d '`'
}

test_what_unreal_users_are_sent_to_exists() {
    local names name headers switches commands
    headers=$(cat "$SOURCE_DIR"/include/llm/*.h)
    names=$(ours 'Memory macros|Stat macros' | grep -Eio '\<llm_[a-z_]+')
    for name in $names; do
        expect_match "$headers" "\\<$name\\>"
    done

    switches=$(section api.md 'Switching it on')
    names=$(ours Switches | sed 's/^-D//; s/=.*//')
    for name in $names; do
        expect_match "$switches$headers" "$name\\>"
    done

    commands=$(prompt_help | awk -F '  +' '{ print $2 }' && subcommands | sed 's/^/llmtop /')
    names=$(ours Commands)
    while read -r name; do
        expect_match "$commands" "^$name(\$| [[A-Z])"
    done <<<"$names"
}

run_tests
