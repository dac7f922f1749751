# shellcheck shell=bash
# An Android "device" behind Debian's real adb and adbd. Its shell is mksh and its commands are toybox, as on a phone.
#
# adbd has NO authentication, and listens on every address and on vsock. So the test file that sources this starts again
# in an empty network namespace with vsock refused, and start_adbd checks both first. It gets a PID namespace too, which
# takes every process with it when the file ends.

# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"

confined=(unshare --net --pid --fork --kill-child --mount-proc "$BUILD_DIR/tests/remote/android/policy")
if [[ -z ${OUTER_NETWORK:-} && $(id -u) = 0 ]] && "${confined[@]}" true 2>/dev/null; then
    OUTER_NETWORK=$(readlink /proc/self/ns/net) exec "${confined[@]}" bash "$0"
fi

unpacked=${UNPACKED_DIR:-$BUILD_DIR/unpacked}
PATH=$unpacked/bin:$unpacked/usr/bin:$unpacked/usr/sbin:$PATH:/usr/sbin:/sbin
unset "${!ADB_@}" "${!ANDROID_@}"
export ADB_MDNS=0 ADB_USB=0 ADB_EMU=0

readonly ADBD_PORT=5555
readonly SERIAL=127.0.0.1:$ADBD_PORT

# Copies, since the app's user may not be able to read the checkout.
make_device() {
    local name
    need mksh setpriv toybox
    device=$PWD/data
    chmod 755 .
    install -d -m 755 "$device" "$device"/{bin,app,user,user/0}
    install "$(command -v mksh)" "$device/bin/sh"
    install "$(command -v toybox)" "$SOURCE_DIR"/tests/remote/android/{am,cmd,logcat,run-as} "$device/bin"
    ln -s "$(command -v setpriv)" "$(command -v id)" "$device/bin" # toybox's id needs the account that bionic makes up
    for name in cat chmod cksum ls mkdir mv pidof printf rm setsid sleep stat tar true uname; do
        ln -s toybox "$device/bin/$name"
    done
}

expect_confined() {
    [ "$(readlink /proc/self/ns/net)" != "$OUTER_NETWORK" ] || fail "this is the machine's own network"
    expect_equal "$(ip -brief link show up | awk '$1 != "lo"')" '' "the interfaces beside loopback"
    expect_match "$(python3 -c 'from socket import *; socket(AF_VSOCK)' 2>&1 || true)" 'Address family not supported'
}

# is_listening PORT
is_listening() {
    [ -n "$(ss -Htln "sport = $1")" ]
}

# end_at_exit PID
end_at_exit() {
    on_exit "kill -KILL $1; wait $1"
}

# Like a phone's, it may not signal the app's user, and its shell is mksh.
start_adbd() {
    [ -n "${OUTER_NETWORK:-}" ] || skip "only a root that may make namespaces can confine adbd"
    need adb adbd ip python3 ss
    expect_confined
    ip link set lo up
    local lib=("$unpacked"/usr/lib/*-linux-gnu)
    export LD_LIBRARY_PATH=${lib[0]}/android:${lib[0]} TMPDIR=$PWD
    # shellcheck disable=SC2016 # expanded by the inner shell
    unshare --mount bash -ec 'mount --bind "$0" /bin/sh; exec "$@"' "$device/bin/sh" \
        setpriv --bounding-set -kill --inh-caps -kill env -i --default-signal "PATH=$device/bin" "ANDROID_DATA=$device" \
        "ADBD_PORT=$ADBD_PORT" "LD_LIBRARY_PATH=$LD_LIBRARY_PATH" "$(command -v adbd)" &>adbd.log </dev/null &
    adbd=$!
    end_at_exit $adbd
    adb server nodaemon &>server.log </dev/null &
    adb_server=$!
    end_at_exit $adb_server
    wait_until is_listening "$ADBD_PORT"
    wait_until is_listening 5037
    connect "$SERIAL"
}

# connect SERIAL
connect() {
    adb connect "$1" >/dev/null
    timeout 60 adb -s "$1" wait-for-device
}
