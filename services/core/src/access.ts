import * as z from "zod";
import { Label } from "./names.ts";

/**
 * What a credential may do. `read` sees a tenant's runs and documents, `write` submits and changes
 * them, `full` adds the diagnostic tools, `account` manages one's own keys and password, and `admin`
 * manages the tenant's members and all its keys.
 */
export const Scope = z.enum(["read", "write", "full", "account", "admin"]);
export type Scope = z.output<typeof Scope>;

export const Role = z.enum(["admin", "member"]);
export type Role = z.output<typeof Role>;

const Email = z.string().trim().toLowerCase().max(254).check(z.email("must be an email address"));
const Password = z.string().min(10, "must have at least 10 characters").max(1024);
const Secret = z.string().max(1024);

export const Plan = z.strictObject({
  level: Label,
  name: z.string(),
  monthlyRuns: z.int().min(0).nullable().describe("Null means no limit."),
  features: z.array(z.string()),
});
export type Plan = z.output<typeof Plan>;

export const Usage = z.strictObject({
  tenant: z.string(),
  plan: z.string(),
  period: z.string().describe("The month in UTC, as 2027-01."),
  used: z.int().describe("Runs admitted in the period."),
  limit: z.int().nullable(),
  remaining: z.int().nullable(),
  usagePercentage: z.number().nullable(),
  phases: z.record(z.string(), z.int()).describe("The period's runs, by phase."),
});
export type Usage = z.output<typeof Usage>;

export const Member = z.strictObject({
  id: z.string(),
  email: z.string().nullable().describe("Null for the user of a local data folder."),
  role: Role,
  hasPassword: z.boolean(),
  createdAt: z.string(),
});
export type Member = z.output<typeof Member>;

export const Identity = z.strictObject({
  tenant: z.string(),
  plan: z.string(),
  scopes: z.array(Scope),
  credential: z.enum(["key", "session", "oauth"]),
  user: Member.nullable().describe("Null for a key that belongs to the tenant alone."),
});
export type Identity = z.output<typeof Identity>;

export const SignInOptions = z.strictObject({
  signUp: z.enum(["invitation", "open"]),
  passwords: z.boolean().describe("Whether local accounts are on."),
  company: z.boolean().describe("Whether /auth/oidc leads to the company's provider."),
  local: z.boolean().describe("Whether this is `runassay serve`, whose user signs in by a link."),
});
export type SignInOptions = z.output<typeof SignInOptions>;

export const SignIn = z.strictObject({ email: Email, password: Secret });
export const SignUp = z.strictObject({ email: Email, password: Password, invitation: Secret.optional() });
export const PasswordChange = z.strictObject({ current: Secret.optional(), password: Password });

export const KeyRequest = z.strictObject({
  name: z
    .string()
    .trim()
    .min(1)
    .max(100)
    .regex(/^[^\x00-\x1f\x7f]*$/, "must be one line of text") // oxlint-disable-line no-control-regex
    .default("unnamed"),
  scopes: z.array(Scope).min(1).max(Scope.options.length).default(["read", "write"]),
  expiresInDays: z.int().min(1).max(3650).optional(),
});

export const ApiKey = z.strictObject({
  id: z.string(),
  name: z.string(),
  hint: z.string().describe("The key's first characters."),
  scopes: z.array(Scope),
  userId: z.string().nullable(),
  createdAt: z.string(),
  expiresAt: z.string().nullable(),
});
export type ApiKey = z.output<typeof ApiKey>;

export const NewApiKey = ApiKey.extend({ key: z.string().describe("Shown this once.") });
export type NewApiKey = z.output<typeof NewApiKey>;

export const InvitationRequest = z.strictObject({
  role: Role.default("member"),
  email: Email.optional().describe("With one, nobody else can use the invitation."),
});

export const Invitation = z.strictObject({
  id: z.string(),
  role: Role,
  email: z.string().nullable(),
  expiresAt: z.string(),
});
export type Invitation = z.output<typeof Invitation>;

export const NewInvitation = Invitation.extend({
  invitation: z.string().describe("The secret for sign-up. Shown this once, and good for one use."),
  url: z.string(),
});
export type NewInvitation = z.output<typeof NewInvitation>;

/** An MCP client that a user has let in by OAuth. */
export const Connection = z.strictObject({
  id: z.string(),
  client: z.string().describe("The name that the client gave itself."),
  scopes: z.array(Scope),
  createdAt: z.string(),
});
export type Connection = z.output<typeof Connection>;

export const AuditEntry = z.strictObject({
  id: z.string(),
  at: z.string(),
  actor: z.string().describe("A user's email, a key's id, or `operator` for the command line."),
  action: z.string(),
  target: z.string(),
});
export type AuditEntry = z.output<typeof AuditEntry>;

export const AuditPage = z.strictObject({ entries: z.array(AuditEntry), nextCursor: z.string().optional() });
export type AuditPage = z.output<typeof AuditPage>;

export const Capabilities = z.strictObject({
  version: z.string(),
  kinds: z.array(z.string()),
  toolsets: z.record(z.string(), z.array(z.string())),
  limits: z.record(z.string(), z.number()),
  plans: z.array(z.string()),
  choices: z
    .record(z.string(), z.array(z.string()))
    .describe("The values of each field of a spec that has a fixed set."),
});
export type Capabilities = z.output<typeof Capabilities>;
