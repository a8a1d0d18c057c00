import type { CheckedReceipt, Run } from "@runassay/core";
import type { ReactNode } from "react";
import useSWRImmutable from "swr/immutable";
import { client } from "../data/client.ts";
import { Loaded } from "../parts/loaded.tsx";
import { Section } from "../parts/page.tsx";
import { checkInBrowser } from "./check.ts";
import { Seal, StatementFacts } from "./statement.tsx";

async function checkOwn(run: Run): Promise<CheckedReceipt> {
  const checked = await checkInBrowser(JSON.stringify(await client.getReceipt(run.id)));
  const said = checked.statement?.predicate;
  if (!said || (said.runId === run.id && said.verdict === run.verdict && said.summary === run.summary)) return checked;
  return { problem: "The receipt is genuine, but is about another run or outcome than this page shows." };
}

export function RunReceipt({ run }: { run: Run }): ReactNode {
  const checked = useSWRImmutable(["receipt", run.id], () => checkOwn(run));
  const download = (
    <a className="button" href={`/v1/runs/${run.id}/receipt`} download={`${run.id}.receipt.json`}>
      Download the receipt
    </a>
  );
  return (
    <Section title="Receipt" aside={download}>
      <Loaded from={checked}>
        {({ statement, problem }) => (
          <>
            <Seal good={!problem}>{problem ?? "This browser checked it against the server's public key."}</Seal>
            {statement && <StatementFacts statement={statement} />}
          </>
        )}
      </Loaded>
    </Section>
  );
}
