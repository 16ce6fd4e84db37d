import { relative } from "node:path";
import type { Action, FilesAction, NamedBlock, ShellAction, ShellPart } from "./action.ts";
import { withAliases } from "./paths.ts";
import { type AgentPolicy, ask, type CustomRule, type CustomRules, type Decision } from "./policy.ts";
import { namesTool } from "./rules.ts";

/** A pattern counts where it starts at a command, or matches outside the command's plain text. */
function meetsPart(rule: CustomRule, { gist, spellings, redirects }: ShellPart): boolean {
  const texts = [gist, ...redirects];
  return texts.some((text) => rule.find(text)) || spellings.some((each) => rule.find(each)?.index === 0);
}

function firstStanding(
  blocks: NamedBlock[],
  text: string,
  { exceptions }: CustomRules,
): NamedBlock | undefined {
  const applying = blocks.length ? exceptions.filter((rule) => rule.find(text)) : [];
  return blocks.find(({ name }) => !applying.some(({ lifts }) => lifts?.includes(name) ?? true));
}

function shellBlock({ line, parts }: ShellAction, custom: CustomRules): NamedBlock | undefined {
  for (const part of parts) {
    const blocks = [...part.blocks, ...custom.blocks.filter((rule) => meetsPart(rule, part))];
    const block = firstStanding(blocks, part.spellings[0] ?? "", custom);
    if (block) return block;
  }
  // A pattern such as `dump.*\| *nc` is about the line, not any one part.
  const spanning = custom.blocks.filter(
    (rule) => parts.length > 1 && /[|;&]/.test(rule.find(line)?.text ?? ""),
  );
  return firstStanding(spanning, line, custom);
}

function otherBlock(
  action: Exclude<Action, ShellAction | FilesAction>,
  custom: CustomRules,
  { places }: AgentPolicy,
) {
  const builtIn = (action.kind === "command" && action.blocks) || [];
  if (custom.blocks.length + builtIn.length === 0) return undefined;
  const met = (texts: string[]) => custom.blocks.filter((rule) => texts.some((text) => rule.find(text)));
  if (action.kind !== "file") {
    const text = action.kind === "lookup" ? (action.url ?? "") : action.line;
    return firstStanding([...builtIn, ...met([text])], text, custom);
  }
  const real = places.resolve(action.path);
  const names = withAliases(real, places).flatMap((name) => [name, relative(places.project, name)]);
  return firstStanding(met([action.path, ...names]), real, custom);
}

/** The question that a block rule raises, unless an exception lifts it. */
export function checkBlocks(action: Exclude<Action, FilesAction>, agent: AgentPolicy): Decision | undefined {
  const forTool = (rules: readonly CustomRule[] = []) =>
    rules.filter((rule) => namesTool(rule, action.tool.toLowerCase()));
  const custom = { blocks: forTool(agent.custom?.blocks), exceptions: forTool(agent.custom?.exceptions) };
  const block = action.kind === "shell" ? shellBlock(action, custom) : otherBlock(action, custom, agent);
  return block && ask(`the block rule ${block.name} asks first (${block.desc})`);
}
