import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { defaultLimits, limits } from "../src/limits.ts";

const byteUnits = { bytes: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

function unitsOf(name: string): Record<string, number> {
  if (name.endsWith("Bytes")) return byteUnits;
  if (name.endsWith("_MB")) return { MiB: 1 };
  if (/seconds$/i.test(name)) return { s: 1 };
  return name.endsWith("Length") ? { characters: 1 } : { "": 1 };
}

it("has every limit in docs/limits.md once, with its value and unit", () => {
  const page = readFileSync(new URL("../../../docs/limits.md", import.meta.url), "utf8");
  const stated = Array.from(page.matchAll(/\| ([\d,]+) ?(\w*) \| `(\w+)` \|$/gm), ([, figure, unit, name]) => [
    name,
    Number(figure.replaceAll(",", "")) * unitsOf(name)[unit],
  ]);
  expect(stated).toEqual(Object.entries({ ...limits, ...defaultLimits }));
});
