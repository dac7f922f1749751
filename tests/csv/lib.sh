# shellcheck shell=bash disable=SC2034 # the variables are for the tests that source this
# A clean CSV capture, and ways to read what a filter makes of it.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
export TZ=UTC0
stamp=_Pid7_2026.12.25-08.00.00.csv
data=$SOURCE_DIR/tests/support/data

clean() {
    cat <<END
Untagged,Meshes/StaticMesh,Shaders,FMallocUnused,TrackedTotal,Total,Untracked,Meshes/Landscape,Lua,
10.25,200.50,30.00,-4.00,236.75,1240.00,1003.25,0.00,0.00,
10.25,208.00,31.00,-2.50,249.25,1250.00,1000.00,2.50,0.00,
11.00,204.00,32.00,1.00,258.25,1260.00,1001.75,2.50,7.75,
END
}

# series TARGET GROUP NAME [OPTION]...: the row's MiB at each moment.
series() {
    llmtop csv "$1" -o - "${@:4}" 2>err |
        awk -F, -v group="$2" -v name="$3" '$2 == group && $3 == name { print $4 == "" ? "n/a" : sprintf("%.2f", $4 / 1048576) }' | xargs
}

times_of() {
    llmtop csv "$@" -o - | sed 1d | cut -c 12-23 | uniq | xargs
}

# same_as FILE COMMAND...: the file reads the same, and with no warning, after that filter.
same_as() {
    "${@:2}" <"$1" >saved.txt
    ! cmp -s "$1" saved.txt || fail "'${*:2}' changes nothing"
    llmtop csv "$1" -o - | sort >expected
    expect_status 0 llmtop csv saved.txt -o -
    expect_equal "$(sort out)$(cat err)" "$(cat expected)" "after '${*:2}'"
}

# refused REGEX COMMAND...: what that filter makes of the clean file is refused.
refused() {
    clean >clean.csv
    "${@:2}" <clean.csv >bad.csv
    expect_status 2 llmtop dump --json bad.csv
    expect_said "bad.csv$1"
}

# ending NAME CELL CELL CELL: the clean file, with that column last.
ending() {
    paste -d '' <(clean) <(printf '%s\n' "$@")
}
