import { type ReactNode, useState } from "react";

/** Its content is made, and so loaded, only once it is open. */
export function Fold(props: { summary: ReactNode; open?: boolean; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(props.open ?? false);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{props.summary}</summary>
      {open && <div className="folded stack">{props.children}</div>}
    </details>
  );
}
