import { type ReactNode, useState, useSyncExternalStore } from "react";

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** `mustPass` and `exact_computation` as "Must pass" and "Exact computation". */
export function inWords(name: string): string {
  const words = name.replaceAll(/(?<=[a-z])(?=[A-Z])|_/g, " ").toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

function everyTenSeconds(tick: () => void): () => void {
  const timer = setInterval(tick, 10_000);
  return () => clearInterval(timer);
}

const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

function fromNow(at: string): string {
  const minutes = (Date.parse(at) - Date.now()) / 60_000;
  if (Math.abs(minutes) < 1) return "just now";
  if (Math.abs(minutes) < 60) return relative.format(Math.trunc(minutes), "minute");
  if (Math.abs(minutes) < 24 * 60) return relative.format(Math.trunc(minutes / 60), "hour");
  return new Date(at).toLocaleDateString(undefined, { dateStyle: "medium" });
}

export function When({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {useSyncExternalStore(everyTenSeconds, () => fromNow(at))}
    </time>
  );
}

/** Text as a program wrote it. It takes focus, so that the keyboard can scroll it. */
export function Output({ children }: { children: string }): ReactNode {
  // oxlint-disable-next-line no-control-regex
  const plain = children.replaceAll(/\u001B\[[\d;]*[A-Za-z]/g, "");
  return <pre tabIndex={0}>{plain}</pre>;
}

export function Copyable({ what, children }: { what: string; children: string }): ReactNode {
  const [copied, setCopied] = useState<string>();
  const copy = (): void => void navigator.clipboard.writeText(children).then(() => setCopied(children));
  return (
    <div className="copyable" role="group" aria-label={what}>
      <code>{children}</code>
      {isSecureContext && (
        <button type="button" onClick={copy} onBlur={() => setCopied(undefined)}>
          {copied === children ? "Copied" : "Copy"}
        </button>
      )}
    </div>
  );
}
