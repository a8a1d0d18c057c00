import type { inNamespace } from "../support/cluster.ts";

/** Prints the trace and the service of every span that it is sent. */
const script = `require("node:http").createServer(async (request, response) => {
  const { resourceSpans } = await require("node:stream/consumers").json(request);
  for (const { resource, scopeSpans } of resourceSpans) {
    const service = resource.attributes.find(({ key }) => key === "service.name").value.stringValue;
    for (const { traceId } of scopeSpans.flatMap(({ spans }) => spans)) console.log(traceId, service);
  }
  response.end("{}");
}).listen(4318)`;

/** An OTLP/HTTP receiver in a pod, from any image that has Node. */
export async function startSpanReceiver(space: ReturnType<typeof inNamespace>, image: string) {
  await space.serve("spans", 4318, { image, command: ["node", "-e", script] });
  return {
    url: "http://spans:4318",
    async servicesIn(traceId: string) {
      const lines = (await space.kubectl(["logs", "deploy/spans"])).split("\n");
      return new Set(lines.filter((line) => line.startsWith(traceId)).map((line) => line.split(" ")[1]));
    },
  };
}
