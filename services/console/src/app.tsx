import { hasCode } from "@runassay/core";
import type { ReactNode } from "react";
import { SWRConfig } from "swr";
import { Link, Redirect, Route, Router, Switch } from "wouter";
import { AccountPage } from "./account/account-page.tsx";
import { KeysPage } from "./account/keys-page.tsx";
import { SignInPage, SignUpPage } from "./account/sign-in-pages.tsx";
import { TeamPage } from "./account/team-page.tsx";
import { UsagePage } from "./account/usage-page.tsx";
import { noticeSignOut, useIdentity } from "./data/session.ts";
import { CollectionPage } from "./documents/collection-page.tsx";
import { DocumentPage } from "./documents/document-page.tsx";
import { Loaded } from "./parts/loaded.tsx";
import { Empty, Page } from "./parts/page.tsx";
import { ReceiptPage } from "./receipts/receipt-page.tsx";
import { RunPage } from "./runs/run-page.tsx";
import { RunsPage } from "./runs/runs-page.tsx";
import { Shell } from "./shell.tsx";

function SignedIn(): ReactNode {
  return (
    <Switch>
      <Route path="/runs" component={RunsPage} />
      <Route path="/runs/:id">{({ id }) => <RunPage key={id} id={id} />}</Route>
      <Route path="/documents/:collection/text">{({ collection }) => <DocumentPage collection={collection} />}</Route>
      <Route path="/documents/:collection?">{({ collection }) => <CollectionPage named={collection} />}</Route>
      <Route path="/api-keys" component={KeysPage} />
      <Route path="/usage" component={UsagePage} />
      <Route path="/team" component={TeamPage} />
      <Route path="/account" component={AccountPage} />
      <Route path={/^\/(signin\/?)?$/}>
        <Redirect to="/runs" replace />
      </Route>
      <Page title="No such page">
        <Empty title="Nothing is at this address">
          <Link href="/runs">Go to the runs</Link>
        </Empty>
      </Page>
    </Switch>
  );
}

/** A visitor signs in at the address that they asked for, and so stays on it. */
function Pages(): ReactNode {
  const identity = useIdentity();
  return (
    <Switch>
      <Route path="/receipts" component={ReceiptPage} />
      <Route path="/signup" component={SignUpPage} />
      <Loaded from={identity}>{(known) => (known ? <SignedIn /> : <SignInPage />)}</Loaded>
    </Switch>
  );
}

const loading = { onError: noticeSignOut, shouldRetryOnError: (error: unknown) => hasCode(error, "UNAVAILABLE") };

export function App(): ReactNode {
  return (
    <SWRConfig value={loading}>
      <Router base="/app">
        <Shell>
          <Pages />
        </Shell>
      </Router>
    </SWRConfig>
  );
}
