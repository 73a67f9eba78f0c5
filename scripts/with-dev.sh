#!/usr/bin/env bash
# Usage: scripts/with-dev.sh KEYWARD COMMAND...
#
# Starts `KEYWARD dev` in an empty directory, runs the command with the variables
# of its dev.env, and stops it again. KEYWARD is an absolute path.
set -euo pipefail

dir=$(mktemp -d)
# As root, `keyward dev` runs Postgres as nobody, who must reach its data.
chmod 711 "$dir"
(cd "$dir" && HTTP_ADDR=127.0.0.1:0 OPS_ADDR=127.0.0.1:0 exec "$1" dev) >"$dir/log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null || true; wait; rm -rf "$dir"' EXIT

until grep -qs '^Keyward is at' "$dir/log"; do
  if ! kill -0 "$server" 2>/dev/null || ((SECONDS > 300)); then
    echo "keyward dev did not start: $(cat "$dir/log")" >&2
    exit 1
  fi
  sleep 0.1
done

set -a
# shellcheck source=/dev/null
. "$dir/.keyward/dev.env"
"${@:2}"
