# With two reporters, Node wants a destination for each. Give the command's own the one that it implied.
unpaired=0
set -f
for argument in ${NODE_OPTIONS-} "$@"; do
  case $argument in
    --test-reporter=*node-test-reporter.cjs*) unpaired=$((unpaired + 1)) ;;
    --test-reporter | --test-reporter=*)
      unpaired=$((unpaired + 1))
      export RUNASSAY_OTHER_REPORTER=1
      ;;
    --test-reporter-destination | --test-reporter-destination=*) unpaired=$((unpaired - 1)) ;;
  esac
done
set +f
if [ $unpaired -gt 0 ]; then export NODE_OPTIONS="--test-reporter-destination=stdout $NODE_OPTIONS"; fi
