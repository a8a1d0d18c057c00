import type { Artifact, Run } from "@runassay/core";

/** What the view of a kind is given. The run may be unfinished. */
export interface ViewProps {
  run: Run;
  artifacts: Artifact[];
}
