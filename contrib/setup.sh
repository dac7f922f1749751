# shellcheck shell=bash
# Takes a fresh Debian machine to a built tree. Sourced by quickstart, the benchmark and CI.
# Progress goes to standard error, and nothing here reads standard input: both belong to the user's program.

source_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build_dir=$source_dir/build
export UNPACKED_DIR=$build_dir/unpacked # also for the tests of 'make distcheck', which builds elsewhere

# shellcheck disable=SC2034 # each script picks the lists that it needs
{
    build_packages=(autoconf automake gcc libc6-dev libtool make pkg-config
        libcsv-dev libdw-dev libiberty-dev libjansson-dev liblzma-dev libncurses-dev libreadline-dev libzstd-dev
        libdebuginfod-dev zlib1g-dev)
    demo_packages=(liblua5.4-dev libsqlite3-dev)
    graphics_packages=(libglvnd-dev libvulkan-dev)
    game_packages=("${graphics_packages[@]}" godot3-runner libegl-mesa0 libgl1-mesa-dri xvfb)
    job_packages=(jq lua5.4 perl python3 sqlite3)
    bench_packages=("${game_packages[@]}"
        clang g++ heaptrack libc6-dbg libjemalloc2 libxml2 postgresql-client redis-tools)
    # Not redis-server, which would start a service. redis-tools holds the same binary, and 'make check' links to it.
    # Nor chromium itself, which would bring D-Bus. A user who may make no namespace, as in a chroot, needs its sandbox.
    test_packages=("${demo_packages[@]}" "${job_packages[@]}" check clang dwz g++ libc-devtools libclang-rt-14-dev
        libdevel-nytprof-perl libjemalloc2 libmimalloc2.0 libtcmalloc-minimal4 libxml2-utils
        libnss-wrapper libwrap0 openssh-client iproute2 libbrotli1 heaptrack zstd
        chromium-headless-shell chromium-sandbox cmake mandoc musl-tools ncurses-term procps redis-tools tmux xz-utils)
    test_packages+=(debuginfod libjemalloc-dev) # the first starts no service
    test_packages+=("${game_packages[@]}" apitrace glmark2-es2-x11 glmark2-x11 libsdl2-dev mesa-vulkan-drivers minetest
        vulkan-tools)
    test_packages+=(libsystemd-shared) # for the tools of the unpacked systemd
    test_packages+=(minetest valgrind) # the first for the data and libraries of the unpacked server
    test_packages+=(libxml2 postgresql-client) # for the unpacked PostgreSQL
    command -v node >/dev/null || test_packages+=(nodejs)
    command -v npm >/dev/null || test_packages+=(npm)
    # Installing these would start services or add a login shell, so unpack_packages puts them in the build folder.
    unpacked_test_packages=(minetest-server
        golang-1.19-go systemd mksh openssh-server prometheus prometheus-node-exporter toybox
        {adb,adbd,android-lib{base,boringssl,cutils,log,ziparchive}}/bookworm-backports libprotobuf32 libusb-1.0-0)
    unpacked_test_packages+=(nginx postgresql-15)
    unpacked_npm_packages=(speedscope@1.25.0)
}

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$@"
    exit 2
}

# copy_and_count TITLE BEGAN: copies its input. On a terminal it rewrites the step's line every second meanwhile.
copy_and_count() {
    local text status=0
    while [ $status != 1 ]; do
        IFS= read -r -d '' -t 1 text && status=0 || status=$?
        printf %s "$text"
        [[ $status -le 128 || ! -t 2 ]] || printf '\r%s ... %d s' "$1" $((SECONDS - $2)) >&2
    done
}

# step TITLE COMMAND...: shows the title and the time taken. If the command fails, shows its output and exits.
step() {
    local title=$1 began=$SECONDS output status=0
    shift
    printf '%s ... ' "$title" >&2
    output=$(
        "$@" 2>&1 </dev/null | copy_and_count "$title" "$began"
        exit "${PIPESTATUS[0]}"
    ) || status=$?
    [ ! -t 2 ] || printf '\r%s ... ' "$title" >&2
    if [ $status != 0 ]; then
        printf 'failed\n%s\n' "$output" >&2
        die "'$*' failed; its output is above"
    fi
    echo "$((SECONDS - began)) s" >&2
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# install_packages PACKAGE...: installs those that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        say "this is not Debian, so nothing is installed for you. If a step fails, install your system's" \
            "equivalents of: $*"
        return
    fi

    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0

    say "missing packages: ${missing[*]}"
    if [ "$(id -u)" != 0 ]; then
        # Any password prompt comes now, on a line of its own.
        { command -v sudo >/dev/null && sudo true; } ||
            die "cannot become root through sudo; as root, run: apt-get update && apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    step "Updating the package lists" "${apt[@]}" update
    step "Installing packages" "${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
}

