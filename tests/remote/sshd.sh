# shellcheck shell=bash
# A real sshd on loopback, with keys, accounts and a port of its own. 'ssh -F ssh_config far' reaches it.

PATH=$PATH:${UNPACKED_DIR:-$BUILD_DIR/unpacked}/usr/sbin

# The account is this user under another name, so that no login script of theirs runs.
write_accounts() {
    printf '%s\n' "tester:x:$(id -u):$(id -g)::$PWD:/bin/sh" 'sshd:x:65534:65534::/:/bin/false' >passwd
    printf '%s\n' "tester:x:$(id -g):" "tty:x:$(getent group tty | cut -d: -f3):" >group
    [ "$(id -u)" = 0 ] || sed -i '/^tty:/d' group
}

write_configs() {
    cat >sshd_config <<END
ListenAddress 127.0.0.1:$1
HostKey $PWD/host_key
AuthorizedKeysFile $PWD/user_key.pub
AuthenticationMethods publickey
PidFile none
StrictModes no
DisableForwarding yes
AcceptEnv LANG LC_*
SetEnv "PATH=$PATH" "LLM_DIR=$LLM_DIR" "TMPDIR=$PWD"
END
    cat >ssh_config <<END
Host far
HostName 127.0.0.1
Port $1
User tester
IdentityFile $PWD/user_key
IdentitiesOnly yes
IdentityAgent none
HostKeyAlias far
UserKnownHostsFile $PWD/known_hosts
KexAlgorithms curve25519-sha256
BatchMode yes
LogLevel ERROR
SendEnv LANG LC_*
END
}

# As root, sshd wants a folder in /run and records each login. A mount namespace keeps both from the machine.
become_sshd() {
    local private=()
    # shellcheck disable=SC2016 # expanded by the inner shell
    [ "$(id -u)" != 0 ] || private=(unshare --mount sh -ec
        'mount -t tmpfs run /run; mount -t tmpfs log /var/log; mkdir -m 755 /run/sshd; exec "$@"' sh)
    exec "${private[@]}" env LD_PRELOAD=libnss_wrapper.so "NSS_WRAPPER_PASSWD=$PWD/passwd" \
        "NSS_WRAPPER_GROUP=$PWD/group" "$(command -v sshd)" -D -e -f "$PWD/sshd_config"
}

sshd_has_settled() {
    grep -qs 'Server listening' sshd.log || has_ended "$sshd"
}

# sshd cannot choose a free port itself.
start_sshd() {
    need ssh ssh-keygen sshd
    [ "$(id -u)" != 0 ] || unshare --mount true 2>/dev/null || skip "root may not make a mount namespace here"
    ssh-keygen -q -t ed25519 -N '' -f host_key
    ssh-keygen -q -t ed25519 -N '' -f user_key
    echo "far $(cat host_key.pub)" >known_hosts
    write_accounts
    for _ in {1..10}; do
        write_configs $((20000 + SRANDOM % 10000))
        become_sshd 2>sshd.log </dev/null 8>&- 9<&- &
        sshd=$!
        wait_until sshd_has_settled
        if ! has_ended $sshd; then
            on_exit "kill $sshd"
            return
        fi
    done
    fail "sshd did not start: $(cat sshd.log)"
}
