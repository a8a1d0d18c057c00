import { type ReactNode, useState } from "react";
import type { Tone } from "../parts/badge.tsx";
import { duration } from "../parts/text.tsx";

export interface Step {
  id: string;
  label: string;
  /** A few words beside the label: who did it, or how it ended. */
  note: string;
  tone: Tone;
  dependsOn: string[];
  startedAt: string;
  durationMs: number;
  /** Shown while the step is chosen. */
  detail: ReactNode;
}

/** Steps as bars in time, each joined to those that it waited for. */
export function TimeLine({ steps }: { steps: Step[] }): ReactNode {
  const [chosenId, choose] = useState<string>();
  const first = Math.min(...steps.map(({ startedAt }) => Date.parse(startedAt)));
  const spanMs = Math.max(1, ...steps.map((step) => Date.parse(step.startedAt) + step.durationMs - first));
  const bars = steps
    .toSorted((a, b) => a.startedAt.localeCompare(b.startedAt))
    .map((step, row) => {
      const from = (100 * (Date.parse(step.startedAt) - first)) / spanMs;
      return { ...step, from, to: from + (100 * step.durationMs) / spanMs, y: row + 0.5 };
    });
  const chosen = bars.find(({ id }) => id === chosenId) ?? bars.at(-1);
  // A check also stands for a later patch that equals the one it judged, but did not wait for it.
  const edges = bars.flatMap((bar) =>
    bars.filter(({ id, y }) => y < bar.y && bar.dependsOn.includes(id)).map((on) => ({ on, bar })),
  );
  return (
    <div className="card flush">
      <div className="axis muted">
        <span>0</span>
        <span>{duration(spanMs / 2)}</span>
        <span>{duration(spanMs)}</span>
      </div>
      <div className="lanes">
        {bars.map(({ id, label, note, tone, from, to, durationMs }) => (
          <button key={id} type="button" aria-pressed={id === chosen?.id} onClick={() => choose(id)}>
            <span className="name">
              <strong>{label}</strong>
              <span className="muted">
                {note} · {duration(durationMs)}
              </span>
            </span>
            <span className={`bar ${tone}`} style={{ marginLeft: `${from}%`, width: `${to - from}%` }} />
          </button>
        ))}
        <svg viewBox={`0 0 100 ${bars.length}`} preserveAspectRatio="none" aria-hidden>
          {edges.map(({ on, bar }, index) => (
            <path
              key={index}
              className={on === chosen || bar === chosen ? "near" : undefined}
              d={`M${on.to} ${on.y}C${on.to + 3} ${on.y} ${bar.from - 3} ${bar.y} ${bar.from} ${bar.y}`}
            />
          ))}
        </svg>
      </div>
      <div className="step stack" aria-live="polite">
        <strong>{chosen?.label}</strong>
        {chosen?.detail}
      </div>
    </div>
  );
}
