#!/usr/bin/env bash
# Usage: scripts/with-dev.sh KEYWARD scripts/manual.sh PAGE...
#
# Runs the sh blocks of these pages of the manual in one shell, as a reader would.
# A line that ends in "# => TEXT" must print TEXT, and no other may print a problem.
set -euo pipefail

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
# The pages run the example apps from the repository's root.
ln -s "$PWD/clients" "$dir/clients"

awk '
  /^```/ { inside = ($0 == "```sh"); next }
  inside && split($0, part, / +# => /) == 2 {
    printf "got=$(%s); [[ $got == \"%s\" ]] || { echo \"FAIL %s:%d: $got\" >&2; exit 1; }\n", part[1], part[2], FILENAME, FNR
    next
  }
  inside' "$@" >"$dir/lines.sh"

(cd "$dir" && bash -euo pipefail lines.sh >output)
if grep -e '"request_id"' -e '^That did not work' "$dir/output" >&2; then
  echo "FAIL a line of the manual was refused" >&2
  exit 1
fi
echo "ok   $(grep -c '^got=' "$dir/lines.sh") results in $*"
