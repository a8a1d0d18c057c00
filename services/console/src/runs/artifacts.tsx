import { type Artifact, formatBytes, limits } from "@runassay/core";
import type { ReactNode } from "react";
import useSWRImmutable from "swr/immutable";
import { artifactText, artifactUrl } from "../data/client.ts";
import { Fold } from "../parts/fold.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Section } from "../parts/page.tsx";
import { Output } from "../parts/text.tsx";

interface ReadProps {
  runId: string;
  artifact: Artifact;
  children: (text: string) => ReactNode;
}

/** Gives an artifact's text, or as much of it as a page can hold. */
export function ReadArtifact({ runId, artifact: { name, digest, sizeBytes }, children }: ReadProps): ReactNode {
  const most = limits.artifactPageBytes;
  const text = useSWRImmutable([runId, name, digest], () => artifactText(runId, name, most));
  return (
    <>
      {sizeBytes > most && (
        <p className="note doubt">
          Only the first {formatBytes(most)} of {formatBytes(sizeBytes)} are shown.{" "}
          <a href={artifactUrl(runId, name)} download>
            Download all of it
          </a>
        </p>
      )}
      <Loaded from={text}>{children}</Loaded>
    </>
  );
}

export function Artifacts({ runId, artifacts }: { runId: string; artifacts: Artifact[] }): ReactNode {
  if (artifacts.length === 0) return null;
  return (
    <Section title="Artifacts">
      <div className="card flush">
        {artifacts.map((artifact) => (
          <Fold
            key={artifact.name}
            summary={
              <>
                <code>{artifact.name}</code>
                <span className="end muted">{formatBytes(artifact.sizeBytes)}</span>
              </>
            }
          >
            <div className="row">
              <a className="button" href={artifactUrl(runId, artifact.name)} download>
                Download
              </a>
              <code className="muted">{artifact.digest}</code>
            </div>
            {/^text\/|json|xml/.test(artifact.mediaType) && (
              <ReadArtifact runId={runId} artifact={artifact}>
                {(text) => <Output>{text}</Output>}
              </ReadArtifact>
            )}
          </Fold>
        ))}
      </div>
    </Section>
  );
}
