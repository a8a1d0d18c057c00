#!/usr/bin/env bash
# Builds the image runassay:broken-fence from a copy of the source whose leases are not fenced.
set -euo pipefail
cd "$(dirname "$0")/../.."
copy=$(mktemp -d "$PWD/.tools/broken-fence.XXXXXX")
trap 'rm -rf "$copy"' EXIT
git ls-files -z | xargs -0 cp --parents --target-directory "$copy"
cp --archive --link node_modules "$copy"

replace() {
  local file=$copy/services/orchestrator/src/leasing.ts source
  source=$(<"$file")
  [[ $source == *"$1"* ]] || { echo "leasing.ts no longer has $1" >&2; exit 1; }
  echo "${source//"$1"/"$2"}" >"$file"
}
# A lost lease passes for its successor, and an engine is never told in time that its own has run out.
replace 'lease_id: randomUUID()' 'lease_id: "the same"'
replace 'durationMs: context.timing.leaseMs' 'durationMs: 3_600_000'

(cd "$copy" && node scripts/build.mjs)
test/cluster/test-image build runassay:broken-fence --quiet --file deploy/Containerfile "$copy"
