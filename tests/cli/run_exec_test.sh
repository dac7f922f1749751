#!/bin/bash
# llmtop run --exec, and the drop-in unit. No service manager is started or asked.
# shellcheck disable=SC2016 # the inner shells expand their own variables

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"

readonly UNPACKED=${UNPACKED_DIR:-$BUILD_DIR/unpacked} DROP_IN=$SOURCE_DIR/contrib/systemd/llmtop.conf
PATH=$PATH:$UNPACKED/usr/bin
unset NOTIFY_SOCKET LISTEN_FDS LISTEN_PID

# Root's --exec leaves its folder for guests to the next llmtop.
clean_at_exit() {
    on_exit 'llmtop clean >/dev/null'
}

# Answers one connection on the socket that it was given, as sd_listen_fds and sd_notify would have it.
write_server() {
    cat >server.py <<'END'
import os, socket, sys
assert os.environ["LISTEN_PID"] == str(os.getpid()) and os.environ["LISTEN_FDS"] == "1"
held = bytearray(30000000)
socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"READY=1", os.environ["NOTIFY_SOCKET"])
client, _ = socket.socket(fileno=3).accept()
client.sendall(b"served by %d" % os.getpid())
client.recv(1)
END
}

# Prints who has notified, by the kernel's word, and the answer. It hangs up when its input ends.
write_manager() {
    cat >manager.py <<'END'
import socket, struct, sys
notify = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
notify.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
notify.bind("notify.sock")
client = socket.socket(socket.AF_UNIX)
client.connect("service.sock")
text, [(_, _, sender)], _, _ = notify.recvmsg(64, socket.CMSG_SPACE(12))
print(struct.unpack("3i", sender)[0], text.decode(), client.recv(64).decode(), flush=True)
sys.stdin.read()
END
}

test_an_activated_service_gets_its_socket_and_notifies_from_the_managers_pid() {
    need jq python3 systemd-socket-activate
    clean_at_exit
    write_server
    write_manager
    start_job systemd-socket-activate -l "$PWD/service.sock" -E "NOTIFY_SOCKET=$PWD/notify.sock" -E LLM_DIR -E PATH \
        llmtop run --exec -- python3 server.py
    wait_until grep -q '^Listening on' job.err
    start_probe python3 manager.py
    expect_equal "$probe" "$job READY=1 served by $job"
    expect_between "$(figure "$job" .default.Heap.bytes)" 30000000 40000000 "the heap"
    stop_probe
    finish_job 0
    expect_nothing_left
}

test_the_program_finds_its_process_as_llmtop_did() {
    local look='echo $PPID; grep -E "^(Sig(Blk|Ign)|Umask)" /proc/self/status; ls /proc/self/fd; ulimit -n; exit 3'
    clean_at_exit
    trap '' USR1
    expect_status 3 sh -c "$look" 7</dev/null
    mv out plain
    expect_status 3 llmtop run --exec -- sh -c "$look" 7</dev/null
    diff plain out
    expect_equal "$(cat err)" ''
}

test_switches_reach_the_tracker_and_a_kill_leaves_the_figures() {
    need jq
    clean_at_exit
    start_job llmtop run --exec --headless --tagsets Threads --stacks Audio -- actor 'hold Audio 1000' 'announce pid' 'await never'
    local pid
    pid=$(announced pid)
    expect_equal "$pid" "$job"
    kill -KILL "$job"
    finish_job 137
    expect_equal "$(figure "$pid" '[.state, .default.Audio.bytes, .stacks_tag, (.sets | has("Threads"))] | join(" ")')" \
        'dead 1000 Audio true'
}

test_roots_worker_of_another_user_is_tracked() {
    [ "$(id -u)" = 0 ] || skip "only root can change its user"
    need jq setpriv
    clean_at_exit
    start_probe llmtop run --exec -- sh -c 'setpriv --reuid 65534 sh -c "echo \$\$; read -r line"; true'
    llmtop clean >/dev/null
    expect_match "$(llmtop list)" "^ *$probe +live "
    kill -KILL "$probe"
    stop_probe 2>/dev/null
    expect_equal "$(figure "$probe" .state)" dead
}

test_an_option_that_needs_a_living_llmtop_is_refused_with_the_remedy() {
    local case
    : >rules
    for case in '--save x.llm|llmtop record PID' '--csv out.d|llmtop csv PID' '--budget Heap=1M|llmtop check PID' \
        '--log x.log|redirect' '--summary|PID@peak' '--rules rules|llmtop PID' '--interval 1|llmtop record PID'; do
        # shellcheck disable=SC2086 # an option and its value
        expect_status 2 llmtop run --exec ${case%|*} -- touch started
        expect_said "${case%%[ |]*} needs llmtop to stay.*${case#*|}"
    done
    expect_equal "$(ls)" $'err\nout\nrules'
}

