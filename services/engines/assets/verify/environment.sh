# Sets the variables that load the hooks. Sourced with $tools set, at launch and again by each shim.
IFS= read -r reports <"$tools/reports-folder"

case ${NODE_OPTIONS-} in
  *"$tools/node/"*) ;;
  *) export NODE_OPTIONS="--require=\"$tools/node/preload.cjs\" --test-reporter=\"$tools/node/node-test-reporter.cjs\" --test-reporter-destination=stdout${NODE_OPTIONS:+ $NODE_OPTIONS}" ;;
esac
case ${PYTHONPATH-} in
  "$tools/python"*) ;;
  *) export PYTHONPATH="$tools/python${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
case ${GOFLAGS-} in
  *"$tools/go/"*) ;;
  *) export GOFLAGS="-count=1 -exec=$tools/go/exec.sh${GOFLAGS:+ $GOFLAGS}" ;;
esac
