#!/usr/bin/env bash
# Install or upgrade edgeseg as a service, on 64-bit Raspberry Pi OS or JetPack 6 and later.
#
#   sudo deploy/install.sh [--preset NAME] [--root FOLDER]
#
#   --preset  the first settings: any-camera (the default), pi-lepton, pi-p2pro or jetson-boson
#   --root    install under this folder as a trial, and start nothing
#
# An upgrade keeps settings, keys and findings, and switches over only once the new release has run.
# From a bundle (see bundle.sh) it needs no network. $PYTHON chooses another interpreter than the system's.
set -euo pipefail
umask 022
project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
source "$project/deploy/common.sh"

NEEDED_MB=1500
export PYTHON=${PYTHON:-/usr/bin/python3}
preset="" root="" start_verb=try-restart

main() {
    while (($#)); do
        case $1 in
        --preset) preset=${2:?--preset needs a name} && shift 2 ;;
        --root) root=$(realpath --canonicalize-missing "${2:?--root needs a folder}") && shift 2 ;;
        -h | --help) usage && exit ;;
        *) refuse "unknown option $1; see --help" ;;
        esac
    done
    home=$root/opt/edgeseg config=$root/etc/edgeseg cache=$root/var/cache/edgeseg
    check_system

    mkdir -p "$home"
    exec {lock}<"$home"
    flock --nonblock "$lock" || refuse "another install is running"
    release=$(mktemp --directory "$home/release-XXXXXX")
    trap 'rm -rf "$release"' EXIT
    chmod 755 "$release"

    step "Installing the pinned wheels" install_wheels
    step "Making the service user, settings and keys" configure
    step "Compiling the kernels for this board, which takes some minutes" compile
    step "Installing the service" switch_over
    ! is_running_system || step "Starting the service" start
    remove_old_releases
    advise
}

step() {
    echo "$1..."
    "$2"
}

