import { SaxesParser } from "saxes";
import type { Entry, Runner } from "./runner.ts";

function readXml(xml: string): Entry[] {
  const entries: Entry[] = [];
  const suites: string[] = [];
  let test: Entry | undefined;
  const parser = new SaxesParser();
  const note = (text: string): void => {
    if (test?.status === "failed" && (test.message ?? "").length < 2000)
      test.message = `${test.message ?? ""}${text.slice(0, 2000)}`;
  };
  parser.on("opentag", ({ name: tag, attributes: { name = "", classname, file, message, status = "" } }) => {
    if (tag === "testsuite") suites.push(name);
    if (tag === "testcase") {
      const stated = /^(fail|error)/i.test(status)
        ? "failed"
        : /^(skip|notrun|disabled)/i.test(status)
          ? "skipped"
          : "passed";
      const group = classname || suites.at(-1);
      test = { file, path: group && group !== name ? [group, name] : [name], status: stated };
      entries.push(test);
    }
    if (tag === "failure" || tag === "error") {
      if (test) test.status = "failed";
      else entries.push({ path: suites.slice(-1), suite: true, status: "failed", message });
      note(message ? `${message}\n` : "");
    }
    if (tag === "skipped" && test?.status === "passed") test.status = "skipped";
  });
  parser.on("closetag", ({ name }) => {
    if (name === "testsuite") suites.pop();
    if (name === "testcase") test = undefined;
  });
  parser.on("text", note);
  parser.on("cdata", note);
  // Writers leave control characters and bare ampersands in messages. Only a report that breaks off is a fault.
  parser.on("error", ({ message }) => {
    if (!message.includes("unclosed tag")) return;
    if (test) test.status = "failed";
    entries.push({ path: [], status: "failed", message: "The JUnit report breaks off." });
  });
  parser.write(xml.replace(/^\uFEFF/, "").replaceAll(/&(?!#?\w+;)/g, "&amp;")).close();
  return entries;
}

/** Any command that writes JUnit XML. `launch.sh` gathers the files when no hook has reported. */
export const junit: Runner = {
  name: "junit",
  separator: " > ",
  read: ({ reports }) => ({ entries: reports.flatMap(([, xml]) => readXml(xml)) }),
};
