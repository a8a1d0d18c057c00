import { InvitationRequest, parseInput, RunassayError } from "@runassay/core";
import { operatorOf } from "@runassay/edge/accounts/audit";
import * as invitations from "@runassay/edge/accounts/invitations";
import { signInLink } from "@runassay/edge/accounts/sessions";
import { findUser, listMembers, localUser, removeMember, setPassword } from "@runassay/edge/accounts/users";
import { columns, print, type GlobalOptions } from "../output.ts";
import { administer, publicUrl } from "./administer.ts";

type Options = GlobalOptions & { tenant: string };

export async function invite(options: Options & { role: string; email?: string }): Promise<void> {
  const request = parseInput(InvitationRequest, { role: options.role, email: options.email });
  const invitation = await administer((db) =>
    invitations.invite(db, operatorOf(options.tenant), { ...request, publicUrl: publicUrl() }),
  );
  print(options, invitation, () => invitation.url);
}

export async function list(options: Options): Promise<void> {
  const members = await administer((db) => listMembers(db, options.tenant));
  const rows = members.map(({ id, role, email }) => [id, role, email ?? ""]);
  print(options, { members }, () => columns([["ID", "ROLE", "EMAIL"], ...rows]));
}

export async function remove(id: string, options: Options): Promise<void> {
  const member = await administer((db) => removeMember(db, operatorOf(options.tenant), id));
  print(options, member, () => `Removed ${member.email ?? member.id}.`);
}

export async function link(options: GlobalOptions): Promise<void> {
  // There it would make an administrator of the default tenant.
  if (process.env.RUNASSAY_DATABASE_URL) {
    throw new RunassayError(
      "INVALID_INPUT",
      "RUNASSAY_DATABASE_URL is set, and a cluster has no local user. Use runassay users reset EMAIL, or runassay users invite.",
    );
  }
  const url = await administer(async (db) => signInLink(db, await localUser(db), publicUrl()));
  print(options, { url }, () => url);
}

export async function reset(email: string, options: GlobalOptions): Promise<void> {
  const url = await administer(async (db) => {
    const [user, base] = [await findUser(db, { login: `email:${email.trim().toLowerCase()}` }), publicUrl()];
    if (!user) throw new RunassayError("NOT_FOUND", `There is no local account for ${email}.`);
    await setPassword(db, operatorOf(user.tenant), user, null);
    return signInLink(db, user, base);
  });
  print(options, { url }, () => url);
}
