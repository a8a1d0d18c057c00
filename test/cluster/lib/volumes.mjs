// Provisions a local PersistentVolume for each claim of the cluster's StorageClasses,
// and deletes it and its data once the claim is gone.
// Usage: node volumes.mjs PKI_DIR DATA_DIR NODE_NAME
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdir, rm } from 'node:fs/promises';
import { coalesce, connect } from './kube-api.mjs';

const [pkiDir, dataDir, nodeName] = process.argv.slice(2);
const PROVISIONER = 'test-cluster/local';
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
const VOLUMES = '/api/v1/persistentvolumes';
const api = connect(pkiDir);

async function provision({ metadata: { namespace, name, uid }, spec }) {
  const path = `${dataDir}/pvc-${uid}`;
  // Owned by root like a new disk, so a non-root pod needs fsGroup to write.
  const isNew = await mkdir(path, { recursive: true, mode: 0o755 });
  if (isNew && spec.storageClassName === 'bounded') {
    const size = spec.resources.requests.storage.replace(/i$/, '');
    execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${size},mode=755`, 'tmpfs', path]);
  }
  const onThisNode = { key: 'kubernetes.io/hostname', operator: 'In', values: [nodeName] };
  await api.request('POST', VOLUMES, {
    metadata: { name: `pvc-${uid}`, annotations: { [PROVISIONED_BY]: PROVISIONER } },
    spec: {
      accessModes: spec.accessModes,
      capacity: { storage: spec.resources.requests.storage },
      claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name, uid },
      local: { path },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onThisNode] }] } },
      persistentVolumeReclaimPolicy: 'Delete',
      storageClassName: spec.storageClassName,
    },
  });
}

async function reclaim({ metadata: { name } }) {
  spawnSync('umount', [`${dataDir}/${name}`]); // only a bounded one is mounted
  await rm(`${dataDir}/${name}`, { recursive: true, force: true });
  await api.request('DELETE', `${VOLUMES}/${name}`);
}

function retryLater(error) {
  if (error.status === 404 || error.status === 409) return; // already done
  console.error(error.message);
  setTimeout(() => void reconcile(), 2000);
}

let claims, volumes;
const reconcile = coalesce(async () => {
  if (!claims || !volumes) return;
  const claimed = new Set([...volumes.values()].map((volume) => volume.spec.claimRef?.uid));
  for (const claim of claims.values()) {
    const { annotations, uid } = claim.metadata;
    const ours = annotations?.['volume.kubernetes.io/storage-provisioner'] === PROVISIONER;
    if (ours && !claim.spec.volumeName && !claimed.has(uid)) await provision(claim).catch(retryLater);
  }
  for (const volume of volumes.values()) {
    const { metadata, spec, status } = volume;
    const ours = metadata.annotations?.[PROVISIONED_BY] === PROVISIONER;
    const unwanted = status?.phase === 'Released' && spec.persistentVolumeReclaimPolicy === 'Delete';
    if (ours && unwanted && !metadata.deletionTimestamp) await reclaim(volume).catch(retryLater);
  }
});

claims = await api.mirror('/api/v1/persistentvolumeclaims', reconcile);
volumes = await api.mirror(VOLUMES, reconcile);
await reconcile();
