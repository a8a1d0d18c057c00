import { AskResult, TaskResult } from "@runassay/core";
import type { ReactNode } from "react";
import { Facts } from "../parts/facts.tsx";
import { Section } from "../parts/page.tsx";
import { AskView } from "./ask.tsx";
import { ItemsView } from "./items.tsx";
import { TaskView } from "./task.tsx";
import { VerifyView } from "./verify.tsx";
import type { ViewProps } from "./view.ts";

/** What a run's kind calls for. Any other run shows its items, or else its result as a list. */
export function KindView(view: ViewProps): ReactNode {
  const { kind, items, result } = view.run;
  if (kind === "verify") return <VerifyView {...view} />;
  const task = kind === "task" && TaskResult.safeParse(result).data;
  if (task) return <TaskView {...view} result={task} />;
  const ask = kind === "ask" && AskResult.safeParse(result).data;
  if (ask) return <AskView {...view} result={ask} />;
  if (items.length > 0) return <ItemsView {...view} />;
  return (
    result && (
      <Section title="Result">
        <div className="card">
          <Facts of={result} />
        </div>
      </Section>
    )
  );
}
