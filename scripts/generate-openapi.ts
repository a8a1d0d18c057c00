import { writeFileSync } from "node:fs";
import { openApiDocument } from "@runassay/edge/rest/openapi";

writeFileSync("docs/openapi.json", `${JSON.stringify(openApiDocument(), undefined, 2)}\n`);
