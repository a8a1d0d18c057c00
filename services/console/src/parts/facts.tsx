import { formatBytes } from "@runassay/core";
import type { ReactNode } from "react";
import { inWords, Output } from "./text.tsx";

const shortCharacters = 300;

const isRecord = (value: unknown): value is object => typeof value === "object" && !!value && !Array.isArray(value);

function Value({ value }: { value: unknown }): ReactNode {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value === "number") return value;
  if (typeof value === "string") return value.length > shortCharacters ? <Output>{value}</Output> : value;
  if (value === null || (isRecord(value) && Object.keys(value).length === 0)) return "None";
  if (isRecord(value) && Object.keys(value).every((name) => /^[a-z]\w*$/.test(name))) return <Facts of={value} />;
  const json = JSON.stringify(value, null, 1)
    .replaceAll(/(?<=[[{])\n *|\n *(?=[\]}])/g, "")
    .replaceAll(/\n */g, " ");
  return json.length > shortCharacters ? <Output>{json}</Output> : <code>{json}</code>;
}

/** Any record of JSON values, as a list of names and values. */
export function Facts({ of }: { of: object }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(of).map(
        ([name, value]) =>
          value !== undefined && (
            <div key={name}>
              <dt>{inWords(name.replace(/Bytes$/, ""))}</dt>
              <dd>
                {name.endsWith("Bytes") && typeof value === "number" ? formatBytes(value) : <Value value={value} />}
              </dd>
            </div>
          ),
      )}
    </dl>
  );
}
