import { type ReactNode, useMemo } from "react";
import { Fold } from "../parts/fold.tsx";
import { Section } from "../parts/page.tsx";
import { ReadArtifact } from "../runs/artifacts.tsx";
import { type DiffLine, diffFiles } from "./diff-lines.ts";
import type { ViewProps } from "./view.ts";

/** Later files and longer ones start folded, which keeps a large patch quick to open. */
const [openFiles, openLines] = [12, 400];

const signs = { added: "+", removed: "−", same: "", note: "" };

function Lines({ lines }: { lines: DiffLine[] }): ReactNode {
  return (
    <div className="diff">
      {lines.map(({ type, text, before, after }, index) => (
        <div key={index} className={`line-${type}`}>
          <span>{before}</span>
          <span>{after}</span>
          <span>{signs[type]}</span>
          <code>{text}</code>
        </div>
      ))}
    </div>
  );
}

function Diff({ patch }: { patch: string }): ReactNode {
  const files = useMemo(() => diffFiles(patch), [patch]);
  return (
    <div className="card flush">
      {files.map(({ name, lines }, index) => {
        const count = (type: DiffLine["type"]): number => lines.filter((line) => line.type === type).length;
        const summary = (
          <>
            <code>{name}</code>
            <span className="end">
              <span className="toned good">+{count("added")}</span>{" "}
              <span className="toned bad">−{count("removed")}</span>
            </span>
          </>
        );
        return (
          <Fold key={index} summary={summary} open={index < openFiles && lines.length <= openLines}>
            <Lines lines={lines} />
          </Fold>
        );
      })}
    </div>
  );
}

/** The run's patch, if it has one. */
export function Patch({ run, artifacts }: ViewProps): ReactNode {
  const patch = artifacts.find(({ name }) => name === "patch.diff");
  return (
    patch && (
      <Section title="Patch">
        <ReadArtifact runId={run.id} artifact={patch}>
          {(text) => <Diff patch={text} />}
        </ReadArtifact>
      </Section>
    )
  );
}
