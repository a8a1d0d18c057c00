import { accountRoutes } from "./account-routes.ts";
import { adminRoutes } from "./admin-routes.ts";
import { evidenceRoutes } from "./evidence-routes.ts";
import { knowledgeRoutes } from "./knowledge-routes.ts";
import type { Route } from "./route.ts";
import { runRoutes } from "./run-routes.ts";
import { sessionRoutes } from "./session-routes.ts";
import { standingRoutes } from "./standing-routes.ts";

export const routes: Route[] = [
  ...runRoutes,
  ...evidenceRoutes,
  ...knowledgeRoutes,
  ...standingRoutes,
  ...sessionRoutes,
  ...accountRoutes,
  ...adminRoutes,
];
