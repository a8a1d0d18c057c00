import { operatorOf } from "@runassay/edge/accounts/audit";
import { listTenants, setPlan } from "@runassay/edge/accounts/tenants";
import { RunassayError } from "@runassay/core";
import { planNamed, planOf, readSettings } from "@runassay/edge/settings";
import { columns, print, type GlobalOptions } from "../output.ts";
import { administer } from "./administer.ts";

export async function list(options: GlobalOptions): Promise<void> {
  const settings = readSettings(process.env);
  const tenants = (await administer(listTenants)).map(({ name, plan }) => {
    const { level, monthlyRuns } = planOf(settings, name, plan);
    return { name, plan: level, monthlyRuns };
  });
  const rows = tenants.map(({ name, plan, monthlyRuns }) => [name, plan, String(monthlyRuns ?? "any")]);
  print(options, { tenants }, () => columns([["TENANT", "PLAN", "RUNS A MONTH"], ...rows]));
}

export async function changePlan(tenant: string, given: string, options: GlobalOptions): Promise<void> {
  const settings = readSettings(process.env);
  const { level } = planNamed(settings, given.toLowerCase(), "plan");
  if (settings.tenantPlans.has(tenant)) {
    throw new RunassayError("CONFLICT", `The server's settings give ${tenant} its plan. Change it there.`);
  }
  await administer((db) => setPlan(db, operatorOf(tenant), level));
  print(options, { name: tenant, plan: level }, () => `${tenant} is on the plan ${level}.`);
}
