import { version } from "@runassay/mesh/installation";
import { Command, Option } from "commander";
import { addAdministration, addClientCommands } from "./access-commands.ts";
import { addCompletion } from "./completion.ts";
import { addKnowledge } from "./knowledge/flags.ts";
import { addVerify } from "./verify/flags.ts";
import { lazily, wholeNumber } from "./wiring.ts";

export const program = new Command("runassay")
  .description("Runs an agent's work where the agent can't touch it, and hands back signed evidence.")
  .version(version)
  .option("--json", "print JSON")
  .configureHelp({ showGlobalOptions: true })
  .exitOverride()
  .addHelpText(
    "after",
    `
Commands act on the local data folder (RUNASSAY_HOME), or on RUNASSAY_URL with RUNASSAY_API_KEY.

Exit status: 0 finished, and nothing fell short; 1 FAILED; 2 bad usage or input;
3 INCONCLUSIVE, or NOT_RUN where a check was asked for; 4 the run did not finish.`,
  );

addVerify(program);
addKnowledge(program);

program
  .command("run")
  .description("submit a Run manifest, wait, and print the run")
  .argument("<file>", "YAML or JSON; - is standard input")
  .option("--idempotency-key <key>", "the same key and spec give the same run again")
  .option("--no-sandbox", "run tests with your own rights, unfenced; the receipt records it")
  .action(lazily(() => import("./commands/run.ts"), "run"));

const runs = program.command("runs").description("read and control runs");
const runsModule = (): Promise<typeof import("./commands/runs.ts")> => import("./commands/runs.ts");
runs
  .command("list")
  .description("list runs, newest first")
  .option("--kind <kind>", "only this kind")
  .option("--phase <phase>", "only this phase")
  .option("--limit <count>", "at most this many", wholeNumber, 20)
  .action(lazily(runsModule, "list"));
runs.command("get <id>").description("print a run as it stands").action(lazily(runsModule, "get"));
runs
  .command("wait <id>")
  .description("wait for a run, and take it over if its process has died")
  .option("--timeout <seconds>", "give up after this long", wholeNumber)
  .action(lazily(runsModule, "wait"));
runs.command("cancel <id>").description("end a run and all its processes").action(lazily(runsModule, "cancel"));
runs.command("logs <id>").description("print a run's events and logs").action(lazily(runsModule, "logs"));

const artifacts = program.command("artifacts").description("read what a run stored");
const artifactsModule = (): Promise<typeof import("./commands/artifacts.ts")> => import("./commands/artifacts.ts");
artifacts.command("list <id>").description("list a run's artifacts").action(lazily(artifactsModule, "list"));
artifacts
  .command("get <id> <name>")
  .description("write an artifact to standard output")
  .option("-o, --output <file>", "write it to this file instead")
  .action(lazily(artifactsModule, "get"));

const receipt = program.command("receipt").description("get and check signed receipts");
const receiptModule = (): Promise<typeof import("./commands/receipt.ts")> => import("./commands/receipt.ts");
receipt.command("get <id>").description("print a run's receipt, a DSSE envelope").action(lazily(receiptModule, "get"));
receipt
  .command("key")
  .description("print the public key, as PEM")
  .option("--all", "print retired keys too")
  .action(lazily(receiptModule, "key"));
receipt
  .command("check <file>")
  .description("check a receipt offline, and print its verdict")
  .requiredOption("--key <pem>", "a file of the public keys that you trust")
  .option("--patch <file>", "also check that the receipt is about this patch")
  .option("--base <ref>", "also check that it is about this commit's tree, in the present checkout")
  .action(lazily(() => import("./commands/receipt-check.ts"), "check"));

program
  .command("serve")
  .description("serve MCP, REST and the console on loopback, with everything in one process")
  .option("--port <port>", "0 picks a free one", wholeNumber, 7878)
  .addOption(new Option("--idle-exit <seconds>").argParser(wholeNumber).hideHelp())
  .action(lazily(() => import("./commands/serve.ts"), "serve"));

addAdministration(program);
addClientCommands(program);
addCompletion(program);

program
  .command("updates")
  .description("compare the mathematics engines' pinned packages with PyPI and GitHub; it changes nothing")
  .action(lazily(() => import("./commands/updates.ts"), "updates"));

program.command("service <name>", { hidden: true }).action(lazily(() => import("./commands/service.ts"), "service"));
