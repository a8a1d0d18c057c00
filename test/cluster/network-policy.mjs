// Enforces NetworkPolicies with nftables. `test-cluster up` runs it on the node.
// Usage: node network-policy.mjs PKI_DIR POD_CIDR MODE_FILE
//
// Every pod has its own routed link to the node, so pod-to-pod packets pass the
// forward hook and pod-to-node packets the input hook, both after kube-proxy has
// replaced Service addresses. Packets from the node (probes) pass neither.
//
// The file holds the mode, and may change at any time.
// on:   a pod's address is read from the container runtime's network records
//       before its first container starts, and unknown addresses are dropped.
// late: it is read from the pod's status, and until then the pod is unrestricted.
// off:  policies are ignored.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, readdirSync, watch } from 'node:fs';
import { isIPv4 } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { coalesce, connect } from './lib/kube-api.mjs';

const CNI_RECORDS = '/var/lib/cni/results';
const DIRECTIONS = [
  { type: 'Egress', rules: 'egress', peers: 'to', own: 'saddr', other: 'daddr' },
  { type: 'Ingress', rules: 'ingress', peers: 'from', own: 'daddr', other: 'saddr' },
];

function selects({ matchLabels = {}, matchExpressions = [] }, labels = {}) {
  const holds = ({ key, operator, values }) => {
    if (operator === 'Exists') return Object.hasOwn(labels, key);
    if (operator === 'DoesNotExist') return !Object.hasOwn(labels, key);
    return values.includes(labels[key]) === (operator === 'In');
  };
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(holds)
  );
}

const setOf = (items) => `{ ${items.join(', ')} }`;
const protocolOf = ({ protocol = 'TCP' }) => protocol.toLowerCase();

/** The pods that a peer names, and the nftables match for its addresses (null: none). */
function resolvePeer({ ipBlock, namespaceSelector, podSelector = {} }, namespace, field, pods) {
  if (ipBlock) {
    if (!isIPv4(ipBlock.cidr.split('/')[0])) return { match: null, pods: [] };
    const exceptions = (ipBlock.except ?? []).map((cidr) => ` ip ${field} != ${cidr}`);
    return { match: `ip ${field} ${ipBlock.cidr}${exceptions.join('')}`, pods };
  }
  const chosen = pods.filter(
    (pod) =>
      (namespaceSelector ? selects(namespaceSelector, pod.namespaceLabels) : pod.namespace === namespace) &&
      selects(podSelector, pod.labels),
  );
  const match = chosen.length ? `ip ${field} ${setOf(chosen.map((pod) => pod.ip))}` : null;
  return { match, pods: chosen };
}

/** The matches for one entry of `ports`. A name means a different number on each destination. */
function portMatches(entry, destinations) {
  const protocol = protocolOf(entry);
  const { port, endPort } = entry;
  if (port === undefined) return [`meta l4proto ${protocol}`];
  if (typeof port === 'number') return [`${protocol} dport ${port}${endPort > port ? `-${endPort}` : ''}`];
  return destinations.flatMap((pod) =>
    pod.ports
      .filter((declared) => declared.name === port && protocolOf(declared) === protocol)
      .map((declared) => `ip daddr ${pod.ip} ${protocol} dport ${declared.containerPort}`),
  );
}

/** The matches for all that one rule allows. An empty peer or port list allows every one. */
function ruleMatches(rule, direction, pod, pods) {
  const peers = rule[direction.peers]?.length
    ? rule[direction.peers].map((peer) => resolvePeer(peer, pod.namespace, direction.other, pods))
    : [{ match: '', pods }];
  return peers
    .filter((peer) => peer.match !== null)
    .flatMap((peer) => {
      if (!rule.ports?.length) return [peer.match];
      const destinations = direction.type === 'Ingress' ? [pod] : peer.pods;
      return rule.ports
        .flatMap((entry) => portMatches(entry, destinations))
        .map((ports) => `${peer.match} ${ports}`);
    });
}

const chain = (name, lines) => `chain ${name} {\n${lines.join('\n')}\n}`;

