import { print, printJson, type GlobalOptions } from "../output.ts";
import { openSession } from "../session.ts";

export async function get(id: string): Promise<void> {
  await using session = await openSession();
  printJson(await session.api.getReceipt(id));
}

export async function key(options: GlobalOptions & { all?: boolean }): Promise<void> {
  await using session = await openSession();
  const keys = (await session.api.listReceiptKeys()).filter(({ current }) => current || options.all);
  print(options, options.all ? { keys } : keys[0], () => keys.map(({ publicKey }) => publicKey.trimEnd()).join("\n"));
}
