import { serveStatic } from "@hono/node-server/serve-static";
import { packagePath } from "@runassay/mesh";
import { Hono } from "hono";
import { compress } from "hono/compress";

/** The console shows what strangers wrote, so only its own files may run, and no text may become markup. */
const policy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "form-action 'none'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

/** The built console, at /app. Every address there is the one page, which does its own routing. */
export function consolePages(): Hono {
  const root = packagePath("services/console/dist");
  const pages = new Hono();
  pages.get("/", (http) => http.redirect("/app"));
  pages.use("/app/*", compress(), async (http, next) => {
    await next();
    // An asset's name holds the digest of its content.
    const lasting = http.res.ok && http.req.path.startsWith("/app/assets/");
    http.header("Cache-Control", lasting ? "public, max-age=31536000, immutable" : "no-cache");
    http.header("Content-Security-Policy", policy);
    http.header("Referrer-Policy", "same-origin");
    http.header("X-Content-Type-Options", "nosniff");
  });
  pages.get("/app/assets/*", serveStatic({ root, rewriteRequestPath: (path) => path.slice("/app".length) }), (http) =>
    http.notFound(),
  );
  pages.get("/app/*", serveStatic({ root, path: "index.html" }), (http) =>
    http.text("The console is not built. Run `make build`.", 503),
  );
  return pages;
}
