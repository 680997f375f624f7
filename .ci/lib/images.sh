# Local stand-ins for the Dockerfile's two base images, for a machine that can pull none.
# shellcheck shell=bash disable=SC2154
need debootstrap
debian=$target/debian

# Unpacks `base`, a minimal Debian, and `builder`, which adds a linker. The release is this
# machine's, so that what was compiled here runs there.
fetch_debian() {
    [[ ! -e $debian/complete ]] || return 0
    local package release
    release=$(. /etc/os-release && echo "$VERSION_CODENAME")
    rm -rf --one-file-system "$debian"
    mkdir -p "$debian/builder"
    # Nothing here needs the second stage, which configures the packages and takes most of the time.
    debootstrap --foreign --variant=minbase --include=gcc,libc6-dev "$release" "$debian/base" >/dev/null
    mv "$debian/base/var/cache/apt/archives" "$debian/archives"
    rm -rf --one-file-system "$debian"/base/{proc,dev,debootstrap,var/lib/apt,usr/share/{doc,locale,man}}
    cp -a "$debian/base/." "$debian/builder"
    for package in "$debian"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" |
            tar -x --keep-directory-symlink --exclude ./usr/share -C "$debian/builder"
    done
    ln -s gcc "$debian/builder/usr/bin/cc"
    touch "$debian/complete"
}

# import_base NAME
import_base() {
    tar -cC "$debian/base" . | docker import --change 'ENV PATH=/usr/local/bin:/usr/bin' - "$1"
}

# import_builder NAME LABEL: with this machine's toolchain and crates, and with what it has compiled
# already in the Dockerfile's target folder, so that cargo finds nothing left to do.
import_builder() {
    local toolchain home=${CARGO_HOME:-$HOME/.cargo}
    toolchain=$(rustc --print sysroot)
    tar -c --exclude incremental --transform "s|^$PROFILE|src/target/&|S" \
        -C "$debian/builder" . -C "$target" "$PROFILE" \
        -C / "${toolchain#/}"/{bin/cargo,bin/rustc,lib} "${home#/}/registry" |
        docker import --change "LABEL $2=" \
            --change "ENV PATH=$toolchain/bin:/usr/bin CARGO_HOME=$home CARGO_NET_OFFLINE=true" - "$1"
}
