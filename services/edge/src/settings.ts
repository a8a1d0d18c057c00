import { defaultLimits, Label, parseInput, Plan, RunassayError } from "@runassay/core";
import { jsonVariable } from "@runassay/mesh";
import * as z from "zod";

const defaultPlans: Plan[] = [
  { level: "unlimited", name: "Unlimited", monthlyRuns: null, features: [] },
  { level: "starter", name: "Starter", monthlyRuns: 50, features: [] },
  { level: "pro", name: "Pro", monthlyRuns: 200, features: [] },
  { level: "team", name: "Team", monthlyRuns: 1000, features: [] },
];

const Plans = z
  .array(Plan.extend({ monthlyRuns: Plan.shape.monthlyRuns.default(null), features: Plan.shape.features.default([]) }))
  .min(1);

const CompanySignIn = z.strictObject({
  issuer: z.url(),
  clientId: z.string().min(1),
  scopes: z.array(z.string()).default(["openid", "email", "profile"]),
  /** The claim, a string or a list of them, whose values `tenants` and `admins` name. */
  claim: z.string().default("groups"),
  tenants: z.record(z.string(), Label).default({}),
  admins: z.array(z.string()).default([]),
});
export type CompanySignIn = z.output<typeof CompanySignIn>;

const count = (usual: number): z.ZodType<number> => z.coerce.number().int().min(1).default(usual);
const list = z
  .string()
  .default("")
  .transform((text): string[] => text.toLowerCase().match(/[^\s,]+/g) ?? []);

const Settings = z
  .object({
    RUNASSAY_SIGN_UP: z.enum(["invitation", "open"]).default("invitation"),
    RUNASSAY_SIGN_UP_PLAN: Label.default("starter"),
    RUNASSAY_PASSWORDS: z.stringbool().default(true),
    RUNASSAY_OIDC: jsonVariable(CompanySignIn).optional(),
    RUNASSAY_OIDC_CLIENT_SECRET: z.string().trim().optional(),
    RUNASSAY_PLANS: jsonVariable(Plans).default(defaultPlans),
    RUNASSAY_TENANT_PLANS: jsonVariable(z.record(Label, Label)).default({}),
    RUNASSAY_ALLOWED_HOSTS: list,
    RUNASSAY_ALLOWED_ORIGINS: list.pipe(z.array(z.url().transform((url) => new URL(url).origin))),
    RUNASSAY_DISABLED_ENGINES: list,
    RUNASSAY_PROXY_HOPS: z.coerce.number().int().min(0).default(0),
    RUNASSAY_REQUESTS_PER_MINUTE: count(defaultLimits.RUNASSAY_REQUESTS_PER_MINUTE),
    RUNASSAY_OPEN_REQUESTS: count(defaultLimits.RUNASSAY_OPEN_REQUESTS),
    RUNASSAY_CONNECTIONS: count(defaultLimits.RUNASSAY_CONNECTIONS),
  })
  .transform((env) => ({
    signUp: env.RUNASSAY_SIGN_UP,
    signUpPlan: env.RUNASSAY_SIGN_UP_PLAN,
    passwords: env.RUNASSAY_PASSWORDS,
    company: env.RUNASSAY_OIDC,
    companySecret: env.RUNASSAY_OIDC_CLIENT_SECRET,
    plans: env.RUNASSAY_PLANS,
    tenantPlans: new Map(Object.entries(env.RUNASSAY_TENANT_PLANS)),
    allowedHosts: env.RUNASSAY_ALLOWED_HOSTS,
    allowedOrigins: env.RUNASSAY_ALLOWED_ORIGINS,
    disabledKinds: env.RUNASSAY_DISABLED_ENGINES,
    /** How many proxies of the administrator's own append to X-Forwarded-For. */
    proxyHops: env.RUNASSAY_PROXY_HOPS,
    requestsPerMinute: env.RUNASSAY_REQUESTS_PER_MINUTE,
    openRequests: env.RUNASSAY_OPEN_REQUESTS,
    connections: env.RUNASSAY_CONNECTIONS,
  }));
export type Settings = z.output<typeof Settings>;

export function planNamed({ plans }: Settings, level: string, root: string): Plan {
  const plan = plans.find((each) => each.level === level);
  if (plan) return plan;
  const known = plans.map((each) => each.level).join(", ");
  throw new RunassayError("INVALID_INPUT", `${root}: there is no plan ${level}. The plans are: ${known}.`);
}

export function readSettings(env: NodeJS.ProcessEnv): Settings {
  const settings = parseInput(Settings, env);
  for (const level of settings.tenantPlans.values()) planNamed(settings, level, "RUNASSAY_TENANT_PLANS");
  if (settings.signUp === "open") planNamed(settings, settings.signUpPlan, "RUNASSAY_SIGN_UP_PLAN");
  return settings;
}

/** The settings win over the stored level. A plan that has left the catalogue admits nothing, rather than everything. */
export function planOf(settings: Settings, tenant: string, stored: string | null): Pick<Plan, "level" | "monthlyRuns"> {
  const level = settings.tenantPlans.get(tenant) ?? stored;
  if (level === null) return { level: "unlimited", monthlyRuns: null };
  return settings.plans.find((plan) => plan.level === level) ?? { level, monthlyRuns: 0 };
}
