# Recording a job's traffic, and looking in it for what should be secret.
# shellcheck shell=bash disable=SC2154,SC2034,SC2016
need tcpdump

# The launcher's arguments for a job whose variable, argument, output and payload can be recognised.
revealing_job=(-x WORD=private-variable sh -c 'printf "private-%s\n" output; exec "$1" text' private-argument "$drill")

# start_capture INTERFACE
start_capture() {
    tcpdump -i "$1" -Z root -B 65536 --immediate-mode -U -w capture 2>capture.log &
    capturer=$!
    await grep -q 'listening on' capture.log
}

# expect_captured KINDS: after `revealing_job`, which of its four kinds of text were in clear.
expect_captured() {
    local found
    says private-output 2
    # Each of the two ranks has sent 1,500,000 bytes.
    await has_captured 3000000
    kill -INT "$capturer"
    wait "$capturer"
    found=$({ grep -aoE 'private-(variable|argument|output|payload)' capture || true; } | sort -u | cut -d- -f2 | xargs)
    [[ $found == "$1" ]] || fail "in clear: '$found', not '$1'"
}

has_captured() {
    (($(stat -c %s capture) >= $1))
}
