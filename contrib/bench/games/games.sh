# shellcheck shell=bash
# Real games on a display of their own, offline, for the tests and the benchmark. Run these in an empty folder, to which
# the games write.

games_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
PATH=$PATH:/usr/games

# Exports DISPLAY and what chooses Mesa's software drivers, and sets $display_pid.
games_start_display() {
    local number
    mkfifo display
    Xvfb -displayfd 3 -screen 0 320x240x24 -nolisten tcp -noreset 3>display &>xvfb.log </dev/null &
    # shellcheck disable=SC2034 # for the caller to end it
    display_pid=$!
    read -r number <display
    rm display
    unset WAYLAND_DISPLAY
    VK_ICD_FILENAMES=$(echo /usr/share/vulkan/icd.d/lvp_icd*.json | tr ' ' :)
    export VK_ICD_FILENAMES DISPLAY=:$number LIBGL_ALWAYS_SOFTWARE=1 LP_NUM_THREADS=0 ALSOFT_DRIVERS=null
    export XDG_RUNTIME_DIR=$PWD
}

# games_godot FRAMES: sets $game to the command.
games_godot() {
    cp -r --no-preserve=mode "$games_dir/godot" .
    game=(env "HOME=$PWD" "FRAMES=$1" godot3-runner --path godot --audio-driver Dummy --fixed-fps 60)
}

# Likewise. The game ends once there is a file minetest/quit.
games_minetest() {
    cp -r --no-preserve=mode "$games_dir/minetest" .
    # shellcheck disable=SC2034 # for the caller
    game=(env "HOME=$PWD" minetest --config minetest/minetest.conf --world minetest --go)
}
