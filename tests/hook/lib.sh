# shellcheck shell=bash
# What the tests of the host share, beyond the tracker's.

# shellcheck source=tests/tracker/lib.sh
. "$SOURCE_DIR/tests/tracker/lib.sh"

export PATH=$BUILD_DIR/tests/hook/probes:$PATH
LIBC=${LIBC:-glibc}
SCRIPT=$(realpath "$0")
# shellcheck disable=SC2034 # read by the tests
readonly SCRIPT HERE=$SOURCE_DIR/tests/hook WITH_TRACKER=(-L"$BUILD_DIR/.libs" "-Wl,-rpath,$BUILD_DIR/.libs" -lllm)

# compile OUTPUT SOURCE [FLAG...]: as a user would. Without -fno-builtin the compiler deletes free(malloc(n)).
compile() {
    local compiler=(cc -std=gnu11)
    [[ $2 != *.cpp ]] || compiler=(c++ -std=gnu++17 -fsized-deallocation)
    need "${compiler[0]}"
    "${compiler[@]}" -O1 -fno-builtin -pthread -D_GNU_SOURCE -I"$SOURCE_DIR/include" -o "$1" "$HERE/$2" "${@:3}"
}

# observe PROGRAM ARG...: starts it, tracked, and looks at it.
observe() {
    start_probe "$@" -LLM
    look
}

expect_warning() {
    expect_match "$(figure '.warnings[]')" "$1"
}

expect_no_files() {
    expect_equal "$([ ! -e "$LLM_DIR" ] || ls -A "$LLM_DIR")" "" "what is left in the segment folder"
}

# status_of PID FIELD: from /proc/PID/status, without the unit.
status_of() {
    awk -v field="$2:" '$1 == field { print $2 }' "/proc/$1/status" 2>/dev/null || true
}

# mount_folder OPTIONS: makes the segment folder a tmpfs. It must be a test's first step, since it starts the test again
# in a mount namespace.
mount_folder() {
    if [ -z "${IN_NAMESPACE:-}" ]; then
        unshare -rm mount -t tmpfs tmpfs "$PWD" 2>/dev/null || skip "this user may not mount a tmpfs in a namespace"
        IN_NAMESPACE=1 ONLY=${FUNCNAME[1]} unshare -rm bash "$SCRIPT" >/dev/null || exit
        exit 0
    fi
    mkdir "$LLM_DIR"
    mount -t tmpfs -o "mode=700,$1" tmpfs "$LLM_DIR"
    on_exit "umount --lazy '$LLM_DIR'"
}

fill_folder() {
    ! cat /dev/zero >"$LLM_DIR/filler" 2>/dev/null || fail "the folder did not fill up"
}
