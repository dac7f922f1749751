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

part_console() {
    "$programs/sprawl" -LLM >ready &
    local pid=$!
    wait_for "4 GiB to be filled" test -s ready
    [ "$(wc -l <"/proc/$pid/maps")" -ge 10000 ] || die "the kernel has merged the mappings"
    expect $pid '.platform.Total.bytes >= 4 * 1073741824 and .default.Mappings.blocks >= 10000'
    each_round time_console $pid
}
