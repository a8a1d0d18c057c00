import { kinds, limits, type Capabilities, type Identity, type Usage } from "@runassay/core";
import { version } from "@runassay/mesh";
import * as z from "zod";
import type { Caller } from "./accounts/callers.ts";
import { findUser, memberOf } from "./accounts/users.ts";
import type { Edge } from "./edge.ts";
import { planOf } from "./settings.ts";

export async function identityOf({ db, settings }: Edge, caller: Caller): Promise<Identity> {
  const { tenant, scopes, credential, userId } = caller;
  const user = userId === null ? undefined : await findUser(db, { id: userId });
  const plan = planOf(settings, tenant, caller.plan).level;
  return { tenant, plan, scopes, credential, user: user ? memberOf(user) : null };
}

export async function usageOf({ backend, settings }: Edge, { tenant, plan }: Caller): Promise<Usage> {
  const { level, monthlyRuns: limit } = planOf(settings, tenant, plan);
  const { period, used, phases } = await backend.runs.getUsage({ tenant });
  return {
    tenant,
    plan: level,
    period,
    used,
    limit,
    remaining: limit === null ? null : Math.max(0, limit - used),
    usagePercentage: limit === null ? null : limit === 0 ? 100 : Math.round((1000 * used) / limit) / 10,
    phases: Object.fromEntries(phases.map(({ phase, runs }) => [phase, runs])),
  };
}

/** Every fixed set of strings in the kinds' specs, by its field. Being read from the schemas, it can't drift from them. */
function choicesOfSpecs(): Capabilities["choices"] {
  const choices: Capabilities["choices"] = {};
  for (const [kind, { spec }] of Object.entries(kinds)) {
    z.toJSONSchema(spec, {
      io: "input",
      unrepresentable: "any",
      override({ jsonSchema, path }) {
        const values = (jsonSchema.enum ?? [jsonSchema.const]).filter((value) => typeof value === "string");
        const field = [kind, ...path.filter((_, at) => path[at - 1] === "properties")].join(".");
        if (values.length > 0) choices[field] = [...new Set([...(choices[field] ?? []), ...values])];
      },
    });
  }
  return choices;
}

let choices: Capabilities["choices"] | undefined;

export function capabilitiesOf({ settings, toolsets }: Edge): Capabilities {
  const { requestsPerMinute, openRequests } = settings;
  return {
    version,
    kinds: Object.keys(kinds).filter((kind) => !settings.disabledKinds.includes(kind)),
    toolsets,
    limits: { ...limits, requestsPerMinute, openRequests },
    plans: settings.plans.map(({ level }) => level),
    choices: (choices ??= choicesOfSpecs()),
  };
}
