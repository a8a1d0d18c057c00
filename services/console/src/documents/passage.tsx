import type { Location, StoredDocument } from "@runassay/core";
import type { ReactNode } from "react";
import useSWR, { type SWRResponse } from "swr";
import { Link } from "wouter";
import { client } from "../data/client.ts";

/** A stretch of one version of a document. */
export interface Passage {
  documentId: string;
  title: string;
  digest: string;
  start: number;
  end: number;
  location: Location;
}

export function useDocument(collection: string, id: string): SWRResponse<StoredDocument> {
  return useSWR(["document", collection, id], () => client.knowledge.getDocument(collection, id), {
    revalidateOnFocus: false,
  });
}

export function documentPath(collection: string, query: { id: string } & Record<string, string>): string {
  return `/documents/${collection}/text?${new URLSearchParams(query).toString()}`;
}

/** Where a passage stands, as a link that opens its document there. */
export function PassageLink({ collection, passage }: { collection: string; passage: Passage }): ReactNode {
  const { documentId: id, title, digest, start, end, location } = passage;
  const place = [location.page && `page ${location.page}`, location.row && `row ${location.row}`, location.heading];
  return (
    <p>
      <Link href={documentPath(collection, { id, digest, start: String(start), end: String(end) })}>
        <strong>{title || id}</strong>
      </Link>{" "}
      <span className="muted">{place.filter((part) => part && part !== title).join(", ")}</span>
    </p>
  );
}
