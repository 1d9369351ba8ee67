name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # The verdicts of clang-format and clang-tidy depend on their version, which is Debian 12's.
    container:
      image: debian:12
      options: --init --shm-size 1g
    env:
      CUDA_HOME: /opt/nvrtc
    steps:
      # Without git, the checkout would be a plain archive.
      - name: Install git and make
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates git make
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          # .ci/run spares clang-tidy the files that have not changed since an earlier commit.
          fetch-depth: 0
      # With it the tests take conda-forge's PyTorch for CPUs, and not PyPI's gigabytes of CUDA.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install NVRTC, without which the tests that compile kernels are skipped
        run: micromamba create --yes --quiet --prefix /opt/nvrtc --channel conda-forge cuda-nvrtc=13.0
      - run: .ci/run