# download_package NAME[/SUITE]: into build/unpacked. The system's package lists may be missing, old or without that suite
# of Debian, and only root can change those, so the second try has lists of its own.
download_package() {
    local folder=$UNPACKED_DIR
    local apt=(env -C "$folder" apt-get -q) own=(-o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder/lists")
    if [[ $1 = */* ]]; then
        echo "deb http://deb.debian.org/debian ${1#*/} main" >"$folder/sources.list"
        own+=(-o "Dir::Etc::SourceList=$folder/sources.list" -o Dir::Etc::SourceParts=/dev/null)
    fi
    "${apt[@]}" download "$1" || { "${apt[@]}" "${own[@]}" update && "${apt[@]}" "${own[@]}" download "$1"; }
}

# unpack_packages NAME[/SUITE]...: puts their files under build/unpacked, and runs none of their scripts. The tests that
# need one that cannot be had are skipped.
unpack_packages() {
    local package name folder=$UNPACKED_DIR
    command -v apt-get >/dev/null || return 0
    for package; do
        name=${package%/*}
        [ ! -e "$folder/$name.done" ] || continue
        mkdir -p "$folder/lists/partial"
        rm -f "$folder"/*.deb
        if download_package "$package" &>/dev/null </dev/null; then
            step "Unpacking $name" dpkg-deb --extract "$folder/${name}_"*.deb "$folder"
            touch "$folder/$name.done"
        else
            say "'apt-get download $package' failed, so the tests that need it cannot run"
        fi
        rm -f "$folder"/*.deb
    done
}

# unpack_npm_packages NAME@VERSION...: likewise, into build/unpacked/NAME, and without what they depend on.
unpack_npm_packages() {
    local package folder archive
    for package; do
        [ ! -e "$UNPACKED_DIR/$package.done" ] || continue
        folder=$UNPACKED_DIR/${package%@*}
        rm -rf "$folder" "$folder"@*.done
        mkdir -p "$folder"
        if archive=$(env -C "$folder" npm pack --silent --ignore-scripts "$package" 2>/dev/null </dev/null); then
            step "Unpacking $package" tar -xzf "$folder/$archive" -C "$folder" --strip-components=1
            rm "$folder/$archive"
            touch "$UNPACKED_DIR/$package.done"
        else
            say "'npm pack $package' failed, so the tests that need it cannot run"
        fi
    done
}

# configure_in FOLDER OPTION...
configure_in() {
    mkdir -p "$1"
    if [[ ! -f $source_dir/Makefile.in || ! -f $source_dir/configure ]]; then
        step "Generating the build system" autoreconf --install "$source_dir"
    fi
    # A relative path, because configure refuses a source folder with a space in its name.
    step "Configuring" env -C "$1" "$(realpath --relative-to="$1" "$source_dir")/configure" "${@:2}"
}

# make_in FOLDER ARGUMENT...
make_in() {
    make --no-print-directory -j "$(nproc)" -C "$@"
}

# Builds in build/, which keeps its options if it is configured already.
build() {
    if [ ! -f "$build_dir/Makefile" ]; then
        configure_in "$build_dir"
    elif [ /var/lib/dpkg/status -nt "$build_dir/config.status" ]; then
        step "Configuring for new packages" env -C "$build_dir" ./config.status --recheck
    fi
    step "Building" make_in "$build_dir"
}

release_version() {
    sed -n 's/^AC_INIT(.llmtop., .\([^]]*\).*/\1/p' "$source_dir/configure.ac"
}

# unpack_release FOLDER: makes the release tarball in build/, and unpacks it.
unpack_release() {
    [ -f "$build_dir/Makefile" ] || configure_in "$build_dir"
    step "Making the release tarball" make_in "$build_dir" dist
    mkdir -p "$1"
    tar -xzf "$build_dir/llmtop-$(release_version).tar.gz" -C "$1" --strip-components=1
}