# Changes nothing.
check_system() {
    local bits libc place=$home
    command -v "$PYTHON" >/dev/null || refuse "$PYTHON is missing: sudo apt install python3"
    machine=$(uname -m)
    # 32-bit Raspberry Pi OS may run on a 64-bit kernel, so the interpreter has the last word.
    read -r version bits < <("$PYTHON" -c \
        'import struct, sys; print("%d.%d %d" % (sys.version_info[:2] + (8 * struct.calcsize("P"),)))')
    [[ $bits == 64 && ($machine == aarch64 || $machine == x86_64) ]] ||
        refuse "this is a $bits-bit system on $machine; numba and OpenCV need 64-bit Raspberry Pi OS or JetPack"
    [[ -f $project/deploy/pins/$version.txt ]] ||
        refuse "Python $version is not one of 3.10 to 3.13; use Raspberry Pi OS 12, JetPack 6 or later"
    libc=$(getconf GNU_LIBC_VERSION 2>/dev/null || echo "no glibc")
    if [[ $libc != "glibc 2."* ]] || ((${libc##*.} < 31)); then
        refuse "the wheels need glibc 2.31 or later, and this system has $libc"
    fi
    [[ -f $project/deploy/presets/${preset:-any-camera}.toml ]] || refuse "no preset $preset; see --help"
    if [[ ! -f $project/pyproject.toml ]]; then
        [[ -f $project/wheels/TARGET ]] || refuse "this bundle is incomplete; make it again"
        [[ $(<"$project/wheels/TARGET") == "Python $version on $machine" ]] ||
            refuse "this bundle is for $(<"$project/wheels/TARGET"), not Python $version on $machine"
    fi
    command -v systemd-sysusers >/dev/null || refuse "this system has no systemd"
    ((EUID == 0)) || refuse "run this with sudo"
    until [[ -d $place ]]; do place=$(dirname "$place"); done
    (($(df --output=avail --block-size=1M "$place" | tail -1) >= NEEDED_MB)) ||
        refuse "$place needs $NEEDED_MB MB free"
}

install_wheels() {
    local wheels=$project/wheels pip
    if [[ -f $project/pyproject.toml ]]; then
        if ! "$PYTHON" -m pip --version &>/dev/null; then
            [[ -z $root ]] || refuse "$PYTHON has no pip; use a bundle"
            apt-get update -qq
            apt-get install -qq --yes --no-install-recommends python3-pip
        fi
        "$project/deploy/bundle.sh" "$release/bundle" "$version" "$machine"
        wheels=$release/bundle/wheels
    fi
    # pip runs from its own wheel, because a bare board has none.
    "$PYTHON" -m venv --without-pip "$release"
    pip=("$wheels"/pip-*.whl)
    "$release/bin/python" "${pip[0]}/pip" --isolated install --quiet --no-index --no-cache-dir \
        --disable-pip-version-check --find-links "$wheels" --constraint "$project/deploy/pins/$version.txt" \
        "edgeseg[ground,mavlink]"
    rm -rf "$release/bundle"
    install -D -m 644 -t "$release/docs" "$project"/docs/*.md
    install -D -t "$release/deploy" "$project"/deploy/{common,uninstall}.sh
}

configure() {
    install -D -m 644 "$project/deploy/edgeseg.sysusers" "$root/etc/sysusers.d/edgeseg.conf"
    systemd-sysusers ${root:+--root="$root"} edgeseg.conf
    IFS=: read -r _ _ uid gid _ < <(grep '^edgeseg:' "$root/etc/passwd")
    install -d -m 750 -o "$uid" -g "$gid" "$root/var/lib/edgeseg" "$cache"
    install -d "$config"

    if [[ ! -e $config/edgeseg.toml ]]; then
        keep_privately edgeseg.toml "$project/deploy"/{edgeseg,presets/"${preset:-any-camera}"}.toml
    elif [[ -n $preset ]]; then
        echo "Keeping your settings: --preset applies only when $config/edgeseg.toml is absent."
    fi
    [[ -e $config/ground.toml ]] || keep_privately ground.toml "$project/deploy/ground.toml"
    if [[ ! -e $config/keys ]]; then
        "$release/bin/edgeseg" keys "$release/keys" >/dev/null
        chown -R "$uid:$gid" "$release/keys"
        settle "$release/keys" "$config/keys"
    fi
}

# keep_privately NAME PART...: a settings file, which may come to hold a camera's password.
keep_privately() {
    cat "${@:2}" | install -m 640 -g "$gid" /dev/stdin "$release/$1"
    settle "$release/$1" "$config/$1"
}

# settle FROM TO: move into place, so that a power cut leaves all of it or nothing.
settle() {
    rm -rf "$2.new"
    mv "$1" "$2.new"
    sync --file-system "$(dirname "$2")"
    mv --no-target-directory "$2.new" "$2"
    sync --file-system "$(dirname "$2")"
}

# As the service user, this also proves that the service can read its settings and its code.
compile() {
    setpriv --reuid "$uid" --regid "$gid" --clear-groups env -i --chdir=/ "NUMBA_CACHE_DIR=$cache" \
        "$release/bin/python" - "$config/edgeseg.toml" <<'PYTHON' || refuse "the new release does not run, so it was not installed"
import sys

import edgeseg
from edgeseg.daemon.rehearsal import rehearse

try:
    rehearse(edgeseg.load_settings(sys.argv[1]))
except edgeseg.EdgesegError as error:
    sys.exit(str(error))
PYTHON
}

switch_over() {
    install -D -m 644 -t "$root/etc/systemd/system" "$project"/systemd/*.service
    install -D -m 644 -t "$root/etc/udev/rules.d" "$project/deploy/70-edgeseg.rules"
    install -D -t "$root/usr/local/bin" "$project/deploy/edgeseg-doctor"
    ln -sfn /opt/edgeseg/current/bin/edgeseg "$root/usr/local/bin/edgeseg"
    # An upgrade leaves each service as the owner has set it.
    if [[ ! -e $home/current ]]; then
        systemctl --quiet --root="${root:-/}" enable edgeseg.service
        start_verb=restart
    fi
    ln -s "${release##*/}" "$release/link"
    trap - EXIT
    settle "$release/link" "$home/current"
}

# Neither udev nor the ground station may keep the daemon on its old release.
start() {
    systemctl daemon-reload
    { udevadm control --reload && udevadm trigger --subsystem-match={usb,video4linux,tty}; } ||
        echo "The camera's udev rules will apply from the next boot."
    systemctl try-restart edgeseg-ground.service ||
        echo "The ground station did not start; see: journalctl -u edgeseg-ground"
    systemctl "$start_verb" edgeseg.service || refuse "the service did not start; see: journalctl -u edgeseg"
}

remove_old_releases() {
    local old
    for old in "$home"/release-*; do
        [[ $old == "$release" ]] || rm -rf "$old"
    done
    find "$cache" -mindepth 1 -maxdepth 1 ! -newer "$release/pyvenv.cfg" -exec rm -rf {} +
}

# Give whoever ran sudo a copy of the ground's keys, for scp to fetch, and say how.
advise() {
    local owner=${SUDO_USER:-root} folder=keys-$HOSTNAME address copy
    if [[ -d $config/keys/ground ]]; then
        copy=$root$(getent passwd "$owner" | cut -d : -f 6)/$folder
        install -d -m 700 -o "$owner" "$copy"
        install -m 600 -o "$owner" -t "$copy" "$config"/keys/ground/*
    fi
    address=$(hostname -I 2>/dev/null | cut -d ' ' -f 1) || true
    [[ $address == *.* ]] || address=$HOSTNAME.local
    cat <<ADVICE

edgeseg is installed. Its settings are in $config/edgeseg.toml. Check the aircraft with:

    sudo edgeseg-doctor

On the ground laptop, fetch the keys once, then start the station:

    scp -r $owner@$address:$folder .
    edgeseg ground tcp://$address:5556 --keys $folder

Over the radio, use the aircraft's address on that network in place of $address.
ADVICE
}

# The tests load the functions alone.
[[ ${BASH_SOURCE[0]} != "$0" ]] || main "$@"
