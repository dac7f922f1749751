# shellcheck shell=bash disable=SC2034,SC2154,SC2164 # run sets -e, and shares its variables
# A real game under --graphics, which implies --cpu, against the same game under tracking alone.

# The inner race gives the game's own CPU time, and the outer one adds llmtop's.
compare_game() {
    local played=(-- "$programs/race" /dev/null "${game[@]}") plain_all all plain_own own
    race_pair llmtop run --headless "${played[@]}" ::: llmtop run --headless --graphics "${played[@]}"
    ! grep -E 'saw no frame|without --graphics' errors >&2 || die "llmtop did not see the game's frames"
    { read -r plain_all _ && read -r all _; } <figures
    read -r plain_own _ <plain/out
    read -r own _ <tool/out
    sample Godot "CPU time" x "$own / $plain_own"
    sample Godot "with llmtop's own" x "$all / $plain_all"
    sample Godot "plain CPU time" s "$plain_own / 1e6"
}

part_game() {
    games_start_display
    disown "$display_pid" # race_pair waits for every job
    trap 'kill "$display_pid"; end_background_jobs' EXIT
    rm -rf input && mkdir input && cd input
    games_godot 1000
    cd ..
    each_round compare_game
}
