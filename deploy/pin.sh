#!/usr/bin/env bash
# Choose the newest wheels that fit pyproject.toml, for each Python that a board may have. Needs uv.
set -euo pipefail
cd "$(dirname "$0")/.."

for python in 3.10 3.11 3.12 3.13; do
    echo pip | uv pip compile pyproject.toml - --extra ground --extra mavlink --quiet --upgrade \
        --python-version "$python" --python-platform aarch64-manylinux_2_35 --only-binary :all: \
        --no-header --no-annotate --no-python-downloads --output-file "deploy/pins/$python.txt"
done
