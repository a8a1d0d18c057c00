import { hash } from "node:crypto";
import { html, raw } from "hono/html";
import { errorToShow } from "../door/refusal.ts";
import type { Edge, Http } from "../edge.ts";

/** Values put into it are escaped. */
export type Markup = ReturnType<typeof html>;

const style = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; --accent: light-dark(#1d4ed8, #93b4ff); }
body { background: Canvas; color: CanvasText; }
main { max-width: 28rem; margin: 8vh auto; padding: 0 1rem; overflow-wrap: anywhere; }
main.wide { max-width: 56rem; margin-top: 2rem; }
h1 { font-size: 1.5rem; } h2 { font-size: 1.1rem; margin-top: 2.5rem; }
label { display: block; margin: 1rem 0; }
input { display: block; box-sizing: border-box; width: 100%; padding: .5rem; font: inherit; }
button { padding: .5rem 1.25rem; border: 1px solid var(--accent); border-radius: .375rem; font: inherit;
  background: var(--accent); color: Canvas; cursor: pointer; }
.quiet, .link, a { background: none; color: var(--accent); }
.link { padding: 0; border: 0; text-decoration: underline; }
[role=alert] { color: light-dark(#b91c1c, #fca5a5); }
table { width: 100%; table-layout: fixed; border-collapse: collapse; }
th, td { padding: .25rem .5rem; border-top: 1px solid #8884; text-align: left; vertical-align: top; }
`;

/** No script runs, no other site frames the page, and its address, which may hold a secret, goes to no other. */
export const pageHeaders = {
  "content-security-policy": `default-src 'none'; style-src 'sha256-${hash("sha256", style, "base64")}'; base-uri 'none'; frame-ancestors 'none'`,
  "referrer-policy": "same-origin",
};

export function page(title: string, body: Markup, width: "narrow" | "wide" = "narrow"): Markup {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title}</title>
        ${raw(`<style>${style}</style>`)}
      </head>
      <body>
        <main class="${width}">
          <h1>${title}</h1>
          ${body}
        </main>
      </body>
    </html>`;
}

export function problemPage(message: string): Markup {
  return page("That didn't work", html`<p role="alert">${message}</p>`);
}

/** Makes a handler whose failures a person can read. */
export function asPage(edge: Edge, handle: (http: Http) => Promise<Response>): (http: Http) => Promise<Response> {
  return (http) =>
    handle(http).catch((cause: unknown) => {
      const { message, httpStatus } = errorToShow(edge, cause, http.req.raw.signal);
      return http.html(problemPage(message), httpStatus, pageHeaders);
    });
}
