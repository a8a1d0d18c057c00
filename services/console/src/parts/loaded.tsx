import type { ReactNode } from "react";
import type { Loading } from "../data/live.ts";
import { Icon } from "./icon.tsx";

export function Problem({ error }: { error: unknown }): ReactNode {
  return error instanceof Error ? (
    <p className="note bad" role="alert">
      {error.message}
    </p>
  ) : null;
}

export function Waiting({ children = "Loading" }: { children?: ReactNode }): ReactNode {
  return (
    <p className="waiting row muted" role="status">
      <Icon name="spinner" /> {children}
    </p>
  );
}

/** What has loaded stays in view while a later load fails. */
export function Loaded<Value>(props: { from: Loading<Value>; children: (value: Value) => ReactNode }): ReactNode {
  const { data, error } = props.from;
  return (
    <>
      <Problem error={error} />
      {data === undefined ? !error && <Waiting /> : props.children(data)}
    </>
  );
}
