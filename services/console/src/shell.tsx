import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import { useIdentity } from "./data/session.ts";
import mark from "./mark.svg";
import { Boundary } from "./parts/boundary.tsx";
import { Icon } from "./parts/icon.tsx";

function ThemeButton(): ReactNode {
  const [chosen, choose] = useState(() => localStorage.getItem("theme"));
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = chosen ?? "";
    if (chosen) localStorage.setItem("theme", chosen);
    else localStorage.removeItem("theme");
  }, [chosen]);
  function toggle(): void {
    const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
    choose(chosen === opposite ? null : opposite);
  }
  const label = "Switch between light and dark";
  return (
    <button type="button" className="quiet" aria-label={label} title={label} onClick={toggle}>
      <Icon name="contrast" />
    </button>
  );
}

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const { data: identity } = useIdentity();
  const [path] = useLocation();
  const main = useRef<HTMLElement>(null);
  const shown = useRef(path);
  useEffect(() => {
    if (shown.current === path) return;
    shown.current = path;
    // As after a page load, the keyboard starts at the top of the new content.
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);

  const tab = (href: string, name: string): ReactNode => (
    <Link href={href} aria-current={path.startsWith(href) ? "page" : undefined}>
      {name}
    </Link>
  );
  return (
    <>
      <button type="button" className="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <header className="top">
        <Link href="/runs" className="brand">
          <img src={mark} alt="" width={24} height={24} /> runassay
        </Link>
        <nav aria-label="Main">
          {identity ? tab("/runs", "Runs") : tab("/signin", "Sign in")}
          {identity && tab("/documents", "Documents")}
          {tab("/receipts", "Receipts")}
          {identity && tab("/api-keys", "Keys")}
          {identity && tab("/usage", "Usage")}
          {identity?.scopes.includes("admin") && tab("/team", "Team")}
        </nav>
        <div className="corner">
          {identity && tab("/account", identity.user?.email ?? "Account")}
          <ThemeButton />
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <Boundary key={path}>{children}</Boundary>
      </main>
    </>
  );
}
