#!/usr/bin/env bash
# Writes every generated file. With --check, fails if that changed any.
set -euo pipefail
cd "$(dirname "$0")/.."

generated=(crds charts/runassay/{crds,values.schema.json} services/mesh/src/generated docs/openapi.json)
fingerprint() { find "${generated[@]}" -type f -print0 | sort -z | xargs -0 sha256sum; }

before=$(fingerprint || true)
node_modules/.bin/buf generate proto --template proto/buf.gen.yaml
node scripts/write-crds.ts crds charts/runassay/crds
node scripts/write-values-schema.ts charts/runassay/values.schema.json
node scripts/generate-openapi.ts

if [[ ${1:-} == --check ]] && ! diff <(echo "$before") <(fingerprint) >&2; then
  echo "These generated files were stale. They are fresh now: commit them." >&2
  exit 1
fi
