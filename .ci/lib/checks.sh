# Running a script's `test_*` functions, and what they can assert about a job.
# shellcheck shell=bash disable=SC2154

# Runs each in a subshell and a folder of its own. The script's argument, if any, selects by name.
run_tests() {
    local name began status passed=0 failed=0
    # shellcheck disable=SC2013 # A name is one word.
    for name in $(grep -o '^test_\w*' "$0" | grep -e "${arguments[0]-}"); do
        mkdir "$work/$name"
        out=$work/$name/output
        began=$(now)
        # As the condition of an `if`, the subshell would go on after a failed command.
        set +e
        (set -e && cd "$work/$name" && : >"$out" && "$name") </dev/null
        status=$?
        set -e
        if ((status == 0)); then
            echo "ok      ${name#test_} ($(($(now) - began)) ms)"
            passed=$((passed + 1))
        else
            tail -n 40 "$out" | sed 's/^/        | /'
            echo "FAILED  ${name#test_}"
            failed=$((failed + 1))
        fi
    done
    echo "$(basename "$0"): $passed passed, $failed failed"
    ((passed > 0 && failed == 0))
}

fail() {
    echo "        $*" >&2
    exit 1
}

# The time in milliseconds.
now() {
    echo $((${EPOCHREALTIME/./} / 1000))
}

# start COMMAND...: in the background, for `time_limit` seconds at most, and with all its output in `out`.
start() {
    : >"$out"
    timeout -k 5 "${time_limit-120}" "$@" <&0 >>"$out" 2>&1 &
    job=$!
}

# finish STATUS: waits for what was started last, which must exit with a status that matches.
finish() {
    local status=0
    wait "$job" || status=$?
    [[ $status =~ ^($1)$ ]] || fail "the status is $status, not $1"
}

# exits STATUS COMMAND...
exits() {
    start "${@:2}"
    finish "$1"
}

# has_lines COUNT PATTERN
has_lines() {
    (($(grep -cE -e "$2" "$out") == $1))
}

# says PATTERN [COUNT]: exactly that many lines of the output match, by default one.
says() {
    has_lines "${2-1}" "$1" || fail "not exactly ${2-1} line(s) match: $1"
}

# ends_with PATTERN
ends_with() {
    [[ $(tail -n 1 "$out") =~ $1 ]] || fail "the last line does not match: $1"
}

# agrees PLACES: the output is that of a `drill exchange` on these hosts, such as `a:2 b:1`.
agrees() {
    says "^exchanged on $1\$"
}

# within LIMIT WHAT SINCE [UNTIL]: all in milliseconds.
within() {
    local taken=$((${4-$(now)} - $3))
    echo "        $2 after $taken ms (limit $1)"
    ((taken <= $1)) || fail "that is too late"
}

# on_both_transports RANKS PATTERN COMMAND...: two jobs at once, each of which must print the pattern.
on_both_transports() {
    local transport jobs=() status=0 cpus
    read -ra cpus < <(python3 -c 'import os; print(*os.sched_getaffinity(0))')
    for transport in shm tcp; do
        # Ranks that know they share a CPU yield it, where they would otherwise spin.
        taskset -c "${cpus[${#jobs[@]} % ${#cpus[@]}]}" \
            "$mpirun" -n "$1" "--transport=$transport" --timeout 20m --drop-in "${@:3}" >"$transport" 2>&1 &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do
        wait "$job" || status=$?
    done
    tail -n 19 shm tcp >"$out"
    ((status == 0)) || fail "the status is $status"
    says "$2" 2
}
