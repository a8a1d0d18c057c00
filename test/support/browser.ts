/** As much of a browser as signing in needs: cookies, redirects, and a page's Origin on what it posts. */
export function newBrowser(home: string) {
  const jar = new Map<string, Map<string, string>>();

  async function send(address: string | URL, init: RequestInit = {}) {
    const url = new URL(address, home);
    const cookies = jar.get(url.origin) ?? new Map<string, string>();
    const headers = {
      accept: "text/html",
      cookie: [...cookies].map((pair) => pair.join("=")).join("; "),
      ...(init.method && init.method !== "GET" && { origin: url.origin }),
      ...(init.headers as object),
    };
    const response = await fetch(url, { ...init, headers, redirect: "manual" });
    for (const line of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line)!;
      if (value) cookies.set(name!, value);
      else cookies.delete(name!);
    }
    jar.set(url.origin, cookies);
    return response;
  }

  /** Follows redirects to a page, or up to an address that `leaves` says is another program's. */
  async function open(address: string | URL, leaves = (_: URL) => false, init?: RequestInit) {
    const url = new URL(address, home);
    if (leaves(url)) return { url, status: 0, text: "" };
    const response = await send(url, init);
    const [location, text] = [response.headers.get("location"), await response.text()];
    if (location) return open(new URL(location, url), leaves);
    return { url, status: response.status, text };
  }

  return {
    jar,
    send,
    open,
    /** Posts a page's form. */
    submit: (page: { url: URL }, fields: Record<string, string>, leaves?: (url: URL) => boolean) =>
      open(page.url, leaves, { method: "POST", body: new URLSearchParams(fields) }),
    /** As the console's script would call. A refusal throws. */
    async json(method: string, path: string, body?: unknown): Promise<any> {
      const response = await send(path, { method, body: body === undefined ? undefined : JSON.stringify(body) });
      const reply: any = await response.json();
      if (!response.ok) throw new Error(`${reply.error.code}: ${reply.error.message}`);
      return reply;
    },
  };
}
