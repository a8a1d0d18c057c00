# Shows that `go test` started, even if no package builds.
if [ "${1-}" = test ]; then : >"$reports/$$.go.report"; fi
