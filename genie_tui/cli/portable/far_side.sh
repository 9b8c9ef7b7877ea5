# What `genie --ssh` runs on the host. Any POSIX sh reads it from its standard input, and then the calls.
# Each reply is one line that starts with $mark, so that what a login script prints is not taken for one.

reply() {
    printf '\n%s %s\n' "$mark" "$*"
}

fail() {
    reply "failed $*"
    exit 1
}

# Replies: system, machine, C library, the Python's bytecode magic, and the Python. "-" stands for none.
probe() {
    PATH=$PATH:/usr/local/bin:/usr/bin:/bin
    libc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || libc=$(ldd --version 2>&1 | head -n 1)
    case $libc in
        *musl*) libc=musl ;;
        glibc* | *GLIBC* | *"GNU libc"*) libc=glibc-${libc##* } ;;
        *) libc=- ;;
    esac
    fit='import sys, bz2, ctypes, lzma, sqlite3, zlib, importlib.util as u
assert sys.version_info >= (3, 11)
print(u.MAGIC_NUMBER.hex(), sys.executable)'
    for minor in "" .11 .12 .13 .14 .15 .16 .17 .18 .19; do
        python=$("python3$minor" -IB -c "$fit" 2>/dev/null </dev/null) && break
    done
    reply "host $(uname -s) $(uname -m) $libc ${python:-- -}"
}

# Makes a private folder in memory with room for $1 bytes. If $2 is "program", files must be able to run there.
make_folder() {
    why="it has no folder in memory that this user can write to"
    for place in /dev/shm "/run/user/$(id -u)" /run /run/lock /tmp /dev; do
        room=$(stat -f -c '%T %a*%S' "$place" 2>/dev/null)
        [ "${room% *}" = tmpfs ] && [ -w "$place" ] || continue
        if [ $((${room#* })) -lt $(($1 + 65536)) ] || ! folder=$(mktemp -d "$place/genie.XXXXXXXX" 2>/dev/null); then
            why="there is no room in its memory for genie's $(($1 / 1048576 + 1)) MiB: $place is full"
            continue
        fi
        : >"$folder/part"
        chmod 700 "$folder/part"
        [ "$2" != program ] || [ -x "$folder/part" ] && return
        rm -rf -- "$folder"
        why="it has no Python 3.11, and nothing can run from its memory: $place is mounted noexec"
    done
    folder=
    fail "$why"
}

# Takes $1 bytes of genie, writes the script $3 beside it, and keeps both until this input ends.
# The input ends when genie's other side is done or has died, and when the connection drops.
keep() {
    umask 077
    cd / || exit
    folder=
    trap '[ -z "$folder" ] || rm -rf -- "$folder"' EXIT
    trap 'exit 1' HUP INT TERM PIPE
    make_folder "$1" "$2"
    reply ready
    head -c "$1" >"$folder/part" || fail "there is no room in its memory for genie: $place is full"
    [ "$(wc -c <"$folder/part")" -eq "$1" ] || fail "the transfer was cut off"
    mv "$folder/part" "$folder/genie" &&
        mkfifo "$folder/output" "$folder/line" &&
        printf 'folder=%s\n%s\n' "$folder" "$3" >"$folder/run" ||
        fail "there is no room in its memory for genie: $place is full"
    exec 4<>"$folder/line" 5<>"$folder/output" 6<"$folder/output"
    reply "kept $folder"
    cat <&6 4>&- 5>&- &
    read -r _
    rm -rf -- "$folder"
    exec 4>&- 5>&-
    wait
}
