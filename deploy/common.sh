# Shared by the scripts in this folder.
# shellcheck shell=bash

refuse() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Print the script's opening comment.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# pip_for PYTHON_VERSION MACHINE COMMAND...: run pip for another system, one with glibc 2.31 or later.
pip_for() {
    local platforms=(--platform "manylinux2014_$2") minor
    for minor in {31..17}; do
        platforms+=(--platform "manylinux_2_${minor}_$2")
    done
    "${PYTHON:-python3}" -m pip "${@:3}" --quiet --only-binary :all: --python-version "$1" "${platforms[@]}"
}

# Whether the system that is being changed is the one that systemd is running.
is_running_system() {
    [[ -z ${root:-} && -d /run/systemd/system ]]
}
