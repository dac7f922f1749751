# shellcheck shell=bash
# What the tests of worlds share. They drive the puppet of the frames' tests with the lines of verbs.h.

# shellcheck source=tests/frames/lib.sh
source "$SOURCE_DIR/tests/frames/lib.sh"

# shellcheck disable=SC2034 # read by the tests
readonly BUDGET=0 CANDIDATES=1 PROXIES=2 LOD_SWITCHES=3 DRAW_CALLS=4 GPU_TIME=6 MESH=0 MATERIAL=1 TEXTURE=2

# feed WORLD LINE...
feed() {
    local line
    for line in "${@:2}"; do
        echo "world $1 $line"
    done
}

# frames WORLD COUNT MS [streaming]: time passes with each.
frames() {
    local i
    for ((i = 0; i < $2; i++)); do
        printf 'pass %s\nworld %s frame %s %s\n' "$3" "$1" "$3" "${4:-}"
    done
}

# Runs the lines of its input by the injected clock, and leaves dead.llmseg and its dump.json.
play() {
    need jq
    act_without_frames
    llmtop dump --json dead.llmseg >dump.json
}

# figures SHEET ROW COLUMN...: their values in dump.json, with spaces between.
figures() {
    jq -r --arg sheet "$1" --arg row "$2" '.sheets[$sheet].rows[$row].values as $values
        | [$ARGS.positional[] as $column | if $values | has($column) then $values[$column] else "absent" end]
        | map(tostring) | join(" ")' --args "${@:3}" <dump.json
}

# expect_near ACTUAL EXPECTED TOLERANCE WHAT
expect_near() {
    awk -v a="$1" -v b="$2" -v most="$3" 'BEGIN {exit !(a == a + 0 && a - b <= most && b - a <= most)}' ||
        fail "$4 is $1, not $2"
}

# The slope of the lines "SECONDS BYTES" of its input, by the normal equations.
least_squares() {
    awk 'NR == 1 {start = $1}
         {x = $1 - start; sx += x; sy += $2; sxx += x * x; sxy += x * $2}
         END {printf "%.3f\n", (NR * sxy - sx * sy) / (NR * sxx - sx * sx)}'
}

# Four seconds of a client and a server that feed every kind of figure.
story() {
    feed Server server "report $BUDGET 50000000" 'in 1 1000' "retain $MESH 1 1048576" 'ready 30'
    feed Lobby "report $BUDGET 25000000" "report $CANDIDATES 9" "report $PROXIES 40" "report $LOD_SWITCHES 6" \
        "report $DRAW_CALLS 100" "report $GPU_TIME 4000000" 'in 1 4096' 'in 2 8192' preload preload preload \
        "retain $MESH 1 1048576" "retain $MESH 1 1048576" "retain $TEXTURE 1 2097152" "retain $TEXTURE 2 4096" mark
    frames Lobby 50 20
    feed Lobby 'out 1' 'preloaded 1' 'preloaded 0' pressure 'presented 80' 'rebuild 7 2' mark
    frames Lobby 5 40 streaming
    feed Lobby "release $TEXTURE 2" 'in 1 4096' "report $LOD_SWITCHES 2" "report $DRAW_CALLS 300" 'rebuild 9 4 Old'
    frames Server 20 40
    feed Lobby mark
    frames Lobby 100 20
}
