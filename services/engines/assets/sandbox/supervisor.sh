# The first process of a pod's sandbox container. It takes orders from the agent container, a line
# each, and needs only a POSIX shell. Commands run as its own user, yet cannot signal it, as it is
# process 1, and cannot trace it or open its descriptors, as it was started from an unreadable file.

# Anywhere else, "kill -1" would end the user's other processes.
[ $$ = 1 ] || exit 1
exec 4</runassay/orders 5>/runassay/answers

# field NAME FILE...: prints the number after NAME in the first cgroup file that exists.
field() {
  name=$1
  shift
  for file; do
    [ -r "/sys/fs/cgroup/$file" ] || continue
    while read -r key number; do
      [ "$key" = "$name" ] && value=$number && return
    done <"/sys/fs/cgroup/$file"
  done
  value=0
}

report_usage() {
  field anon memory.stat && anon=$value
  field total_rss memory/memory.stat && rss=$value
  field shmem memory.stat memory/memory.stat && shared=$value
  field oom_kill memory.events memory/memory.oom_control
  set -- /proc/[0-9]*
  echo "usage $# $((anon + rss + shared)) $value" >&5
}

# Serves the agent while a command runs.
attend() {
  while read -r order <&4 && [ "$order" != stop ]; do
    [ "$order" = look ] && report_usage
  done
  kill -9 -1
}

# Ends every other process, and empties each writable place that the agent does not restore.
clean() {
  while kill -9 -1; do /bin/sh -c :; done
  for place in /tmp /dev/shm /dev/mqueue; do
    is_empty "$place" && continue
    chmod -R u+rwX "$place"
    rm -rf "$place"
    is_empty "$place" || exit 1
  done
  [ -s /dev/termination-log ] && echo >/dev/termination-log
  ipcrm -a
}

is_empty() {
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    if [ -e "$entry" ] || [ -L "$entry" ]; then return 1; fi
  done
}

if /bin/sh -c ': </proc/1/environ' 2>/dev/null; then
  echo exposed >&5
  exit 1
fi
# With a session of its own, a command's "kill 0" spares the attendant.
detach=$(command -v setsid)
memory=max
for file in memory.max memory/memory.limit_in_bytes; do
  [ -r "/sys/fs/cgroup/$file" ] && read -r memory <"/sys/fs/cgroup/$file"
done
echo "ready $memory" >&5

while read -r order <&4; do
  [ "$order" = run ] || continue
  attend 2>/dev/null &
  $detach /bin/sh /runassay/run/launch </dev/null >/runassay/run/stdout 2>/runassay/run/stderr \
    3>/runassay/run/status 4<&- 5>&-
  status=$?
  clean 2>/dev/null
  report_usage
  echo "ended $status" >&5
done
