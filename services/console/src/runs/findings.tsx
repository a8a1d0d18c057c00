import { type Finding, type Verdict, verifyFindings } from "@runassay/core";
import type { ReactNode } from "react";
import { Badge, type Tone } from "../parts/badge.tsx";
import { Section } from "../parts/page.tsx";
import { Copyable } from "../parts/text.tsx";
import { verdicts } from "./status.tsx";

function toneOf(code: string): Tone {
  const leadsTo = new Map<string, Verdict>(Object.entries(verifyFindings)).get(code);
  if (!leadsTo) return "doubt";
  return leadsTo === "PASSED" ? "plain" : verdicts[leadsTo][1];
}

export function Findings({ findings }: { findings: Finding[] }): ReactNode {
  if (findings.length === 0) return null;
  const mustPass = findings.find((finding) => finding.mustPass)?.mustPass;
  return (
    <Section title="Findings">
      <ul className="card flush divided">
        {findings.map(({ code, message, test, file }, index) => (
          <li key={index} className="stack tight">
            <div className="row">
              <Badge tone={toneOf(code)}>{code}</Badge>
              {test && <strong>{test}</strong>}
              {file && <code className="muted">{file}</code>}
            </div>
            <p className="prose">{message}</p>
          </li>
        ))}
        {mustPass && (
          <li className="stack tight">
            <p>To excuse the tests that failed before the patch too, submit it again with:</p>
            <Copyable what="mustPass">{`"mustPass": ${JSON.stringify(mustPass)}`}</Copyable>
          </li>
        )}
      </ul>
    </Section>
  );
}
