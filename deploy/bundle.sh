#!/usr/bin/env bash
# Gather all that an install needs into one folder, for a board with no network.
#
#   deploy/bundle.sh FOLDER PYTHON_VERSION [MACHINE]
#
# PYTHON_VERSION is the board's, such as 3.11. MACHINE is aarch64 (the default) or x86_64.
# Copy the folder to the board, and run its deploy/install.sh there.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
source "$project/deploy/common.sh"

(($# == 2 || $# == 3)) || { usage && exit 2; }
folder=$1 version=$2 machine=${3:-aarch64}
pins=$project/deploy/pins/$version.txt
[[ -f $pins ]] || refuse "the board's Python must be 3.10 to 3.13, not $version"
[[ $machine == aarch64 || $machine == x86_64 ]] || refuse "the machine must be aarch64 or x86_64, not $machine"
[[ ! -e $folder || -z $(ls -A "$folder") ]] || refuse "$folder is not empty"

mkdir -p "$folder/wheels" "$folder/docs"
pip_for "$version" "$machine" download --no-deps --requirement "$pins" --dest "$folder/wheels"
# With the pinned pip, because that of JetPack 6 lets the system's old packages into the build.
pip=("$folder"/wheels/pip-*.whl)
"${PYTHON:-python3}" "${pip[0]}/pip" wheel --quiet --no-deps --wheel-dir "$folder/wheels" "$project"
cp -R "$project/deploy" "$project/systemd" "$folder"
cp "$project"/docs/*.md "$folder/docs"
# Written last, so that a bundle which was interrupted is refused.
echo "Python $version on $machine" >"$folder/wheels/TARGET"
