import { serverAddress, type ClientOptions } from "@runassay/edge/client-transport";

/** The server that the environment names, if it names one. */
export function remoteServer(env: NodeJS.ProcessEnv = process.env): ClientOptions | undefined {
  if (!env.RUNASSAY_URL?.trim()) return undefined;
  const server = {
    url: env.RUNASSAY_URL,
    key: env.RUNASSAY_API_KEY?.trim(),
    allowHttp: env.RUNASSAY_ALLOW_HTTP === "1",
  };
  return { ...server, url: serverAddress(server, "RUNASSAY_URL") };
}
