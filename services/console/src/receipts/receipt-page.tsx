import { formatBytes, limits } from "@runassay/core";
import { type ReactNode, useState } from "react";
import useSWRImmutable from "swr/immutable";
import { Drop } from "../parts/drop.tsx";
import { Fold } from "../parts/fold.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Page, Section } from "../parts/page.tsx";
import { Findings } from "../runs/findings.tsx";
import { Banner } from "../runs/status.tsx";
import { checkInBrowser } from "./check.ts";
import { Seal, StatementFacts } from "./statement.tsx";

function Checked({ file, pem }: { file: File; pem: string }): ReactNode {
  const checked = useSWRImmutable([file, pem], async () => {
    if (file.size > limits.inputFileBytes)
      throw new Error(`That is not a receipt: it is over ${formatBytes(limits.inputFileBytes)}.`);
    return checkInBrowser(await file.text(), pem);
  });
  const signer = pem.trim() ? "The key that you gave" : "This server's key";
  return (
    <Section title={file.name}>
      <Loaded from={checked}>
        {({ statement, problem }) => (
          <>
            <Seal good={!problem}>{problem ?? `${signer} signed what follows.`}</Seal>
            {statement && (
              <>
                <Banner run={statement.predicate}>{statement.predicate.summary}</Banner>
                <StatementFacts statement={statement} />
                <Findings findings={statement.predicate.findings} />
              </>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

export function ReceiptPage(): ReactNode {
  const [file, setFile] = useState<File>();
  const [pem, setPem] = useState("");
  return (
    <Page title="Check a receipt" about="The signature is checked in this browser. The file is sent nowhere.">
      <div className="stack">
        <Drop take={([first]) => setFile(first)}>
          <strong>Drop a receipt here, or choose a file</strong>
          <span className="muted">
            Get one from a run's page, or with <code>runassay receipt get RUN_ID</code>
          </span>
        </Drop>
        <div className="card flush">
          <Fold summary={pem.trim() ? "Checking against your key" : "Check against another key than this server's"}>
            <label className="field">
              Public key, as PEM
              <textarea
                rows={4}
                spellCheck={false}
                placeholder="-----BEGIN PUBLIC KEY-----"
                value={pem}
                onChange={({ target }) => setPem(target.value)}
              />
            </label>
          </Fold>
        </div>
      </div>
      {file && <Checked file={file} pem={pem} />}
    </Page>
  );
}
