# shellcheck shell=bash disable=SC2154 # run sets the variables
# The parts that measure llmtop itself.

# The mean of 20 starts each way, in turns.
time_starts() {
    local program start began between plain=0 tracked=0
    program=$(type -P true)
    for ((start = 0; start < 20; start++)); do
        began=${EPOCHREALTIME/./}
        "$program"
        between=${EPOCHREALTIME/./}
        llmtop run --headless -- "$program"
        tracked=$((tracked + ${EPOCHREALTIME/./} - between)) plain=$((plain + between - began))
    done
    sample true plain ms "$plain / $start / 1000"
    sample true added ms "($tracked - $plain) / $start / 1000"
}

part_startup() {
    each_round time_starts
}

# Sets `segment` to the file of the one process that is tracked.
find_segment() {
    segment=$(compgen -G "$LLM_DIR/*.llmseg")
}

# If the part asks for one, keeps a console on the tracked job until that ends.
attach_console() {
    $attaches || return 0
    wait_for "the job to start" find_segment
    local name=${segment##*/}
    rm -f attached
    "$programs/terminal" watch llmtop "${name%%-*}" >attached &
    wait_for "the console" test -s attached
    expect "$segment" '.default.Heap.blocks > 1000'
}

time_console() {
    local cpu median slowest
    "$programs/terminal" time llmtop "$1" >figures
    read -r cpu median slowest <figures
    sample console "CPU time" "% of a core" "$cpu"
    sample console "median key" ms "$median"
    sample console "slowest key" ms "$slowest"
}

# sprawl WHAT OPTIONS: starts the program, and leaves its PID in `pid`.
sprawl() {
    rm -f ready
    LLM_OPTIONS=$2 "$programs/sprawl" "$1" >ready &
    pid=$!
    wait_for "the $1" test -s ready
}

part_console() {
    sprawl mappings -LLM
    [ "$(wc -l <"/proc/$pid/maps")" -ge 10000 ] || die "the kernel has merged the mappings"
    expect $pid '.platform.Total.bytes >= 4 * 1073741824 and .default.Mappings.blocks >= 10000'
    each_round time_console $pid
}

time_idle_console() {
    local first_screen in_view
    "$programs/terminal" assets llmtop "$1" >figures
    read -r first_screen in_view <figures
    sample "the first screen" "CPU time" "% of a core" "$first_screen"
    sample "the assets in view" "CPU time" "% of a core" "$in_view"
}

part_idle() {
    sprawl assets '-LLM -LLMTAGSETS=Assets'
    expect $pid '(.sets.Assets | length) >= 99000'
    each_round time_idle_console $pid
}

# time_tree ROW PID
time_tree() {
    sample "$1" "CPU time" "% of a core" "$("$programs/terminal" alone llmtop --tree "$2")"
}

part_tree() {
    local kind
    for kind in idle busy; do
        sprawl $kind-workers -LLM
        [ "$(llmtop dump --json --tree $pid | jq '.processes | length')" = 200 ] || die "the tree lacks some processes"
        each_round time_tree "200 $kind processes" $pid
        kill $pid
    done
}

# time_report PID...
time_report() {
    local check report
    race_pair llmtop check --all --budget Heap=1G "$@" ::: llmtop report -o report.html "$@"
    grep -q "passed: 0 over, $# within" plain/out || die "check did not judge $# processes"
    [ "$(grep -Fow -f <(printf '%s\n' "$@") tool/report.html | sort -u | wc -l)" = $# ] ||
        die "the report does not name $# processes"
    { read -r check _ && read -r report _; } <figures
    sample "$# processes" check s "$check / 1e6"
    sample "$# processes" report s "$report / 1e6"
    sample "$# processes" "report, against check" x "$report / $check"
}

is_asleep() {
    [[ $(<"/proc/$1/wchan") = *nanosleep* ]]
}

part_report() {
    local pids=() pid
    while [ ${#pids[@]} -lt 200 ]; do
        LD_PRELOAD=$libllm sleep 3600 &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        wait_for "a process to start" is_asleep "$pid"
    done
    (each_round time_report "${pids[@]}") # a race waits for all of its shell's children
}
