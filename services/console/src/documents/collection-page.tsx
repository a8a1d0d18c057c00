import { defaultCollection, Label, parseInput } from "@runassay/core";
import { Fragment, type ReactNode, useState } from "react";
import useSWR, { mutate } from "swr";
import { Link, useLocation } from "wouter";
import { client } from "../data/client.ts";
import { Badge } from "../parts/badge.tsx";
import { Choice, Danger, Field, Form } from "../parts/form.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Page, Section } from "../parts/page.tsx";
import { Pager } from "../parts/pager.tsx";
import { Table } from "../parts/table.tsx";
import { counted, When } from "../parts/text.tsx";
import { documentPath } from "./passage.tsx";
import { Search } from "./search.tsx";
import { Upload } from "./upload.tsx";

/** Loads again all that the page shows. */
const changed = (): void => void mutate(() => true);

function Documents({ collection }: { collection: string }): ReactNode {
  const [cursor, setCursor] = useState<string>();
  const page = useSWR(
    ["documents", collection, cursor],
    () => client.knowledge.listDocuments(collection, { cursor, limit: 50 }),
    { keepPreviousData: true },
  );
  return (
    <Loaded from={page}>
      {({ documents, nextCursor }) => (
        <>
          <Table
            rows={documents}
            id={({ id }) => id}
            columns={{
              Document: ({ id, title, status, error }) => (
                <>
                  {status === "failed" ? id : <Link href={documentPath(collection, { id })}>{title || id}</Link>}{" "}
                  {status === "failed" && <Badge tone="bad">Not read</Badge>}
                  {status === "outdated" && <Badge tone="doubt">An older version</Badge>}
                  <p className="muted">{error ?? (title && title !== id && <code>{id}</code>)}</p>
                </>
              ),
              Passages: ({ passages }) => passages,
              Updated: ({ updatedAt }) => <When at={updatedAt} />,
            }}
            action={({ id }) => (
              <Danger
                ask={`Delete ${id}?`}
                act={() => client.knowledge.change(collection, { delete: [id] }).then(changed)}
              >
                Delete
              </Danger>
            )}
          />
          <Pager {...{ cursor, nextCursor, setCursor }} />
        </>
      )}
    </Loaded>
  );
}

/** A collection comes to be with its first document, so this also shows one that does not exist yet. */
export function CollectionPage({ named }: { named?: string | undefined }): ReactNode {
  const [, navigate] = useLocation();
  const collections = useSWR("collections", () => client.knowledge.listCollections());
  const names = collections.data?.map((each) => each.name) ?? [];
  const name = named ?? (names.includes(defaultCollection) ? undefined : names[0]) ?? defaultCollection;
  const known = collections.data?.find((each) => each.name === name);
  const open = (collection: string): void => navigate(`/documents/${collection}`);

  const chooser = (
    <Choice
      label="Collection"
      value={name}
      onChange={({ target }) => open(target.value)}
      options={[...new Set([...names, name])].map((each) => [each, each])}
    />
  );
  const remove = known && (
    <Danger
      ask={`Delete ${name} and all its documents?`}
      act={() => client.knowledge.deleteCollection(name).then(changed)}
    >
      Delete the collection
    </Danger>
  );
  return (
    <Page title="Documents" about="What agents can search, and answer from with checked quotes." aside={chooser}>
      <Loaded from={collections}>
        {() => (
          <Fragment key={name}>
            {known && <Search collection={name} />}
            {known?.remote ? (
              <p className="note plain">Another server, {known.remote}, holds this collection's documents.</p>
            ) : (
              <Section
                title={known ? counted(known.documents ?? 0, "document") : "Add a first document"}
                aside={remove}
              >
                <Upload collection={name} changed={changed} />
                {known && <Documents collection={name} />}
              </Section>
            )}
            <Section title="Another collection">
              <Form
                submit="Start it"
                act={async (field) => open(parseInput(Label, field("name").trim().toLowerCase(), "name"))}
                inline
              >
                <Field label="Name, in letters, digits and hyphens" name="name" autoComplete="off" required />
              </Form>
            </Section>
          </Fragment>
        )}
      </Loaded>
    </Page>
  );
}
