import { type Command, Option } from "commander";
import { lazily, wholeNumber } from "../wiring.ts";

export interface VerifyFlags {
  base: string;
  patch?: string;
  setup?: string;
  setupAfterPatch?: boolean;
  workdir?: string;
  env?: string[];
  mustPass?: string[] | false;
  hiddenTests?: string[];
  allowTestChanges?: string[];
  toolchain?: string;
  timeoutSeconds?: number;
  mount?: string[];
  sandbox: boolean;
  format: "text" | "markdown";
}

const repeated = (value: string, earlier: string[] | false | undefined): string[] => [...(earlier || []), value];

export function addVerify(program: Command): void {
  program
    .command("verify")
    .description("judge a change to this git checkout by running its tests before and after")
    .usage("[options] -- <test command...>")
    .argument("[test...]", "the test command, such as: npm test")
    .option("--base <ref>", "the commit before the change", "HEAD")
    .option("--patch <file>", "judge this diff instead of the work tree; - is standard input")
    .option("--must-pass <test>", "a test that the change must fix; repeatable (default: all that fail)", repeated)
    .option("--no-must-pass", "ask only that nothing breaks")
    .option("--hidden-tests <[path=]file>", "a file or folder of tests to add unseen; repeatable", repeated)
    .option("--allow-test-changes <path>", "tests that the change may rewrite; repeatable", repeated)
    .option("--setup <command>", "install dependencies with this instead of using the checkout's")
    .option("--setup-after-patch", "run setup on the changed tree too")
    .option("--workdir <folder>", "where the commands run (default: here)")
    .option("--env <name=value>", "a variable for the commands; repeatable", repeated)
    .option("--toolchain <name>", "on a server: node, python, go, rust or the administrator's own")
    .option("--timeout-seconds <seconds>", "for each test run (default: 600)", wholeNumber)
    .option("--mount <path>", "let the tests read this ignored or outside path; repeatable", repeated)
    .option("--no-sandbox", "run the tests with your own rights, unfenced; the receipt records it")
    .addOption(
      new Option("--format <format>", "markdown suits a pull request").choices(["text", "markdown"]).default("text"),
    )
    .action(lazily(() => import("./command.ts"), "verify"));
}
