import { Argument, type Command } from "commander";

/** Each asks the hidden command `complete`, so none goes stale. With no answer, the shell offers files. */
const scripts = {
  bash: `_runassay() {
  COMPREPLY=($(compgen -W "$(runassay complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}")" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _runassay runassay`,
  zsh: `_runassay() {
  local -a offers=(\${(f)"$(runassay complete -- "\${(@)words[2,CURRENT]}")"})
  compadd -a offers || _files
}
compdef _runassay runassay`,
  fish: `complete -c runassay -a '(runassay complete -- (commandline -opc)[2..] (commandline -ct)"")'`,
};

/** What may stand in place of the last word. */
function offersFor(program: Command, words: string[]): readonly string[] {
  const [before, last = ""] = [words.slice(0, -1), words.at(-1)];
  if (before.includes("--")) return [];
  const command = before.reduce((at, word) => at.commands.find((each) => each.name() === word) ?? at, program);
  const help = command.createHelp();
  const options = [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
  const awaiting = options.find(({ long, required }) => required && long === before.at(-1));
  if (awaiting) return awaiting.argChoices ?? [];
  if (last.startsWith("-")) return options.flatMap(({ long }) => long ?? []);
  return command.registeredArguments[0]?.argChoices ?? help.visibleCommands(command).map((each) => each.name());
}

export function addCompletion(program: Command): void {
  program
    .command("completion")
    .description('print a script that completes commands; use it as: eval "$(runassay completion bash)"')
    .addArgument(new Argument("<shell>").choices(Object.keys(scripts)))
    .action((shell: keyof typeof scripts) => console.log(scripts[shell]));
  program
    .command("complete [words...]", { hidden: true })
    .action((words: string[]) => console.log(offersFor(program, words).join("\n")));
}
