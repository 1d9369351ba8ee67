#!/bin/sh
# Installs whichever of the named Debian or Ubuntu packages are missing.
set -eu

fail() {
  echo "$*" >&2
  exit 1
}

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu, so these are taken to be installed: $*" >&2
  exit 0
fi

missing=
for package in "$@"; do
  dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
advice="Run this as root, then try again: apt-get install$missing"
echo "Installing$missing"
# One unreachable source makes an update fail, though the others may have all that is needed.
$as_root apt-get update -qq || echo "The package lists could not all be updated." >&2

highway=$(LC_ALL=C apt-cache policy libhwy-dev | sed -n 's/^ *Candidate: \([0-9]\)/\1/p')
if [ -n "$highway" ] && dpkg --compare-versions "$highway" lt 1.0.3; then
  fail "warpfuse needs Highway 1.0.3 or later, and this system offers $highway.
Build on Debian 12, Ubuntu 24.04 or later: Ubuntu 22.04 is too old."
fi

# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing ||
  fail "The packages could not be installed. $advice"
