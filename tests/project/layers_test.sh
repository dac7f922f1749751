#!/bin/bash
# Includes flow one way, as doc/dev/architecture.md draws them.
# shellcheck source=../support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"

# A folder may include itself and what stands before it in its chain.
chains=(
    "base wire snapshot proc segment symbols inject frames worlds assets attribution scan cpu source profile recording
        csv target budget session export console term cli"
    "base wire tracker api hook"
    "base graphics"
)
# For -LLMCSV, the tracker samples itself and writes the files. For mlockall, it reads its own mappings.
exceptions=("api snapshot/*" "api segment/*" "api csv/write/ue_csv.h" "hook proc/procfs.h")

may_include() {
    local folder=$1 header=$2 chain exception
    [[ $header != *..* ]] || return 1
    for chain in "${chains[@]}"; do
        chain=${chain//$'\n'/ }
        [[ " $chain " == *" $folder "* && " ${chain%"$folder"*}$folder " == *" ${header%%/*} "* ]] && return
    done
    for exception in "${exceptions[@]}"; do
        # shellcheck disable=SC2053 # a pattern
        [[ "$folder $header" == $exception ]] && return
    done
    return 1
}

# Prints "FILE HEADER" for each include of one of our own headers under the folder.
own_includes() {
    (cd "$1" && grep -rE --include='*.[ch]' '^\s*#\s*include\s*"' -- *) | sed -E 's/:[^"]*"([^"]*)".*/ \1/'
}

wrong_way_includes() {
    local file header
    own_includes "$1" | while read -r file header; do
        may_include "${file%%/*}" "$header" || echo "$file includes $header"
    done | sort
}

test_includes_flow_one_way() {
    expect_match "$(own_includes "$SOURCE_DIR/src")" '^base/error.c base/error.h$'
    expect_equal "$(wrong_way_includes "$SOURCE_DIR/src")" "" "includes against the flow"
}

test_an_include_against_the_flow_is_caught() {
    mkdir -p src/{api,cli,session,new}
    printf '#include "%s"\n' segment/segment_reader.h csv/write/ue_csv.h export/json.h >src/api/a.c
    printf '#include "%s"\n' base/mem.h cli/a.h tracker/names.h >src/cli/a.c
    printf '#include "%s"\n' source/source.h console/state.h base/../cli/a.h >src/session/a.h
    printf '#include "%s"\n' base/mem.h >src/new/a.c
    expect_equal "$(wrong_way_includes src)" "api/a.c includes export/json.h
cli/a.c includes tracker/names.h
new/a.c includes base/mem.h
session/a.h includes base/../cli/a.h
session/a.h includes console/state.h"
}

test_headers_form_no_cycle() {
    own_includes "$SOURCE_DIR/src" | tsort >/dev/null
}

test_only_term_uses_curses_and_readline() {
    local folders
    folders=$(cd "$SOURCE_DIR/src" && grep -rlE '#\s*include\s*<(.*curses.*|term\.h|readline/.*)>' -- * | cut -d / -f 1)
    expect_equal "$(sort -u <<<"$folders")" term
}

run_tests
