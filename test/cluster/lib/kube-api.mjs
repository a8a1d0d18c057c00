// The little of the Kubernetes API that the node's own controllers need.
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { createInterface } from 'node:readline';
import { json, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export function connect(pkiDir) {
  const read = (name) => readFileSync(`${pkiDir}/${name}`);
  const agent = new https.Agent({
    ca: read('ca.crt'),
    cert: read('admin.crt'),
    key: read('admin.key'),
    keepAlive: true,
  });

  async function open(method, path, body) {
    const response = await new Promise((resolve, reject) => {
      const headers = { 'content-type': 'application/json' };
      https
        .request({ agent, host: '127.0.0.1', port: 6443, method, path, headers }, resolve)
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
    if (response.statusCode < 300) return response;
    const error = new Error(`${method} ${path}: ${await text(response)}`);
    throw Object.assign(error, { status: response.statusCode });
  }

  const request = async (method, path, body) => json(await open(method, path, body));

  /** Resolves to a map by uid of the objects at `path`, and keeps it current. */
  async function mirror(path, onChange) {
    const objects = new Map();

    async function list() {
      const { items, metadata } = await request('GET', path);
      objects.clear();
      for (const item of items) objects.set(item.metadata.uid, item);
      return metadata.resourceVersion;
    }

    async function watch(version) {
      const input = await open('GET', `${path}?watch=1&resourceVersion=${version}`);
      for await (const line of createInterface({ input })) {
        const { type, object } = JSON.parse(line);
        if (type === 'ERROR') return void input.destroy();
        if (type === 'DELETED') objects.delete(object.metadata.uid);
        else objects.set(object.metadata.uid, object);
        onChange();
      }
    }

    async function follow(version) {
      for (;;) {
        try {
          await watch(version);
        } catch (error) {
          console.error(error.message);
        }
        await sleep(200);
        try {
          version = await list();
          onChange();
        } catch (error) {
          console.error(error.message);
        }
      }
    }

    void follow(await list());
    return objects;
  }

  return { request, mirror };
}

/** Returns a trigger for `work`. Runs never overlap, and triggers during a run cause one more. */
export function coalesce(work) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await work();
    }
    running = false;
  };
}
