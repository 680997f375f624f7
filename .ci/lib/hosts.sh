# Hosts made of namespaces, for a script that has called `isolate`.
#
# Host N is named nodeN. It has its own name, mounts and network, with 10.77.0.N and fd77::N on
# eth0, whose other end is portN on one bridge. Like a stock Debian host that runs Docker, it
# resolves its own name to 127.0.1.1 and has 172.17.0.1 on a docker0.
# shellcheck shell=bash disable=SC2154
PATH=$root/.ci/lib:$PATH
need iproute2 procps openssh-server openssh-client

# make_hosts COUNT: each runs an sshd that root can enter with plain `ssh`.
make_hosts() {
    local n
    hosts=$(seq "$1")
    ip link add switch up type bridge
    for n in $hosts; do echo "10.77.0.$n node$n"; done | cat - <(echo 127.0.0.1 localhost switch) >"$work/hosts"
    mount --bind "$work/hosts" /etc/hosts
    configure_ssh
    for n in $hosts; do make_host "$n"; done
}

configure_ssh() {
    mkdir -p /run/sshd "$work/home"
    # A home of its own keeps the real one's keys and login scripts out of the test.
    sed "s|^root:.*|root:x:0:0::$work/home:/bin/sh|" /etc/passwd >"$work/passwd"
    mount --bind "$work/passwd" /etc/passwd
    mount -t tmpfs -o mode=755 ssh /etc/ssh
    ssh-keygen -qt ed25519 -N '' -f /etc/ssh/host
    ssh-keygen -qt ed25519 -N '' -f /etc/ssh/user
    echo "* $(</etc/ssh/host.pub)" >/etc/ssh/ssh_known_hosts
    printf '%s\n' 'IdentityFile /etc/ssh/user' 'KexAlgorithms curve25519-sha256' >/etc/ssh/ssh_config
    printf '%s\n' 'HostKey /etc/ssh/host' 'AuthorizedKeysFile /etc/ssh/user.pub' 'PidFile none' \
        'PasswordAuthentication no' >/etc/ssh/sshd_config
}

make_host() {
    local n=$1 name=node$1
    unshare --net --uts --mount sh -c "echo \$\$ >$work/$name.pid; exec sleep infinity" &
    disown
    await test -s "$work/$name.pid"
    ip link add "port$n" up master switch type veth peer name eth0 netns "$(<"$work/$name.pid")"
    sed "s/.* $name\$/127.0.1.1 $name/" "$work/hosts" >"$work/$name.hosts"
    on "$name" sh -e <<SETUP
hostname $name
mount --bind $work/$name.hosts /etc/hosts
ip link set lo up
ip link add docker0 up type veth peer name container
ip link set container up
ip address add 172.17.0.1/16 dev docker0
ip address add 10.77.0.$n/24 dev eth0
ip address add fd77::$n/64 dev eth0 nodad
ip link set eth0 up
/usr/sbin/sshd
SETUP
    await is_up "$name" eth0
    await is_up "$name" docker0
    await is_listening "$name" 22
}

is_up() {
    [[ $(on "$1" ip -brief link show "$2") == *" UP "* ]]
}

# is_listening HOST PORT
is_listening() {
    [[ $(on "$1" ss -Hltn "sport = $2") ]]
}

# slots COUNT: a value for --host that gives every host this many.
slots() {
    # shellcheck disable=SC2086
    printf "node%d:$1\n" $hosts | paste -sd,
}
