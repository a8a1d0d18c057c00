import type { ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import { Loaded } from "../parts/loaded.tsx";
import { Page } from "../parts/page.tsx";
import { useDocument } from "./passage.tsx";

/** A long document shows this many characters on each side of the passage. */
const reach = 200_000;

const bringIntoView = (mark: HTMLElement | null): void =>
  void requestAnimationFrame(() => mark?.scrollIntoView({ block: "center" }));

export function DocumentPage({ collection }: { collection: string }): ReactNode {
  const [query] = useSearchParams();
  const id = query.get("id") ?? "";
  const stored = useDocument(collection, id);
  const about = (
    <>
      <code>{id}</code> in <Link href={`/documents/${collection}`}>{collection}</Link>
      {stored.data && `, version ${stored.data.version}`}
    </>
  );
  return (
    <Page title={stored.data?.title || "Document"} about={about}>
      <Loaded from={stored}>
        {({ text, digest }) => {
          const same = query.get("digest") === digest;
          const [start, end] = same ? [Number(query.get("start")), Number(query.get("end"))] : [0, 0];
          return (
            <>
              {!same && query.has("digest") && (
                <p className="note doubt">The document has changed since, so the passage is not marked.</p>
              )}
              {(start > reach || text.length > end + reach) && (
                <p className="note doubt">The document is long, and only a part is shown. Search covers all of it.</p>
              )}
              <p className="card prose">
                {text.slice(Math.max(0, start - reach), start)}
                {end > start && <mark ref={bringIntoView}>{text.slice(start, end)}</mark>}
                {text.slice(end, end + reach)}
              </p>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
