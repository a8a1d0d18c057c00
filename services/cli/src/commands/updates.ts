import { scanUpdates } from "@runassay/engines/math/updates";
import { columns, print, type GlobalOptions } from "../output.ts";

export async function updates(options: GlobalOptions): Promise<void> {
  const report = await scanUpdates(process.env);
  const rows = report.packages.flatMap(({ package: name, pinned, sources }) =>
    sources.map(({ source, status, detail }) => [name, pinned, source, status, detail]),
  );
  print(options, report, () => columns([["PACKAGE", "PINNED", "SOURCE", "STATUS", "DETAIL"], ...rows]));
  if (report.packages.some(({ sources }) => sources.some(({ status }) => status === "unreachable")))
    process.exitCode = 4;
}
