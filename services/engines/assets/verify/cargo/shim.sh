# Has `cargo test` start each test binary through runner.sh, and go on after one fails.
subcommand=
for argument; do
  case $argument in [+-]*) ;; *) subcommand=$argument && break ;; esac
done

if [ "$subcommand" = test ] || [ "$subcommand" = t ]; then
  for argument; do
    shift
    if [ "$argument" != --no-fail-fast ]; then set -- "$@" "$argument"; fi
    if [ "$argument" = "$subcommand" ]; then
      set -- "$@" --no-fail-fast --config "target.'cfg(all())'.runner=['$tools/cargo/runner.sh']" \
        --config "build.rustdocflags=['--test-args=--logfile=/dev/fd/3']"
      subcommand=/
    fi
  done
  if [ -n "${RUSTDOCFLAGS-}" ]; then export RUSTDOCFLAGS="$RUSTDOCFLAGS --test-args=--logfile=/dev/fd/3"; fi

  # rustdoc opens its log anew for each crate, which would empty a file, so that log is a pipe.
  export RUNASSAY_INSIDE=1
  {
    {
      "$program" "$@" 3>&1 >&4 4>&-
      echo $? >"$reports/.$$.status"
    } | {
      printf 'documentation %s\n' "$PWD"
      cat
    } >"$reports/$$.cargo.report"
  } 4>&1
  read -r status <"$reports/.$$.status"
  exit "$status"
fi
