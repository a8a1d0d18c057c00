# shellcheck shell=bash
# Faults for test/chaos. Each acts inside the cluster's own namespaces.

# on_node CMD…: runs CMD with the node's processes, mounts and network.
on_node() {
  local ns
  need_cluster
  ns=/proc/$(cluster_pid)/ns
  nsenter --pid="$ns/pid_for_children" --mount="$ns/mnt" --net="$ns/net" "$@"
}

cmd_kill() { on_node ctr --namespace k8s.io tasks kill --all --signal KILL "$1"; }
cmd_freeze() { on_node ctr --namespace k8s.io tasks pause "$1"; }
cmd_thaw() { on_node ctr --namespace k8s.io tasks resume "$1"; }

# Unlike a NetworkPolicy, this also stops open connections. The kernel ends it, whatever becomes of the caller.
# Of a pod's traffic to the node, it drops only that for the API server, so probes still pass.
cmd_cut() {
  local a b pairs=
  for a in ${2//,/ }; do
    for b in ${3//,/ }; do pairs+="$a . $b timeout $1s, $b . $a timeout $1s, "; done
  done
  on_node nft -f - <<NFT
table ip cut
delete table ip cut
table ip cut {
  set pairs { type ipv4_addr . ipv4_addr; flags timeout; elements = { $pairs }; }
  chain forward { type filter hook forward priority 0; ip saddr . ip daddr @pairs drop; }
  chain input { type filter hook input priority 0; tcp dport 6443 ip saddr . ip daddr @pairs drop; }
}
NFT
}

# Any other volume is a folder on the machine's own disk.
cmd_fill() {
  local volume=$STATE/volumes/$1
  on_node findmnt --types tmpfs --mountpoint "$volume" >/dev/null || die "$1 is not a volume of the class bounded"
  on_node dd if=/dev/zero of="$volume/filler" bs=1M status=none 2>/dev/null || true
}

cmd_free() { on_node rm -f "$STATE/volumes/$1/filler"; }

cmd_restart_api_server() {
  need_cluster
  touch "$STATE/restarting"
  # shellcheck disable=SC2016 # the inner shell expands $1
  on_node sh -c 'kill -KILL "$1"' kill "$(<"$STATE/apiserver.pid")"
}
