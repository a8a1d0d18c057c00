import type { ComponentProps, ReactNode } from "react";
import { useAction } from "../data/action.ts";
import { Problem } from "./loaded.tsx";

interface FormProps<Value> {
  submit: string;
  /** `field` gives the text of the input of that name. */
  act: (field: (name: string) => string) => Promise<Value>;
  /** Shows what the last submission gave. */
  result?: (value: Value) => ReactNode;
  /** Whether the fields keep their text after a success. They always do after a failure. */
  keep?: boolean;
  inline?: boolean;
  children: ReactNode;
}

export function Form<Value>({ submit, act, result, keep, inline, children }: FormProps<Value>): ReactNode {
  const { start, busy, value, error } = useAction(async (form: HTMLFormElement) => {
    const data = new FormData(form);
    const given = await act((name) => data.getAll(name).find((entry) => typeof entry === "string") ?? "");
    if (!keep) form.reset();
    return given;
  });
  return (
    <>
      <form
        className={inline ? "card inline" : "card stack"}
        onSubmit={(event) => {
          event.preventDefault();
          start(event.currentTarget);
        }}
      >
        {children}
        <button className="primary" aria-disabled={busy}>
          {submit}
        </button>
        <Problem error={error} />
      </form>
      {result && <div aria-live="polite">{value !== undefined && result(value)}</div>}
    </>
  );
}

export function Field({ label, ...input }: { label: string } & ComponentProps<"input">): ReactNode {
  return (
    <label className="field">
      {label}
      <input {...input} />
    </label>
  );
}

type ChoiceProps = { label: string; options: [value: string, text: string][] } & ComponentProps<"select">;

export function Choice({ label, options, ...select }: ChoiceProps): ReactNode {
  return (
    <label className="field choice">
      {label}
      <select {...select}>
        {options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

/** A button for what cannot be undone. It asks first. */
export function Danger(props: { ask: string; act: () => Promise<unknown>; children: ReactNode }): ReactNode {
  const { start, busy, error } = useAction(props.act);
  return (
    <>
      <button type="button" className="danger" aria-disabled={busy} onClick={() => confirm(props.ask) && start()}>
        {props.children}
      </button>
      <Problem error={error} />
    </>
  );
}
