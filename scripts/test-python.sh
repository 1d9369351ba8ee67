#!/bin/sh
# Makes FOLDER a virtual environment for the Python tests. Its PyTorch is that of python3, if that is recent
# enough; or else conda-forge's, which is small, if micromamba is there to fetch it; or else PyPI's.
set -eu
folder=$1
[ ! -e "$folder/ready" ] || exit 0

torch_folder() {
  "$1" -c 'import os, torch; assert torch.__version__ >= (2, 4); print(os.path.dirname(torch.__path__[0]))' 2>/dev/null
}

python=python3
if ! torch_folder $python >/dev/null && command -v micromamba >/dev/null; then
  conda=${XDG_CACHE_HOME:-$HOME/.cache}/warpfuse-ci/pytorch
  python=$conda/bin/python
  torch_folder "$python" >/dev/null ||
    micromamba create --yes --quiet --prefix "$conda" --channel conda-forge python=3.12 pytorch-cpu
fi

"$python" -m venv --clear "$folder"
# Unlike --system-site-packages, this also reaches into another virtual environment.
packages=$("$folder/bin/python" -c 'import site; print(site.getsitepackages()[0])')
torch_folder "$python" >"$packages/torch.pth" || echo "Installing PyTorch from PyPI, which takes some gigabytes."
"$folder/bin/pip" install --quiet --disable-pip-version-check 'nanobind>=3.1,<4' numpy pillow pytest 'torch>=2.4'
touch "$folder/ready"
