import { parseInput, RunassayError, SignIn } from "@runassay/core";
import { html } from "hono/html";
import { errors, type Interaction, type Provider } from "oidc-provider";
import { callerOfSession, type Caller } from "../accounts/callers.ts";
import { recordConnection } from "../accounts/connections.ts";
import { requireOwnPage } from "../door/provenance.ts";
import type { Edge, Http } from "../edge.ts";
import { page, pageHeaders, type Markup } from "../pages/layout.ts";
import { sessionCookie, signOut } from "../sign-in/cookie.ts";
import { signInByPassword } from "../sign-in/password.ts";
import { keepClient } from "./adapter.ts";
import { grantable } from "./discovery.ts";
import { grantSeconds } from "./provider.ts";

const meanings = {
  read: "Read your tenant's runs, receipts and documents",
  write: "Change and delete documents, and submit and cancel runs, which use your tenant's quota and model keys",
  full: "Read traces and other diagnostics",
};

interface Ask {
  clientId: string;
  clientName: string;
  /** Where the code will go. Unlike its name, a client can't make this up. */
  destination: string;
  scope: string;
  resources: string[];
}

async function askOf(provider: Provider, { params }: Interaction): Promise<Ask> {
  const clientId = String(params.client_id);
  const name = (await provider.Client.find(clientId))?.clientName ?? "An unnamed client";
  const { protocol, host } = new URL(String(params.redirect_uri));
  return {
    clientId,
    clientName: name.replace(/\p{C}/gu, "").slice(0, 100),
    destination: `${protocol}//${host}`,
    scope: String(params.scope),
    resources: [params.resource].flat().map(String),
  };
}

function loginPage({ settings, local }: Edge, http: Http, ask: Ask, problem?: string): Markup {
  const passwords = html`<form method="post">
    <label>Email <input name="email" type="email" autocomplete="username" required /></label>
    <label>Password <input name="password" type="password" autocomplete="current-password" required /></label>
    <button name="step" value="sign-in">Sign in</button>
  </form>`;
  const company = html`<p>
    <a href="/auth/oidc?next=${encodeURIComponent(http.req.path)}">Sign in with your company's account</a>
  </p>`;
  const link = html`<p>On this machine, open the link that <code>runassay users link</code> prints, then reload.</p>`;
  return page(
    "Sign in to runassay",
    html`<p><b>${ask.clientName}</b> wants to connect.</p>
      ${problem && html`<p role="alert">${problem}</p>`} ${settings.company && company}
      ${settings.passwords && passwords} ${local && link}`,
  );
}

function consentPage(caller: Caller, ask: Ask): Markup {
  const asked = grantable.filter((scope) => ask.scope.split(" ").includes(scope));
  return page(
    "Connect a client?",
    html`<p>A client that calls itself <b>${ask.clientName}</b> asks to:</p>
      <ul>
        ${asked.map((scope) => html`<li>${meanings[scope]}</li>`)}
      </ul>
      <p>Access goes to <code>${ask.destination}</code>. Allow it only if you have just started this there.</p>
      <form method="post">
        <button name="step" value="allow">Allow</button>
        <button name="step" value="deny" class="quiet">Deny</button>
        <p>
          You are <b>${caller.name}</b>, of the tenant <b>${caller.tenant}</b>.
          <button name="step" value="sign-out" class="link">Use another account</button>
        </p>
      </form>`,
  );
}

async function grant({ db }: Edge, provider: Provider, caller: Caller, accountId: string, ask: Ask): Promise<string> {
  const granted = new provider.Grant({ accountId, clientId: ask.clientId });
  granted.addOIDCScope(ask.scope);
  for (const resource of ask.resources) granted.addResourceScope(resource, ask.scope);
  const id = await granted.save();
  await keepClient(db, ask.clientId);
  await recordConnection(db, caller, { id, client: ask.clientName, scope: ask.scope, lifeMs: 1000 * grantSeconds });
  return id;
}

/** The one page between a client's request and its code: sign in if need be, then allow or deny. */
export async function consent(edge: Edge, provider: Provider, http: Http): Promise<Response> {
  const { incoming, outgoing } = http.env;
  const interaction = await provider.interactionDetails(incoming, outgoing).catch((cause: unknown) => {
    if (!(cause instanceof errors.SessionNotFound)) throw cause;
    throw new RunassayError("INVALID_INPUT", "This request has ended. Start again from your client.");
  });
  const ask = await askOf(provider, interaction);
  const caller = await callerOfSession(edge.db, sessionCookie(edge, http) ?? "");
  if (http.req.method !== "POST") {
    return http.html(caller ? consentPage(caller, ask) : loginPage(edge, http, ask), 200, pageHeaders);
  }

  requireOwnPage(edge, http, { orNoPage: false });
  const { step, ...fields } = Object.fromEntries(new URLSearchParams(await http.req.text()));
  if (step === "sign-in") {
    try {
      await signInByPassword(edge, http, parseInput(SignIn, fields));
    } catch (error) {
      if (!(error instanceof RunassayError)) throw error;
      return http.html(loginPage(edge, http, ask, error.message), error.httpStatus, pageHeaders);
    }
  } else if (step === "sign-out") {
    await signOut(edge, http);
  } else if (caller?.userId) {
    const accountId = caller.userId;
    const result =
      step === "allow"
        ? { login: { accountId }, consent: { grantId: await grant(edge, provider, caller, accountId, ask) } }
        : { error: "access_denied", error_description: "The user said no." };
    return http.redirect(await provider.interactionResult(incoming, outgoing, result), 303);
  }
  return http.redirect(http.req.path, 303);
}