test_a_failure_to_start_has_the_statuses_of_run() {
    expect_status 127 llmtop run --exec -- no-such-program
    expect_said 'not in \$PATH'
    expect_status 126 llmtop run --exec -- /dev/null
    expect_nothing_left
    expect_equal "$(grep -ls "$LLM_DIR" /dev/shm/llm-guests-*/owner || true)" '' "folders for guests"
}

test_a_program_that_cannot_be_tracked_still_runs() {
    clean_at_exit
    plain_actor static -static
    expect_status 3 llmtop run --exec -- ./static 'exit 3'
    expect_said 'runs untracked: .*statically linked'
    LLM_LIBRARY=missing expect_status 3 llmtop run --exec -- actor 'exit 3'
    expect_said 'runs untracked: .*LLM_LIBRARY'
    LLM_DIR=/dev/null/segments expect_status 3 llmtop run --exec -- actor 'exit 3'
    expect_said 'runs untracked: cannot keep segments'
    (ulimit -f 0 && exec llmtop run --exec -- true 2>/dev/null)
}

test_systemd_accepts_the_drop_in_on_a_hardened_service() {
    need systemd-analyze
    mkdir -p units/game.service.d
    printf '%s\n' '[Unit]' DefaultDependencies=no '[Service]' Type=notify ExecStart=/bin/true DynamicUser=yes \
        SystemCallFilter=@system-service >units/game.service
    sed "s|=llmtop run|=$BUILD_DIR/llmtop run|; s|PROGRAM ARGUMENTS\$|/bin/true|" "$DROP_IN" >units/game.service.d/llmtop.conf
    export SYSTEMD_UNIT_PATH=$PWD/units XDG_RUNTIME_DIR=$PWD
    expect_status 0 systemd-analyze verify --man=no game.service
    expect_equal "$(cat out err)" '' "its complaints"
    SYSTEMD_LOG_LEVEL=debug systemd-analyze verify --man=no game.service >dump 2>&1
    expect_match "$(cat dump)" 'Environment: LLM_DIR=/run/llmtop/game/segments$'
    expect_match "$(cat dump)" 'RuntimeDirectory: llmtop/game$'
    expect_match "$(cat dump)" 'Command Line: .*/llmtop run --exec -- /bin/true$'
}

# calls_of SET: one of systemd's sets of system calls.
calls_of() {
    local call
    for call in $(systemd-analyze syscall-filter "$1" | sed -n 's/^ \+\([@a-z_]\)/\1/p'); do
        if [[ $call = @* ]]; then calls_of "$call"; else echo "$call"; fi
    done
}

# filtered NAME ACTION: builds a program that runs its arguments under a filter of the calls on standard input.
filtered() {
    sed 's/.*/#ifdef SYS_&\nALLOW(SYS_&)\n#endif/' >allowed_calls.h
    cc -I. -DREFUSAL="$2" "$SOURCE_DIR/tests/cli/filtered.c" -o "$1"
    "./$1" true || skip "no seccomp filter can be installed here"
}

usual_calls() {
    comm -23 <(calls_of @system-service | sort -u) <({ calls_of @privileged && calls_of @resources; } | sort -u)
}

test_a_service_under_the_usual_filter_is_tracked_even_if_that_kills() {
    need cc jq python3 systemd-analyze
    clean_at_exit
    usual_calls | filtered usual SECCOMP_RET_KILL_PROCESS
    start_probe ./usual llmtop run --exec --stacks '*' -- python3 -c 'import os, subprocess, threading
churn = lambda: [len(bytearray(n << 12)) for n in range(2000)]
threads = [threading.Thread(target=churn) for _ in range(3)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
subprocess.run(["sh", "-c", "true | true"], check=True)
held = [bytearray(1000) for _ in range(100000)]
del held[30000:]
print(os.getpid(), flush=True); os.read(0, 1)'
    expect_between "$(figure "$probe" .default.Heap.bytes)" 30000000 40000000 "the heap"
    stop_probe
}

test_a_service_under_a_narrow_filter_runs_if_that_gives_errors() {
    need cc systemd-analyze
    clean_at_exit
    local refused
    usual_calls >calls
    for refused in flock 'fallocate|ftruncate' 'membarrier|process_vm_readv|madvise|mremap'; do
        grep -vxE "$refused" calls | filtered narrow '(SECCOMP_RET_ERRNO | 1)'
        expect_status 3 ./narrow llmtop run --exec -- actor 'hold Audio 1000000' 'spike Audio 9000000' 'exit 3'
    done
}

run_tests
