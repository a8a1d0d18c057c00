import type { ReactNode } from "react";
import { Facts } from "../parts/facts.tsx";
import { Section } from "../parts/page.tsx";
import { ItemsView } from "./items.tsx";
import { VerifyView } from "./verify.tsx";
import type { ViewProps } from "./view.ts";

/** What a run's kind calls for. A kind without a view of its own shows its items, or else its result. */
export function KindView(props: ViewProps): ReactNode {
  const { kind, items, result } = props.run;
  if (kind === "verify") return <VerifyView {...props} />;
  if (items.length > 0) return <ItemsView {...props} />;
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
