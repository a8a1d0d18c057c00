import { limits, RunassayError } from "@runassay/core";
import type { Hono } from "hono";
import { html } from "hono/html";
import { callerOfSession } from "../accounts/callers.ts";
import { closeSession } from "../accounts/sessions.ts";
import { addressOf } from "../door/provenance.ts";
import type { Edge, Http, HttpEnv } from "../edge.ts";
import { asPage, page, pageHeaders } from "../pages/layout.ts";
import type { companySignIn } from "./company.ts";
import { sessionCookie, signIn } from "./cookie.ts";

/** The ways in that a browser takes by following a link. */
export function mountSignIn(app: Hono<HttpEnv>, edge: Edge): void {
  async function followLink(http: Http): Promise<Response> {
    const user = await closeSession(edge.db, http.req.param("secret") ?? "", "link");
    if (user) await signIn(edge, http, user);
    else if (!(await callerOfSession(edge.db, sessionCookie(edge, http) ?? ""))) {
      const commands = `${edge.local ? "`runassay users link` or " : ""}\`runassay users reset EMAIL\``;
      throw new RunassayError("FORBIDDEN", `The link is used or expired. ${commands} prints another.`);
    }
    return http.redirect("/app", 303);
  }
  app.get("/auth/link/:secret", asPage(edge, followLink));

  // A chat program that previews a link would use it up, and be signed in.
  app.get("/auth/welcome/:secret", (http) => {
    const form = html`<form action="/auth/link/${encodeURIComponent(http.req.param("secret"))}">
      <p>Then choose a new password, on the account page.</p>
      <button>Sign in</button>
    </form>`;
    return http.html(page("Sign in to runassay", form), 200, pageHeaders);
  });

  const { company } = edge.settings;
  if (!company) return;
  let loading: Promise<ReturnType<typeof companySignIn>> | undefined;
  const step = (name: "leave" | "arrive") => async (http: Http) => {
    edge.throttle.count("company sign-ins from this address", addressOf(edge, http), limits.companySignInsPerMinute);
    loading ??= import("./company.ts").then((module) => module.companySignIn(edge, company));
    return (await loading)[name](http);
  };
  app.get("/auth/oidc", asPage(edge, step("leave")));
  app.get("/auth/oidc/callback", asPage(edge, step("arrive")));
}
