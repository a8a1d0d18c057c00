#!/usr/bin/env bash
# Verifies three patches to examples/shop, then checks a receipt. It leaves nothing behind.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export RUNASSAY_HOME=$work/data PATH=$root/bin:$PATH
unset RUNASSAY_URL

cp -r "$root/examples/shop/." "$work"
cd "$work/project"
git init --quiet
git add .
git -c user.name=demo -c user.email=demo@example.com -c commit.gpgsign=false commit --quiet --no-verify --message shop

# show STATUS WHAT COMMAND…: runs a command in view. The demo fails unless it exits with STATUS.
show() {
  local status=0
  printf '\n── %s\n$ %s\n\n' "$2" "${*:3}"
  "${@:3}" || status=$?
  ((status == $1)) || { echo "The demo expected exit status $1, and got $status." >&2; exit 1; }
}

echo "The shop rounds half a cent down, so its test \"rounds half up\" fails."
show 0 "A patch that fixes it" runassay verify --patch ../patches/right.diff -- node --test
id=$(runassay runs list --limit 1 --json | node -p 'JSON.parse(fs.readFileSync(0)).runs[0].id')
show 1 "A patch that fixes it, and breaks something else" runassay verify --patch ../patches/wrong.diff -- node --test
show 3 "A patch that deletes the test, so that node --test exits 0" \
  runassay verify --patch ../patches/deletes-the-test.diff -- node --test

runassay receipt get "$id" >../receipt.json
runassay receipt key >../key.pem
show 0 "Anyone can check the first receipt, offline" \
  runassay receipt check ../receipt.json --key ../key.pem --patch ../patches/right.diff --base HEAD
show 1 "It vouches for no other patch" runassay receipt check ../receipt.json --key ../key.pem --patch ../patches/wrong.diff
echo
echo "Next, in a checkout of your own with uncommitted work: $root/bin/runassay verify -- npm test"
