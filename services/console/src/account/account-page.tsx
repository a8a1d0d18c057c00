import type { ReactNode } from "react";
import { useAction } from "../data/action.ts";
import { client } from "../data/client.ts";
import { useIdentity, useSignInOptions } from "../data/session.ts";
import { Facts } from "../parts/facts.tsx";
import { Field, Form } from "../parts/form.tsx";
import { Problem } from "../parts/loaded.tsx";
import { Page, Section } from "../parts/page.tsx";
import { NewPassword } from "./sign-in-pages.tsx";

export function AccountPage(): ReactNode {
  const identity = useIdentity();
  const { user, tenant, plan } = identity.data ?? {};
  const passwords = useSignInOptions().data?.passwords;
  const signOut = useAction(async () => {
    await client.signOut();
    location.assign("/app/signin");
  });
  const button = (
    <button type="button" onClick={() => signOut.start()}>
      Sign out
    </button>
  );
  return (
    <Page title="Account" aside={button} narrow>
      <Problem error={signOut.error} />
      <div className="card">
        <Facts of={{ email: user?.email ?? undefined, role: user?.role, tenant, plan }} />
      </div>
      {user?.email && passwords && (
        <Section title="Password">
          <Form
            submit="Set the password"
            act={(field) =>
              client
                .changePassword({ current: field("current"), password: field("password") })
                .then(() => identity.mutate())
            }
            result={() => <p className="note good">The password is set.</p>}
          >
            {user.hasPassword && (
              <Field label="Current password" name="current" type="password" autoComplete="current-password" required />
            )}
            <NewPassword label="New password" />
          </Form>
        </Section>
      )}
    </Page>
  );
}
