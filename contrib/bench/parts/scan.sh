# shellcheck shell=bash disable=SC2154 # run sets the variables
# The part that measures a scan of the heap, beside LeakSanitizer's check of the same program.

# scan_web ROW SHAPE COUNT [ENVIRONMENT...]: leaves the scan's milliseconds in `pause` and `time`.
scan_web() {
    local pid peak
    coproc web { exec env "${@:4}" "$programs/web" "$2" "$3"; }
    read -r pid <&"${web[0]}"
    "$programs/race" scan.json llmtop scan "$pid" --json >figures
    read -r _ peak <figures
    kill "$pid"
    wait "$pid" || true
    jq -e ".unreachable.blocks == 0 and .reachable.blocks >= $3" scan.json >/dev/null || die "the scan of a $2 is wrong"
    pause=$(jq .pause_ms scan.json) time=$(jq .duration_ms scan.json)
    sample "$1" pause ms "$pause"
    sample "$1" time ms "$time"
    sample "$1" "memory, against the heap" x "$peak * 1024 / ($3 * 112)"
}

# against_sanitizer ROW SHAPE COUNT [ENVIRONMENT...]
against_sanitizer() {
    local check
    check=$(./sanitized_web "$2" "$3")
    scan_web "$@"
    sample "$1" LeakSanitizer ms "$check / 1e6"
    sample "$1" "pause, against it" x "$pause / ($check / 1e6)"
    sample "$1" "time, against it" x "$time / ($check / 1e6)"
}

scan_webs() {
    local pause time shape few
    for shape in tree table list; do
        against_sanitizer "$shape of 1 million" $shape 1000000
        few=$time
        against_sanitizer "$shape of 10 million" $shape 10000000
        sample "$shape of 10 million" "time, against 1 million" x "$time / $few"
    done
    against_sanitizer "tracked tree of 10 million" tree 10000000 LD_PRELOAD="$libllm" LLM_OPTIONS=-LLM
    against_sanitizer "2 million with 11 pointers each" dense 2000000
}

part_scan() {
    gcc -O2 -D_GNU_SOURCE -fsanitize=leak -o sanitized_web "$bench_dir/web.c"
    each_round scan_webs
}
