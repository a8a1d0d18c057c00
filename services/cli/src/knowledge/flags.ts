import { Option, type Command } from "commander";
import { lazily, wholeNumber } from "../wiring.ts";

export function addKnowledge(program: Command): void {
  const commands = (): Promise<typeof import("./commands.ts")> => import("./commands.ts");
  const collection = (): Option => new Option("-c, --collection <name>", 'by default the only one, or "default"');
  program
    .command("ingest")
    .description("index files and folders; run it again to take in their changes and deletions")
    .argument("<paths...>", "Markdown, text, HTML, PDF, DOCX, JSONL or CSV")
    .option("-c, --collection <name>", "made if need be", "default")
    .option("--id-field <name>", "of a JSONL or CSV record; by default id")
    .option("--title-field <name>", "by default title")
    .option("--text-field <name>", "by default text, content or body")
    .action(lazily(() => import("./ingest.ts"), "ingest"));
  program
    .command("search")
    .description("find passages; it needs no model key")
    .argument("<query...>")
    .addOption(collection())
    .option("--limit <count>", "at most this many", wholeNumber, 5)
    .option(
      "--filter <field=value>",
      "only documents with this metadata; may be repeated",
      (one, all: string[] | undefined) => [...(all ?? []), one],
    )
    .action(lazily(commands, "search"));
  program
    .command("ask")
    .description("answer a question from the documents, with checked quotes")
    .argument("<question...>")
    .addOption(collection())
    .option("--provider <name>", "by default, the one whose key is set")
    .option("--model <name>", "by default, the provider's usual one")
    .action(lazily(() => import("./ask.ts"), "ask"));

  const collections = program.command("collections").description("read and manage collections of documents");
  collections.command("list").description("list the collections").action(lazily(commands, "list"));
  collections
    .command("documents <name>")
    .description("list its documents, and why any failed")
    .action(lazily(commands, "documents"));
  collections
    .command("remove <name> <ids...>")
    .description("delete some of its documents")
    .action(lazily(commands, "remove"));
  collections
    .command("reindex <name>")
    .description("move it to the present embedding model")
    .action(lazily(commands, "reindex"));
  collections.command("delete <name>").description("delete it with all its documents").action(lazily(commands, "drop"));
}
