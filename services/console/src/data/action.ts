import { useState } from "react";
import { noticeSignOut } from "./session.ts";

interface Action<Input, Value> {
  start: (input: Input) => void;
  busy?: boolean;
  value?: Value;
  error?: unknown;
}

/** Something that the user sets off, with how its last try went. */
export function useAction<Value, Input = void>(act: (input: Input) => Promise<Value>): Action<Input, Value> {
  const [state, setState] = useState<Omit<Action<Input, Value>, "start">>({});
  function start(input: Input): void {
    if (state.busy) return;
    setState({ busy: true });
    act(input).then(
      (value) => setState({ value }),
      (error: unknown) => {
        setState({ error });
        noticeSignOut(error);
      },
    );
  }
  return { ...state, start };
}
