#!/bin/sh
# Stands ahead of a program on PATH, as shims/NAME/NAME. A script such as `PYTHONPATH=src pytest`
# replaces the variable that loads a hook; this puts it back.
name=${0##*/}
tools=${0%/shims/*}

# A version manager's shim may hand back to this one, in the same process. Try each program once.
case ${RUNASSAY_TRIED-} in "$$:"*) ;; *) RUNASSAY_TRIED=$$: ;; esac
program=
rest=$PATH:
while [ -n "$rest" ] && [ -z "$program" ]; do
  candidate=${rest%%:*}/$name
  rest=${rest#*:}
  case $candidate in "$tools"/*) continue ;; esac
  case $RUNASSAY_TRIED in *":$candidate:"*) continue ;; esac
  if [ -f "$candidate" ] && [ -x "$candidate" ]; then program=$candidate; fi
done
if [ -z "$program" ]; then
  echo "$name: command not found" >&2
  exit 127
fi
export RUNASSAY_TRIED="$RUNASSAY_TRIED$program:"

# What a test itself starts is not part of the suite.
if [ -z "${RUNASSAY_INSIDE-}" ]; then
  . "$tools/environment.sh"
  if [ -f "$tools/$name/shim.sh" ]; then . "$tools/$name/shim.sh"; fi
fi
exec "$program" "$@"
