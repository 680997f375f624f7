# Outside software is fetched once into `cache`, which is outside the repository.
# shellcheck shell=bash
cache=${XDG_CACHE_HOME:-$HOME/.cache}/rankwise-ci
mkdir -p "$cache"

# once DIRECTORY FUNCTION: runs the function, unless it has filled the directory before.
once() {
    local lock
    exec {lock}>"$1.lock"
    flock "$lock"
    if [[ ! -e $1/complete ]]; then
        rm -rf "$1"
        "$2" >&2
        touch "$1/complete"
    fi
    exec {lock}>&-
}
