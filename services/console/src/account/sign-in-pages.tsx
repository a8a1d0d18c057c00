import type { SignInOptions } from "@runassay/core";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { client } from "../data/client.ts";
import { useSignInOptions } from "../data/session.ts";
import { Field, Form } from "../parts/form.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Page } from "../parts/page.tsx";
import { Copyable } from "../parts/text.tsx";

function Entrance(props: { title: string; children: (options: SignInOptions) => ReactNode }): ReactNode {
  const options = useSignInOptions();
  return (
    <Page title={props.title} narrow>
      <Loaded from={options}>{props.children}</Loaded>
    </Page>
  );
}

function CompanyLink({ query }: { query: Record<string, string> }): ReactNode {
  return (
    <a className="button wide" href={`/auth/oidc?${new URLSearchParams(query).toString()}`}>
      Continue with your company's account
    </a>
  );
}

const emailField = <Field label="Email" name="email" type="email" autoComplete="username" required />;

export function NewPassword({ label }: { label: string }): ReactNode {
  return (
    <Field
      label={`${label}, of at least 10 characters`}
      name="password"
      type="password"
      autoComplete="new-password"
      minLength={10}
      required
    />
  );
}

// Signing in loads the page anew, so that nothing of an earlier user stays in memory.

export function SignInPage(): ReactNode {
  async function signIn(field: (name: string) => string): Promise<void> {
    await client.signIn({ email: field("email"), password: field("password") });
    location.reload();
  }
  return (
    <Entrance title="Sign in">
      {({ local, company, passwords, signUp }) => (
        <>
          {local && (
            <div className="card stack">
              <p>
                Open the link that <code>runassay serve</code> printed. It works once; this prints a new one:
              </p>
              <Copyable what="Command">runassay users link</Copyable>
            </div>
          )}
          {company && <CompanyLink query={{ next: location.pathname }} />}
          {passwords && (
            <Form submit="Sign in" act={signIn} keep>
              {emailField}
              <Field label="Password" name="password" type="password" autoComplete="current-password" required />
            </Form>
          )}
          <p className="muted">
            New here?{" "}
            {signUp === "open" ? (
              <Link href="/signup">Create an account</Link>
            ) : (
              "Ask an administrator for an invitation."
            )}
          </p>
        </>
      )}
    </Entrance>
  );
}

export function SignUpPage(): ReactNode {
  const invitation = new URLSearchParams(location.hash.slice(1)).get("invitation") ?? undefined;
  async function signUp(field: (name: string) => string): Promise<void> {
    await client.signUp({ email: field("email"), password: field("password"), invitation });
    location.replace("/app/runs");
  }
  return (
    <Entrance title="Create an account">
      {({ company, passwords, signUp: policy }) => (
        <>
          {company && <CompanyLink query={{ next: "/app/runs", ...(invitation && { invitation }) }} />}
          {!invitation && policy === "invitation" ? (
            <div className="card stack">
              <p>Sign-up here is by invitation. Open the link that an administrator sent you.</p>
              <p>The first administrator makes their own, on the server:</p>
              <Copyable what="Command">runassay users invite --role admin</Copyable>
            </div>
          ) : (
            passwords && (
              <Form submit="Create the account" act={signUp} keep>
                {emailField}
                <NewPassword label="Password" />
              </Form>
            )
          )}
          <p className="muted">
            Have an account? <Link href="/signin">Sign in</Link>
          </p>
        </>
      )}
    </Entrance>
  );
}
