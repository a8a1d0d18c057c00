import { evidenceRoutes } from "./evidence-routes.ts";
import type { Route } from "./route.ts";
import { runRoutes } from "./run-routes.ts";

export const routes: Route[] = [...runRoutes, ...evidenceRoutes];
