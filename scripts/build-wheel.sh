#!/bin/sh
# Builds a wheel for PYTHON into dist/, with the libraries that it needs inside. auditwheel refuses one that would
# not load on Ubuntu 22.04, and otherwise tags it with the oldest glibc that will do.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${PYTHON:-python3}" -m venv "$work/tools"
PATH=$work/tools/bin:$PATH
pip install --quiet --disable-pip-version-check auditwheel patchelf
pip wheel --disable-pip-version-check --no-deps --wheel-dir "$work" .
auditwheel repair --plat "${PLATFORM:-manylinux_2_35_$(uname -m)}" --wheel-dir dist "$work"/*.whl
