# shellcheck shell=bash disable=SC2034 # the variables are for the script that sources this
# The benchmark's jobs, which the tests run too. job_NAME leaves any input in the working folder, and sets the array
# `job` to a command that prints the same thing every time. To add one, write its function and list its name.

job_names=(lua sqlite python jq perl)
jobs_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")/jobs")

job_lua() {
    job=(lua5.4 "$jobs_dir/trees.lua")
}

job_sqlite() {
    cp -f "$jobs_dir/index.sql" .
    job=(sqlite3 :memory: '.read index.sql')
}

# Without the variable, Python keeps small objects in arenas of its own. A version manager's python3 is a shell script,
# so the system's comes first.
job_python() {
    export PYTHONMALLOC=malloc
    job=("$(command -pv python3 || echo python3)" "$jobs_dir/objects.py")
}

job_jq() {
    jq -nc -f "$jobs_dir/rows.jq" >rows.json
    job=(jq -c 'group_by(.tags[0]) | map(length)' rows.json)
}

job_perl() {
    job=(perl "$jobs_dir/hash.pl")
}
