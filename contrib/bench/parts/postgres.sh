# shellcheck shell=bash disable=SC2034,SC2154 # run and programs.sh share their variables
# The job pgbench: PostgreSQL, on a unix socket, forks a backend for each query.

# Installing the server would start a service. The client's package tells the version, and brings the libraries.
unpack_postgres() {
    local client
    client=$(compgen -G '/usr/lib/postgresql/*/bin/psql' | tail -n 1) || return 0
    [ -x "${client%/*}/postgres" ] || unpack_packages "postgresql-$(basename "${client%/bin/*}")"
}

# The server refuses to be root, and another user may be shut out of the build folder. So it runs from a copy.
copy_postgres() {
    local server folder
    server=$(compgen -G "$UNPACKED_DIR/usr/lib/postgresql/*/bin/postgres" || compgen -G '/usr/lib/postgresql/*/bin/postgres') ||
        die "PostgreSQL's server is missing; run this without --no-build"
    server=${server##*$'\n'} && folder=${server%/bin/*}
    env -C "${server%usr/lib/*}" cp -r --parents usr/{lib,share}/postgresql/"${folder##*/}" "$work_dir"
    chmod -R a+rX "$work_dir"
    postgres_dir=$work_dir/usr/lib/postgresql/${folder##*/}/bin
}

job_pgbench() {
    local as_owner=()
    unset "${!PG@}" # they could send the client to another server
    [ $EUID != 0 ] || as_owner=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    copy_postgres
    mkdir data
    [ $EUID != 0 ] || chown 65534 data
    "${as_owner[@]}" "$postgres_dir/initdb" -D data -U bench -A trust --no-locale --no-sync --wal-segsize 1 >/dev/null
    printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '.'" 'fsync = off' 'autovacuum = off' \
        >>data/postgresql.conf
    job=("${as_owner[@]}" "$postgres_dir/postgres" -D data)
    meanwhile=(load_both_postgres) client=(load_postgres) result=transactions evidence='.default.Heap.blocks > 100'
    trap 'stop_postgres "$work_dir"/{input,plain,tool} 2>/dev/null || true; end_background_jobs' EXIT

    "${job[@]}" 2>/dev/null &
    wait_for_postgres "$PWD"
    pgbench_on "$PWD" -q --initialize 2>/dev/null
    stop_postgres "$PWD"
    wait $!
}

wait_for_postgres() {
    wait_for PostgreSQL grep -qs ^ready "$1/data/postmaster.pid"
}

# pgbench_on FOLDER OPTION...: on the server's core, as for Redis.
pgbench_on() {
    "$programs/race" "$1/pgbench.log" "$postgres_dir/pgbench" -h "$1/data" -U bench "${@:2}" postgres >/dev/null
}

load_postgres() {
    wait_for_postgres "$1"
    pgbench_on "$1" --connect --select-only --no-vacuum --transactions 150
    grep 'actually processed' "$1/pgbench.log" >"$1/transactions"
    stop_postgres "$1"
}

load_both_postgres() {
    load_postgres "$PWD/plain" &
    load_postgres "$PWD/tool"
    wait $!
}

# stop_postgres FOLDER...
stop_postgres() {
    local folder pid
    for folder; do
        read -r pid <"$folder/data/postmaster.pid" && kill -INT "$pid"
    done
}
