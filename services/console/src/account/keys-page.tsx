import { type NewApiKey, Scope } from "@runassay/core";
import type { ReactNode } from "react";
import useSWR from "swr";
import { client } from "../data/client.ts";
import { Choice, Danger, Field, Form } from "../parts/form.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Empty, Page, Section } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { Copyable, When } from "../parts/text.tsx";

const mcpUrl = `${location.origin}/mcp`;

function NewKey({ made: { key, name } }: { made: NewApiKey }): ReactNode {
  return (
    <div className="card stack fresh">
      <strong>Copy the key “{name}” now. It is not shown again.</strong>
      <Copyable what="New key">{key}</Copyable>
      <p>For Claude Code:</p>
      <Copyable what="Command for Claude Code">
        {`claude mcp add --transport http runassay ${mcpUrl} --header "Authorization: Bearer ${key}"`}
      </Copyable>
      <p>
        For the command line, after which <code>runassay connect CLIENT</code> sets up any other client:
      </p>
      <Copyable what="Variables">{`export RUNASSAY_URL=${location.origin} RUNASSAY_API_KEY=${key}`}</Copyable>
    </div>
  );
}

function Connections(): ReactNode {
  const connections = useSWR("connections", () => client.listConnections());
  return (
    <Section title="Connected clients" about="An MCP client that can sign in needs no key, only this address.">
      <Copyable what="MCP address">{mcpUrl}</Copyable>
      <Loaded from={connections}>
        {(rows) => (
          <Table
            rows={rows}
            id={({ id }) => id}
            columns={{
              Client: (row) => <strong>{row.client}</strong>,
              Access: ({ scopes }) => scopes.join(", "),
              Connected: ({ createdAt }) => <When at={createdAt} />,
            }}
            action={(row) => (
              <Danger
                ask={`Disconnect ${row.client}?`}
                act={() => client.revokeConnection(row.id).then(() => connections.mutate())}
              >
                Disconnect
              </Danger>
            )}
          />
        )}
      </Loaded>
    </Section>
  );
}

export function KeysPage(): ReactNode {
  const keys = useSWR("keys", () => client.listKeys());
  async function create(field: (name: string) => string): Promise<NewApiKey> {
    const scopes = Scope.array().parse(field("scopes").split(" "));
    const made = await client.createKey({
      name: field("name"),
      scopes,
      expiresInDays: Number(field("days")) || undefined,
    });
    void keys.mutate();
    return made;
  }
  return (
    <Page
      title="API keys"
      about="A key lets an agent, a script or the command line act for you."
      aside={<a href="/reference">REST reference</a>}
    >
      <div className="stack">
        <Form submit="Create a key" act={create} result={(made) => <NewKey made={made} />} inline>
          <Field label="Name" name="name" placeholder="My laptop" maxLength={100} autoComplete="off" required />
          <Choice
            label="Access"
            name="scopes"
            options={[
              ["read write", "Read and write"],
              ["read", "Read only"],
              ["read write full", "With diagnostics"],
            ]}
          />
          <Choice
            label="Expires"
            name="days"
            options={[
              ["90", "In 90 days"],
              ["7", "In a week"],
              ["365", "In a year"],
              ["", "Never"],
            ]}
          />
        </Form>
        <Loaded from={keys}>
          {(rows) => (
            <>
              {rows.length === 0 && <Empty title="No keys yet">Make one above, named for where it will be used.</Empty>}
              <Table
                rows={rows}
                id={({ id }) => id}
                columns={{
                  Name: ({ name }) => <strong>{name}</strong>,
                  Key: ({ hint }) => <code>{hint}…</code>,
                  Access: ({ scopes }) => scopes.join(", "),
                  Created: ({ createdAt }) => <When at={createdAt} />,
                  Expires: ({ expiresAt }) => (expiresAt ? <When at={expiresAt} /> : "Never"),
                }}
                action={({ id, name }) => (
                  <Danger
                    ask={`Revoke “${name}”? Whatever uses it stops working.`}
                    act={() => client.revokeKey(id).then(() => keys.mutate())}
                  >
                    Revoke
                  </Danger>
                )}
              />
            </>
          )}
        </Loaded>
      </div>
      <Connections />
    </Page>
  );
}
