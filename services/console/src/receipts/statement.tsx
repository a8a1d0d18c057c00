import type { Statement } from "@runassay/core";
import type { ReactNode } from "react";
import { Facts } from "../parts/facts.tsx";
import { Fold } from "../parts/fold.tsx";
import { Icon } from "../parts/icon.tsx";

export function Seal({ good, children }: { good: boolean; children: ReactNode }): ReactNode {
  return (
    <p className={`note ${good ? "good" : "bad"}`} role={good ? "status" : "alert"}>
      <Icon name={good ? "check" : "cross"} /> <strong>{good ? "The signature is good." : "Not valid."}</strong>{" "}
      {children}
    </p>
  );
}

/** What a receipt says of how its verdict was reached. */
export function StatementFacts({ statement: { predicate, subject } }: { statement: Statement }): ReactNode {
  const { runId, kind, tenant, phase, finishedAt, version, worker, pod, conditions } = predicate;
  return (
    <div className="card flush">
      {Object.keys(conditions).length > 0 && (
        <Fold summary="Conditions: the verdict means no more than these allow" open>
          <Facts of={conditions} />
        </Fold>
      )}
      <Fold summary="Who ran it, and when">
        <Facts of={{ runId, kind, tenant, phase, finishedAt, version, worker, pod }} />
      </Fold>
      <Fold summary="Digests of its inputs and artifacts">
        <dl className="facts">
          {subject.map(({ name, digest }) => (
            <div key={name}>
              <dt>{name}</dt>
              {Object.entries(digest).map(([algorithm, value]) => (
                <dd key={algorithm}>
                  <code>{`${algorithm}:${value}`}</code>
                </dd>
              ))}
            </div>
          ))}
        </dl>
      </Fold>
    </div>
  );
}
