#!/usr/bin/env bash
# Run edgeseg on the pinned aarch64 wheels, on an emulated Cortex-A72 (Raspberry Pi 4).
#
#   deploy/check-arm.sh            every method and pixel type, then the kernel, pipeline and link tests
#   deploy/check-arm.sh --short    the default pipeline on 16-bit frames, and the link
#
# Both compare the results with this machine's, and check that the hot loops compile to NEON.
# Needs Debian or Ubuntu with arm64 packages in its sources, and the environment that `make test` makes.
# Everything goes into build/arm (or $ARM_DIR); nothing is installed, and root is not needed.
set -euo pipefail
cd "$(dirname "$0")/.."
source deploy/common.sh

case "${1:-}" in
"") form=full ;;
--short) form=short ;;
*) usage && exit 2 ;;
esac
PYTHON=${PYTHON:-$PWD/.venv/bin/python}
work=$(realpath --canonicalize-missing "${ARM_DIR:-build/arm}")

# unpack ARCHITECTURE FOLDER PACKAGE...: Debian packages and all that they need, through an apt of our own.
unpack() {
    local apt=$2.apt package
    local options=(
        -qq -o "APT::Architecture=$1" -o "APT::Architectures::=$1" -o Debug::NoLocking=1
        -o "Dir::State::lists=$apt/lists" -o "Dir::State::status=$apt/status" -o "Dir::Cache=$apt/cache"
    )
    mkdir -p "$apt/lists/partial" "$apt/cache/archives/partial" "$2"
    : >"$apt/status"
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install --yes --download-only --no-install-recommends "${@:3}"
    for package in "$apt"/cache/archives/*.deb; do
        dpkg --extract "$package" "$2"
    done
    rm -r "$apt"
}

if [[ ! -e $work/unpacked ]]; then
    unpack arm64 "$work/root" python3 libstdc++6 zlib1g
    unpack "$(dpkg --print-architecture)" "$work/qemu" qemu-user-static
    touch "$work/unpacked"
fi
version=$(readlink "$work/root/usr/bin/python3")
version=${version#python}

wanted=(--requirement "deploy/pins/$version.txt")
[[ $form == short ]] || wanted+=(hypothesis msgpack pytest pytest-timeout scikit-fuzzy scikit-image)
site=$work/site-$form
if ! cmp --quiet "deploy/pins/$version.txt" "$site/pins.txt"; then
    rm -rf "$site"
    pip_for "$version" aarch64 install --target "$site" "${wanted[@]}"
    cp "deploy/pins/$version.txt" "$site/pins.txt"
fi

# Python takes this script for itself, so that the processes which tests start are emulated too.
cat >"$work/python" <<SCRIPT
#!/bin/sh
export PYTHONHOME="$work/root/usr" PYTHONPATH="$PWD:$site"
exec "$work/qemu/usr/bin/qemu-aarch64-static" -cpu cortex-a72 -L "$work/root" -0 "\$0" \\
    "$work/root/usr/bin/python3" "\$@"
SCRIPT
chmod +x "$work/python"

# numba shows the machine code only of what it has just compiled.
rm -rf "$work/cache" "$work/frames.npy"
export NUMBA_CACHE_DIR=$work/cache OPENBLAS_NUM_THREADS=1
# The yardstick is SSE4, which like NEON has 128 bits and no masks or gathers.
yardstick=()
[[ $(uname -m) != x86_64 ]] || yardstick=(NUMBA_CPU_NAME=nehalem NUMBA_CPU_FEATURES=)
env "${yardstick[@]}" "$PYTHON" -m tests.arm.probe "$form" "$work/frames.npy" "$work/native.msgpack"
"$work/python" -m tests.arm.probe "$form" "$work/frames.npy" "$work/arm.msgpack"
"$PYTHON" -m tests.arm.compare "$work/native.msgpack" "$work/arm.msgpack"

if [[ $form == full ]]; then
    "$work/python" -m pytest -q -p no:cacheprovider --timeout 3600 -m "not slow" \
        tests/clustering tests/adaptive tests/findings tests/core/test_pipeline.py tests/link tests/store
fi
