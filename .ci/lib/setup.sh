# What a script needs before it starts: the built programs, Debian's packages, and a scratch folder.
# shellcheck shell=bash disable=SC2034
set -euo pipefail
export LC_ALL=C
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
target=$(cd "$root" && realpath -m "${CARGO_TARGET_DIR:-target}")
built=$target/${PROFILE:=release}
mpirun=$built/mpirun-rs
drill=$built/drill
arguments=("$@")

# need PACKAGE...: installs those that are missing.
need() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>&1) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    # Only Debian's own lists matter, and the installation fails if they are missing.
    apt-get update -qq >&2 || true
    DEBIAN_FRONTEND=noninteractive apt-get install -yqq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${missing[@]}" >&2
}

# Follows a script's downloads, which are all that `SCRIPT --install` asks for.
installed() {
    [[ ${arguments[0]-} != --install ]] || exit 0
}

# Starts the script again in namespaces of its own, with `work` as an empty folder. It has no
# route to any real network there, and its processes, mounts and links all end with it.
isolate() {
    installed
    if (($$ != 1)); then
        exec unshare --pid --kill-child --mount-proc --net --uts "$BASH" "$0" "${arguments[@]}"
    fi
    trap 'exit 130' INT TERM
    mount -t tmpfs -o mode=755 scratch /run
    export work=/run/work
    mkdir "$work"
    hostname switch
    ip link set lo up
}

# await COMMAND...: repeats it until it succeeds, for a minute at most.
await() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2 && return 1; }
        sleep 0.02
    done
}
