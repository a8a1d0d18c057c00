#!/bin/sh
# Go starts each test binary through this (-exec). In test2json mode the testing package marks its own
# lines with ^V; those go to the report, each with the first few lines that the test printed after it.
case " $* " in *" -test."*) ;; *) exec "$@" ;; esac
if [ -n "${RUNASSAY_INSIDE-}" ]; then exec "$@"; fi
export RUNASSAY_INSIDE=1
IFS= read -r reports <"${0%/go/*}/reports-folder"
report=$reports/$$.go.report

binary=$1
shift
marked=0
printf 'package %s\n' "$PWD" >"$report"
for argument; do
  shift
  case $argument in
    -test.v=test2json) marked=1 && continue ;;
    -test.v | -test.v=*) continue ;;
    -test.run* | -test.skip* | -test.list*) echo filtered >>"$report" ;;
  esac
  set -- "$@" "$argument"
done

{
  "$binary" -test.v=test2json "$@" 2>&1
  echo $? >"$reports/.$$.status"
} | awk -v report="$report" -v marked=$marked '
  { at = index($0, "\026") }
  at { print substr($0, at) >>report; kept = 0 }
  !at && kept++ < 8 { print "\t" substr($0, 1, 300) >>report }
  !marked { gsub(/[\026\016\017]/, "") }
  { print }'
read -r status <"$reports/.$$.status"
echo "exit $status" >>"$report"
exit "$status"
