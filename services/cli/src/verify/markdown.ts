import { clip, standingOf, type Run } from "@runassay/core";
import { printable } from "../output.ts";
import { findingText } from "../run-text.ts";
import { tableOf } from "./table.ts";

/** GitHub takes 65,536 characters in a comment. */
const mostFindings = 15;
const mostCharacters = 600;
/** Invisible, and keeps a forge from seeing a mention, an issue's number or an address. */
const joiner = "\u2060";

/** Text from the project under test, made to show as itself on one line, in a table or out of one. */
function plain(text: string): string {
  return clip(printable(text).replace(/\s+/g, " ").trim(), mostCharacters)
    .replace(/[\\`*_~[\]<>|&$]|^[#+=-]|(?<=^\d+)[.)]/g, String.raw`\$&`)
    .replace(/[@#!](?=\w)|:(?=[\w/+-])|www(?=\.)|GH(?=-\d)/gi, `$&${joiner}`);
}

/** A verify run as a comment for a pull request. */
export function verifyMarkdown(run: Run, test: string[]): string {
  const { rows, notes } = tableOf(run);
  const table = [
    "| Change | Before | After | Test | Failure |",
    "| --- | --- | --- | --- | --- |",
    ...rows.map((row) => `| ${[row.change, row.before, row.after, row.test, row.why].map(plain).join(" | ")} |`),
  ];
  const findings = run.findings
    .slice(0, mostFindings)
    .map((finding) => `- \`${finding.code}\`: ${plain(findingText(finding))}`);
  if (run.findings.length > mostFindings) findings.push(`- And ${run.findings.length - mostFindings} more.`);
  return [
    `### runassay: \`${standingOf(run)}\``,
    plain(run.summary),
    rows.length > 0 && table.join("\n"),
    notes.map(plain).join(" "),
    findings.join("\n"),
    `Command: ${plain(test.join(" "))}. Receipt: \`runassay receipt get ${run.id}\``,
  ]
    .filter(Boolean)
    .join("\n\n");
}
