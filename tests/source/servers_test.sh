#!/bin/bash
# Debian's PostgreSQL and nginx as trees, on unix sockets.
# shellcheck source=tests/source/tree.sh
. "$SOURCE_DIR/tests/source/tree.sh"

readonly UNPACKED=${UNPACKED_DIR:-$BUILD_DIR/unpacked}
PATH=$PATH:$UNPACKED/usr/sbin

# The server refuses to be root, and another user may be shut out of the build folder. So all that it needs is copied.
copy_postgres() {
    local server folder
    server=$(compgen -G "$UNPACKED/usr/lib/postgresql/*/bin/postgres" || compgen -G '/usr/lib/postgresql/*/bin/postgres') ||
        need postgres
    server=${server##*$'\n'} && folder=${server%/bin/*}
    env -C "${server%usr/lib/*}" cp -r --parents usr/lib/postgresql/"${folder##*/}"/{bin,lib/{plpgsql,dict_snowball}.so} \
        usr/share/postgresql/"${folder##*/}" "$PWD"
    cp -L "$LIBRARY" libllm.so
    chmod -R a+rX .
    PATH=$PWD/usr/lib/postgresql/${folder##*/}/bin:$PATH
}

has_busy_backends() {
    look_at_tree && [ "$(figure '[.processes[].title | select(test("^postgres: test postgres .local."))] | length')" = "$1" ]
}

test_postgres_under_pgbench_has_one_total() {
    need pgrep setpriv
    local as_owner=()
    unset "${!PG@}" # they could send the client to another server
    copy_postgres
    mkdir -m 700 data segments
    if [ $EUID = 0 ]; then
        as_owner=(setpriv --reuid 65534 --regid 65534 --clear-groups)
        chown 65534 data segments
    fi
    "${as_owner[@]}" initdb -D data -U test -A trust --no-locale --no-sync --wal-segsize 1 >/dev/null
    "${as_owner[@]}" env LD_PRELOAD="$PWD/libllm.so" postgres -D data -c listen_addresses= -c fsync=off \
        -c unix_socket_directories=. -c autovacuum=off -c jit=off 2>server.log &
    probe=$!
    on_exit "kill -INT $probe; wait $probe"
    wait_until grep -qs ^ready data/postmaster.pid
    export PGHOST=$PWD/data PGUSER=test PGDATABASE=postgres LLM_DIR=$PWD/own
    pgbench --initialize --quiet 2>/dev/null
    pgbench --client 6 --rate 300 --time 600 --no-vacuum >/dev/null 2>&1 &
    on_exit "kill $!"
    wait_until has_busy_backends 6

    wait_until total_is_the_kernels "$probe"
    expect_rows_to_add_up
    expect_figure '[.processes[].tracked] | unique' '[true]'
    expect_figure '([.processes[].rss] | add) > 1.5 * .platform.Total.bytes' true
    expect_figure '([.processes[].heap] | add) > 1.2 * .default.Heap.bytes' true
    expect_figure '.default.Untracked.bytes | fabs < 1048576' true
    expect_match "$(figure '.processes[].title')" '^postgres: checkpointer'
}

has_nginx_workers() {
    look_at_tree && [ "$(figure '[.processes[] | select(.title == "nginx: worker process" and .heap > 0)] | length')" = "$1" ]
}

test_nginx_with_workers_of_another_user_has_one_total() {
    need nginx pgrep python3
    [ $EUID = 0 ] || skip "only root can start workers of another user"
    chmod 755 .
    cat >nginx.conf <<END
daemon off; user nobody nogroup; worker_processes 4; pid nginx.pid;
events { worker_connections 4096; }
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server { listen unix:$PWD/http.sock; return 200 served; }
}
END
    LD_PRELOAD=$LIBRARY nginx -p "$PWD" -e error.log -c nginx.conf &
    probe=$!
    on_exit "kill $probe; wait $probe"
    wait_until has_nginx_workers 4
    expect_match "$(python3 -c 'import socket
client = socket.socket(socket.AF_UNIX)
client.connect("http.sock")
client.sendall(b"GET / HTTP/1.0\r\n\r\n")
print(client.makefile().read())')" served

    wait_until total_is_the_kernels "$probe"
    expect_rows_to_add_up
    expect_figure '[.processes[] | [.user, .tracked]] | unique' '[["nobody",true],["root",true]]'
    expect_figure .gaps null
}

run_tests
