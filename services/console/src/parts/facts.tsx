import { formatBytes } from "@runassay/core";
import type { ReactNode } from "react";
import { Table } from "./table.tsx";
import { inWords, Output } from "./text.tsx";

const shortCharacters = 300;

const isRecord = (value: unknown): value is object => typeof value === "object" && !!value && !Array.isArray(value);

/** Whether its keys are names of ours, which read as words, and not a user's or a package's. */
const hasFields = (value: unknown): value is object =>
  isRecord(value) && Object.keys(value).every((name) => /^[a-z]\w*$/.test(name));

/** A letter of mathematics keeps its case. */
const labelOf = (name: string): string => (name.length === 1 ? name : inWords(name));

function Rows({ rows }: { rows: object[] }): ReactNode {
  const cellOf = (name: string) => (row: object) => <Value value={Reflect.get(row, name) ?? null} />;
  const names = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  return <Table rows={rows} columns={Object.fromEntries(names.map((name) => [labelOf(name), cellOf(name)]))} />;
}

function Value({ value }: { value: unknown }): ReactNode {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value === "number") return value;
  if (typeof value === "string") return value.length > shortCharacters ? <Output>{value}</Output> : value;
  if (value === null || (isRecord(value) && Object.keys(value).length === 0)) return "None";
  if (hasFields(value)) return <Facts of={value} />;
  if (Array.isArray(value) && value.length > 0 && value.every(hasFields)) return <Rows rows={value} />;
  const json = JSON.stringify(value, null, 2);
  const line = json.replaceAll(/(?<=[[{])\n *|\n *(?=[\]}])/g, "").replaceAll(/\n */g, " ");
  if (line.length <= shortCharacters) return <code>{line}</code>;
  return <Output>{isRecord(value) ? json : line}</Output>;
}

/** Any record of JSON values, as a list of names and values. */
export function Facts({ of }: { of: object }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(of).map(
        ([name, value]) =>
          value !== undefined && (
            <div key={name}>
              <dt>{labelOf(name.replace(/Bytes$/, ""))}</dt>
              <dd>
                {name.endsWith("Bytes") && typeof value === "number" ? formatBytes(value) : <Value value={value} />}
              </dd>
            </div>
          ),
      )}
    </dl>
  );
}
