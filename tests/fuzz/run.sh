#!/bin/sh
# Runs each fuzzer that is named, or else every one that is built, for so many seconds. Stops at the first fault.
set -eu
seconds=${1:?usage: tests/fuzz/run.sh SECONDS [TARGET...]}
shift
cd "$(dirname "$0")/../.."
for target in ${*:-build-fuzz/bin/fuzz_*}; do
  name=${target##*/fuzz_}
  mkdir -p "build-fuzz/corpus/$name"
  "build-fuzz/bin/fuzz_$name" "build-fuzz/corpus/$name" -max_total_time="$seconds" -timeout=60 \
    -malloc_limit_mb=512 -artifact_prefix="build-fuzz/$name-"
done
