import type * as core from "@runassay/core";
import type * as z from "zod";
import { withBody, type Transport } from "./client-transport.ts";

/** Sessions, keys, members and plans. Only a server has them. */
export interface AccountApi {
  whoami(): Promise<core.Identity>;
  usage(): Promise<core.Usage>;
  plans(): Promise<core.Plan[]>;
  capabilities(): Promise<core.Capabilities>;
  signInOptions(): Promise<core.SignInOptions>;
  /** This and `signIn` set a cookie, so they serve a page in a browser. */
  signUp(account: z.input<typeof core.SignUp>): Promise<core.Identity>;
  signIn(account: z.input<typeof core.SignIn>): Promise<core.Identity>;
  signOut(): Promise<void>;
  changePassword(change: z.input<typeof core.PasswordChange>): Promise<void>;
  listKeys(): Promise<core.ApiKey[]>;
  createKey(request?: z.input<typeof core.KeyRequest>): Promise<core.NewApiKey>;
  revokeKey(id: string): Promise<core.ApiKey>;
  listConnections(): Promise<core.Connection[]>;
  revokeConnection(id: string): Promise<core.Connection>;
  listMembers(): Promise<core.Member[]>;
  removeMember(id: string): Promise<core.Member>;
  listInvitations(): Promise<core.Invitation[]>;
  createInvitation(request?: z.input<typeof core.InvitationRequest>): Promise<core.NewInvitation>;
  revokeInvitation(id: string): Promise<core.Invitation>;
  listAudit(page?: { cursor?: string; limit?: number }): Promise<core.AuditPage>;
}

export function accountApi({ json, listed }: Transport): AccountApi {
  const post = <Reply>(path: string, body: object = {}): Promise<Reply> => json(path, {}, withBody("POST", body));
  const remove = <Reply>(path: string, id: string): Promise<Reply> =>
    json(`${path}/${encodeURIComponent(id)}`, {}, { method: "DELETE" });
  return {
    whoami: () => json("whoami"),
    usage: () => json("usage"),
    plans: () => listed("plans", "plans"),
    capabilities: () => json("capabilities"),
    signInOptions: () => json("sign-in-options"),
    signUp: (account) => post("users", account),
    signIn: (account) => post("session", account),
    signOut: () => json("session", {}, { method: "DELETE" }),
    changePassword: (change) => json("password", {}, withBody("PUT", change)),
    listKeys: () => listed("keys", "keys"),
    createKey: (request) => post("keys", request),
    revokeKey: (id) => remove("keys", id),
    listConnections: () => listed("connections", "connections"),
    revokeConnection: (id) => remove("connections", id),
    listMembers: () => listed("members", "members"),
    removeMember: (id) => remove("members", id),
    listInvitations: () => listed("invitations", "invitations"),
    createInvitation: (request) => post("invitations", request),
    revokeInvitation: (id) => remove("invitations", id),
    listAudit: (page) => json("audit", { ...page }),
  };
}
