#!/bin/sh
# Cargo starts each test binary through this. It lists the tests, then has libtest log their outcomes to a file.
binary=$1
shift

# Documentation tests and targets with `harness = false` come this way too, and are no libtest programs.
if [ ! -f "$binary.d" ] || ! grep -q RUST_TEST_THREADS "$binary"; then exec "$binary" "$@"; fi
exec 3>&-
IFS= read -r reports <"${0%/cargo/*}/reports-folder"
report=$reports/$$.cargo.report

# The dependency file names the crate's root first, relative to the workspace.
read -r _ root _ <"$binary.d"
workspace=$PWD
while [ -n "$workspace" ] && [ ! -f "$workspace/$root" ]; do workspace=${workspace%/*}; done

{
  printf 'crate %s\n' "$workspace/$root"
  "$binary" --list "$@" 2>/dev/null
} >"$report"
exec "$binary" --logfile "$reports/$$.cargo-log" "$@"
