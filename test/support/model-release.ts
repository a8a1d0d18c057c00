import { newNamespace, ownAddress } from "./cluster.ts";
import { startMockProvider, type Script } from "./mock-provider.ts";

/** A release of its own, whose tenant has a model Secret and whose engines may reach a mock provider. */
export async function releaseWithModel(
  cleanUp: AsyncDisposableStack,
  prefix: string,
  script: Script,
  ...changes: object[]
) {
  const host = await ownAddress();
  const mock = cleanUp.use(await startMockProvider(script, { host }));
  const space = cleanUp.use(await newNamespace(prefix));
  const boundKey = "sk-bound-91c4e7a2";
  const stringData = { OPENAI_API_KEY: boundKey };
  await space.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "models" }, stringData });
  const env = { OPENAI_BASE_URL: mock.url };
  const toMock = { to: [{ ipBlock: { cidr: `${host}/32` } }], ports: [{ port: Number(new URL(mock.url).port) }] };
  const values = {
    tenants: { default: { modelSecret: "models" } },
    engines: { task: { env }, ask: { env } },
    networkPolicy: { privateEgress: [toMock] },
  };
  return { release: await space.install(values, ...changes), mock, boundKey };
}
