import { Role } from "@runassay/core";
import { type ReactNode, useState } from "react";
import useSWR from "swr";
import { client } from "../data/client.ts";
import { useIdentity } from "../data/session.ts";
import { Choice, Danger, Field, Form } from "../parts/form.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Page, Section } from "../parts/page.tsx";
import { Pager } from "../parts/pager.tsx";
import { Table } from "../parts/table.tsx";
import { Copyable, inWords, When } from "../parts/text.tsx";

function Members(): ReactNode {
  const me = useIdentity().data?.user?.id;
  const members = useSWR("members", () => client.listMembers());
  return (
    <Loaded from={members}>
      {(rows) => (
        <Table
          rows={rows}
          id={({ id }) => id}
          columns={{
            Member: ({ email }) => <strong>{email ?? "The local user"}</strong>,
            Role: ({ role }) => inWords(role),
            Joined: ({ createdAt }) => <When at={createdAt} />,
          }}
          action={({ id, email }) =>
            id !== me && (
              <Danger
                ask={`Remove ${email ?? "the local user"}?`}
                act={() => client.removeMember(id).then(() => members.mutate())}
              >
                Remove
              </Danger>
            )
          }
        />
      )}
    </Loaded>
  );
}

function Invitations(): ReactNode {
  const invitations = useSWR("invitations", () => client.listInvitations());
  async function invite(field: (name: string) => string): Promise<string> {
    const { url } = await client.createInvitation({
      email: field("email") || undefined,
      role: Role.parse(field("role")),
    });
    void invitations.mutate();
    return url;
  }
  const link = (url: string): ReactNode => (
    <div className="card stack fresh">
      <strong>Send this link yourself. It works once, and is not shown again.</strong>
      <Copyable what="Invitation link">{url}</Copyable>
    </div>
  );
  return (
    <Section title="Invitations">
      <Form submit="Invite" act={invite} result={link} inline>
        <Field label="Email, if only its owner may use the link" name="email" type="email" autoComplete="off" />
        <Choice
          label="Role"
          name="role"
          options={[
            ["member", "Member"],
            ["admin", "Admin"],
          ]}
        />
      </Form>
      <Loaded from={invitations}>
        {(rows) => (
          <Table
            rows={rows}
            id={({ id }) => id}
            columns={{
              For: ({ email }) => email ?? "Anyone with the link",
              Role: ({ role }) => inWords(role),
              Expires: ({ expiresAt }) => <When at={expiresAt} />,
            }}
            action={({ id }) => (
              <Danger
                ask="Withdraw this invitation?"
                act={() => client.revokeInvitation(id).then(() => invitations.mutate())}
              >
                Withdraw
              </Danger>
            )}
          />
        )}
      </Loaded>
    </Section>
  );
}

function Audit(): ReactNode {
  const [cursor, setCursor] = useState<string>();
  const page = useSWR(["audit", cursor], () => client.listAudit({ cursor, limit: 20 }), { keepPreviousData: true });
  return (
    <Section title="Audit log">
      <Loaded from={page}>
        {({ entries, nextCursor }) => (
          <>
            <Table
              rows={entries}
              columns={{
                Action: ({ action }) => <code>{action}</code>,
                By: ({ actor }) => actor,
                On: ({ target }) => target,
                When: ({ at }) => <When at={at} />,
              }}
            />
            <Pager {...{ cursor, nextCursor, setCursor }} />
          </>
        )}
      </Loaded>
    </Section>
  );
}

export function TeamPage(): ReactNode {
  return (
    <Page title="Team" about="Members share the tenant's runs, documents and quota.">
      <Members />
      <Invitations />
      <Audit />
    </Page>
  );
}
