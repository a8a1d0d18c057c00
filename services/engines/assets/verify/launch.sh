#!/bin/sh
# Runs the test command with every runner's hook in place: launch.sh TREE PROGRAM [ARGUMENT…]
tools=${0%/*}
tree=$1
shift
. "$tools/environment.sh"
. "$tools/node/shim.sh"

if ! command -v "$1" >/dev/null; then
  : >"$reports/no-program"
  echo "$1: command not found" >&2
  exit 127
fi

# A shim for a program that is missing would mislead a script that looks for it.
for shim in "$tools"/shims/*; do
  if command -v "${shim##*/}" >/dev/null; then PATH=$shim:$PATH; fi
done

# `PYTHONPATH=src .venv/bin/pytest` passes no shim. A virtual environment in the tree can load the hook itself;
# failing that, pytest writes JUnit XML. The hook takes that option back.
for packages in .venv/lib/*/site-packages venv/lib/*/site-packages; do
  if [ -w "$packages" ]; then echo "import sys; sys.path.insert(0, '$tools/python')" >"$packages/runassay.pth"; fi
done
export PYTEST_ADDOPTS="--junitxml=${TMPDIR:-/tmp}/runassay-pytest.xml ${PYTEST_ADDOPTS-}"

# File times are coarse: wait for the next tick, so that all that the command writes is newer.
: >"$reports/.started"
until [ "$reports/.tick" -nt "$reports/.started" ]; do : >"$reports/.tick"; done

"$@"
status=$?

# Source could rewrite what the tests compare it with.
find "$tree" \( -name node_modules -o -name site-packages -o -name __pycache__ -o -name .git \) -prune -o \
  -type f -cnewer "$reports/.started" -print >"$reports/written" 2>/dev/null

# JUnit XML is for runners that have no hook.
for report in "$reports"/*.report; do
  if [ -s "$report" ]; then exit $status; fi
done
find "$tree" "${TMPDIR:-/tmp}" \( -name node_modules -o -name .git -o -path "$reports" \) -prune -o \
  -type f -name '*.xml' -newer "$reports/.started" -print 2>/dev/null | sort -u | {
  count=100000
  while IFS= read -r file; do
    count=$((count + 1))
    if grep -q '<testsuite' "$file"; then cat "$file" >"$reports/$count.junit.report"; fi
  done
}
exit $status
