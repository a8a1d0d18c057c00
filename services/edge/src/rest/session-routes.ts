import { Identity, PasswordChange, SignIn, SignInOptions, SignUp } from "@runassay/core";
import * as z from "zod";
import { callerOfUser } from "../accounts/callers.ts";
import { requireOwnPage } from "../door/provenance.ts";
import { signOut } from "../sign-in/cookie.ts";
import { changePassword, signInByPassword, signUpByPassword } from "../sign-in/password.ts";
import { identityOf } from "../standing.ts";
import { readBody } from "./body.ts";
import { defineRoute } from "./route.ts";

const Done = z.strictObject({});

export const sessionRoutes = [
  defineRoute({
    method: "get",
    path: "/v1/sign-in-options",
    operationId: "getSignInOptions",
    summary: "Say how people sign up and sign in here.",
    public: true,
    reply: SignInOptions,
    handle: async ({ edge: { settings, local } }): Promise<SignInOptions> => ({
      signUp: settings.signUp,
      passwords: settings.passwords,
      company: settings.company !== undefined,
      local,
    }),
  }),
  defineRoute({
    method: "post",
    path: "/v1/users",
    operationId: "signUp",
    summary: "Make a local account, and set the session cookie.",
    public: true,
    body: SignUp,
    reply: Identity,
    async handle({ edge, http }) {
      const user = await signUpByPassword(edge, http, await readBody(http, SignUp));
      return identityOf(edge, await callerOfUser(edge.db, user));
    },
  }),
  defineRoute({
    method: "post",
    path: "/v1/session",
    operationId: "signIn",
    summary: "Sign in to a local account, and set the session cookie.",
    public: true,
    body: SignIn,
    reply: Identity,
    async handle({ edge, http }) {
      const user = await signInByPassword(edge, http, await readBody(http, SignIn));
      return identityOf(edge, await callerOfUser(edge.db, user));
    },
  }),
  defineRoute({
    method: "delete",
    path: "/v1/session",
    operationId: "signOut",
    summary: "End the session, if there is one.",
    public: true,
    reply: Done,
    async handle({ edge, http }) {
      requireOwnPage(edge, http, { orNoPage: true });
      await signOut(edge, http);
      return {};
    },
  }),
  defineRoute({
    method: "put",
    path: "/v1/password",
    operationId: "changePassword",
    summary: "Change the signed-in user's password, and end their other sessions.",
    scope: "account",
    body: PasswordChange,
    reply: Done,
    async handle({ edge, http, caller }) {
      await changePassword(edge, http, caller, await readBody(http, PasswordChange));
      return {};
    },
  }),
];
