import { AuditPage, Invitation, InvitationRequest, Member, NewInvitation, RunassayError } from "@runassay/core";
import * as z from "zod";
import { listAudit } from "../accounts/audit.ts";
import { scopesOfRole } from "../accounts/callers.ts";
import { invite, listInvitations, revokeInvitation } from "../accounts/invitations.ts";
import { listMembers, removeMember } from "../accounts/users.ts";
import { requireScope } from "../door/admit.ts";
import { readBody } from "./body.ts";
import { defineRoute } from "./route.ts";

export const adminRoutes = [
  defineRoute({
    method: "get",
    path: "/v1/members",
    operationId: "listMembers",
    summary: "List the tenant's users.",
    scope: "admin",
    reply: z.strictObject({ members: z.array(Member) }),
    handle: async ({ edge, caller }) => ({ members: await listMembers(edge.db, caller.tenant) }),
  }),
  defineRoute({
    method: "delete",
    path: "/v1/members/{id}",
    operationId: "removeMember",
    summary: "Remove a user, with their keys, sessions, invitations and connections.",
    scope: "admin",
    reply: Member,
    handle: ({ edge, caller, param }) => removeMember(edge.db, caller, param("id")),
  }),
  defineRoute({
    method: "get",
    path: "/v1/invitations",
    operationId: "listInvitations",
    summary: "List the invitations that are still open.",
    scope: "admin",
    reply: z.strictObject({ invitations: z.array(Invitation) }),
    handle: async ({ edge, caller }) => ({ invitations: await listInvitations(edge.db, caller.tenant) }),
  }),
  defineRoute({
    method: "post",
    path: "/v1/invitations",
    operationId: "createInvitation",
    summary:
      "Make a link by which one person can join the tenant, within seven days. It needs every scope of their role, and no expiry.",
    scope: "admin",
    body: InvitationRequest,
    reply: NewInvitation,
    async handle({ edge: { db, publicUrl }, caller, http }) {
      const request = await readBody(http, InvitationRequest);
      for (const scope of scopesOfRole(request.role)) requireScope(caller, scope);
      if (caller.keyEndsAt !== undefined) {
        const remedy = "Sign in, or use a key without an expiry.";
        throw new RunassayError(
          "FORBIDDEN",
          `A key that expires cannot invite, as the account would outlast it. ${remedy}`,
        );
      }
      return invite(db, caller, { ...request, publicUrl });
    },
  }),
  defineRoute({
    method: "delete",
    path: "/v1/invitations/{id}",
    operationId: "revokeInvitation",
    summary: "Withdraw an invitation.",
    scope: "admin",
    reply: Invitation,
    handle: ({ edge, caller, param }) => revokeInvitation(edge.db, caller, param("id")),
  }),
  defineRoute({
    method: "get",
    path: "/v1/audit",
    operationId: "listAudit",
    summary: "Read the tenant's audit log, newest first.",
    scope: "admin",
    query: z.strictObject({
      limit: z.coerce.number().int().min(1).max(1000).default(100),
      cursor: z.string().optional().describe("The nextCursor of the page before."),
    }),
    reply: AuditPage,
    handle: ({ edge, caller, query }) => listAudit(edge.db, caller.tenant, query),
  }),
];