/** The whole table. A pod that some policy isolates gets a chain that ends in drop. */
function ruleset(pods, policies, podCidr, dropUnknown) {
  const chains = [];
  for (const direction of DIRECTIONS) {
    const dispatch = [];
    for (const pod of pods) {
      const applying = policies.filter(
        ({ metadata, spec }) =>
          metadata.namespace === pod.namespace &&
          spec.policyTypes.includes(direction.type) &&
          selects(spec.podSelector ?? {}, pod.labels),
      );
      let verdict = 'return';
      if (applying.length) {
        const name = `${direction.rules}_${pod.ip.replaceAll('.', '_')}`;
        const allowed = applying
          .flatMap(({ spec }) => spec[direction.rules] ?? [])
          .flatMap((rule) => ruleMatches(rule, direction, pod, pods));
        const itself = `ip ${direction.other} ${pod.ip}`;
        chains.push(chain(name, [...[itself, ...allowed].map((match) => `${match} return`), 'drop']));
        verdict = `goto ${name}`;
      }
      dispatch.push(`ip ${direction.own} ${pod.ip} ${verdict} comment "${pod.label}"`);
    }
    if (dropUnknown) dispatch.push(`ip ${direction.own} ${podCidr} drop`);
    chains.push(chain(`check_${direction.rules}`, dispatch));
  }
  const hook = (name, checks) =>
    chain(name, [
      `type filter hook ${name} priority 10; policy accept;`,
      'ct state established,related accept',
      ...checks,
    ]);
  // Declaring, deleting and refilling in one batch replaces the table atomically.
  return [
    'table ip network_policy',
    'delete table ip network_policy',
    'table ip network_policy {',
    ...chains,
    hook('forward', ['jump check_egress', 'jump check_ingress']),
    hook('input', ['iifname != "lo" jump check_egress']),
    '}\n',
  ].join('\n');
}

/** Maps the address of each pod sandbox that exists now to its pod's uid. */
function addressesFromRuntime() {
  const uids = new Map();
  for (const file of readdirSync(CNI_RECORDS).filter((name) => name.endsWith('-eth0'))) {
    let record;
    try {
      record = JSON.parse(readFileSync(`${CNI_RECORDS}/${file}`, 'utf8'));
    } catch {
      continue; // half written or just removed; another change event follows
    }
    const uid = new Map(record.cniArgs).get('K8S_POD_UID');
    for (const { address } of record.result.ips) uids.set(address.split('/')[0], uid);
  }
  return uids;
}

function addressesFromStatus(pods) {
  const live = [...pods.values()].filter(
    ({ spec, status }) => status.podIP && !spec.hostNetwork && !['Succeeded', 'Failed'].includes(status.phase),
  );
  return new Map(live.map(({ metadata, status }) => [status.podIP, metadata.uid]));
}

/** What the rules need to know of each pod that has an address. */
function describePods(addresses, pods, namespaces) {
  const labelsOf = new Map([...namespaces.values()].map(({ metadata }) => [metadata.name, metadata.labels]));
  return [...addresses].flatMap(([ip, uid]) => {
    const { metadata, spec } = pods.get(uid) ?? {};
    if (!metadata || !labelsOf.has(metadata.namespace)) return [];
    return {
      ip,
      label: `${metadata.namespace}/${metadata.name}`.slice(0, 120),
      namespace: metadata.namespace,
      namespaceLabels: labelsOf.get(metadata.namespace),
      labels: metadata.labels,
      ports: [...spec.containers, ...(spec.initContainers ?? [])].flatMap(({ ports }) => ports ?? []),
    };
  });
}

const [pkiDir, podCidr, modeFile] = process.argv.slice(2);
let pods, namespaces, policies, applied;

// A failure here ends the process and with it the cluster: stale rules would let tests pass wrongly.
const enforce = coalesce(async () => {
  await nextTurn(); // take in the events that have already arrived
  const mode = readFileSync(modeFile, 'utf8').trim(); // empty while it is being written
  if (!mode || !pods || !namespaces || !policies) return;
  const addresses = mode === 'on' ? addressesFromRuntime() : addressesFromStatus(pods);
  const known = describePods(addresses, pods, namespaces);
  const rules = ruleset(known, mode === 'off' ? [] : [...policies.values()], podCidr, mode === 'on');
  if (mode + rules === applied) return;
  execFileSync('nft', ['-f', '-'], { input: rules });
  applied = mode + rules;
  console.log(`${new Date().toISOString()} ${policies.size} policies, ${known.length} pods, mode ${mode}`);
});

const api = connect(pkiDir);
mkdirSync(CNI_RECORDS, { recursive: true });
for (const path of [CNI_RECORDS, modeFile]) watch(path, () => void enforce());
[pods, namespaces, policies] = await Promise.all(
  ['/api/v1/pods', '/api/v1/namespaces', '/apis/networking.k8s.io/v1/networkpolicies'].map((path) =>
    api.mirror(path, enforce),
  ),
);
await enforce();
