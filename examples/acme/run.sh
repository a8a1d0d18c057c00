#!/usr/bin/env bash
# Indexes ten documents about a company that does not exist, and asks three questions of them.
# Without a model key, such as OPENAI_API_KEY, it shows what search finds for each instead.
set -euo pipefail
cd "$(dirname "$0")"
runassay=${RUNASSAY:-../../bin/runassay}

$runassay ingest --collection acme documents
while read -r question; do
  printf '\n== %s\n\n' "$question"
  status=0
  $runassay ask --collection acme "$question" </dev/null || status=$?
  case $status in
    0) ;;
    2) $runassay search --collection acme "$question" </dev/null ;;
    *) exit $status ;;
  esac
done <questions.txt
