import type { ReactNode } from "react";

interface PagerProps {
  cursor: string | undefined;
  nextCursor: string | undefined;
  setCursor: (cursor?: string) => void;
}

export function Pager({ cursor, nextCursor, setCursor }: PagerProps): ReactNode {
  if (!cursor && !nextCursor) return null;
  return (
    <div className="row">
      <button type="button" aria-disabled={!cursor} onClick={() => setCursor(undefined)}>
        First page
      </button>
      <button type="button" aria-disabled={!nextCursor} onClick={() => nextCursor && setCursor(nextCursor)}>
        Next page
      </button>
    </div>
  );
}
