import { Phase, type Plan, type Usage } from "@runassay/core";
import type { ReactNode } from "react";
import useSWR from "swr";
import { Link } from "wouter";
import { client } from "../data/client.ts";
import { Badge } from "../parts/badge.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Page, Section } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { counted } from "../parts/text.tsx";
import { phases } from "../runs/status.tsx";

function Month({ usage }: { usage: Usage }): ReactNode {
  const { period, used, limit, remaining } = usage;
  const month = new Date(period).toLocaleDateString("en", { month: "long", year: "numeric", timeZone: "UTC" });
  return (
    <Section title={month}>
      <div className="card stack tight">
        <strong className="figure">
          {limit === null ? counted(used, "run") : `${used} of ${counted(limit, "run")}`}
        </strong>
        {remaining !== null && (
          <div className="meter">
            <span className={remaining > 0 ? "busy" : "bad"} style={{ flexGrow: used }} />
            <span style={{ flexGrow: remaining }} />
          </div>
        )}
        <span className="muted">
          {remaining === null
            ? "Your plan has no limit."
            : `${remaining} left. The count starts again on the first of the month, UTC.`}
        </span>
      </div>
      <div className="tiles small">
        {Phase.options.map((phase) => (
          <Link key={phase} className="card stack tight" href={`/runs?phase=${phase}`}>
            <span className="muted">{phases[phase][0]}</span>
            <strong className="figure">{usage.phases[phase] ?? 0}</strong>
          </Link>
        ))}
      </div>
    </Section>
  );
}

export function UsagePage(): ReactNode {
  const usage = useSWR("usage", () => client.usage(), { refreshInterval: 10_000 });
  const plans = useSWR("plans", () => client.plans());
  return (
    <Page title="Usage" about="Each admitted run counts once, however many steps it takes.">
      <Loaded from={usage}>{(loaded) => <Month usage={loaded} />}</Loaded>
      <Section title="Plans" about="The server's administrator sets them.">
        <Loaded from={plans}>
          {(rows) => (
            <Table
              rows={rows}
              columns={{
                Plan: ({ name, level }) => (
                  <span className="row">
                    <strong>{name}</strong> {level === usage.data?.plan && <Badge tone="busy">Yours</Badge>}
                  </span>
                ),
                "Runs a month": ({ monthlyRuns }) => monthlyRuns ?? "No limit",
                ...(rows.some(({ features }) => features.length > 0) && {
                  Features: ({ features }: Plan) => features.join(", "),
                }),
              }}
            />
          )}
        </Loaded>
      </Section>
    </Page>
  );
}
