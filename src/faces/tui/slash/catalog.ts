import type { CatalogItem } from "../../../project/programs/tool-catalog.ts";
import { note } from "../output/style.ts";
import type { CommandContext, SlashCommand } from "./command.ts";

type Item = CatalogItem & { installed: boolean };

const choiceOf = ({ source, effect, installed, description }: Item, index: number) => ({
  label: source,
  detail: [installed && "installed", effect === "read" && "read-only", description]
    .filter(Boolean)
    .join(" · "),
  value: index,
});

/** Shows what a tool would do, and installs it if the person then wants it. */
async function offer({ name, source }: Item, { belay, chat, signal }: CommandContext): Promise<boolean> {
  if (!(await belay.show(["tool", "info", source], signal))) return false;
  if (!(await chat.dialogs.confirm(`Install ${name}?`, { signal }))) return false;
  // The person has just said yes, so the manual tier need not ask again.
  return belay.show(["tool", "install", source, "--approve", "--quiet"], signal);
}

export const CATALOG_COMMAND: SlashCommand = {
  name: "catalog",
  usage: "[QUERY]",
  summary: "Browse ready-made tools, and install one",
  async run(query, context) {
    const { belay, chat, signal } = context;
    const items = await belay.list<Item>(["catalog", "--", query], signal);
    if (items.length === 0) return chat.say(note(`No tool matches '${query}'.`));
    let selected: number | undefined = 0;
    for (;;) {
      selected = await chat.dialogs.choose("Which tool?", items.map(choiceOf), { signal, selected });
      const item = selected === undefined ? undefined : items[selected];
      if (!item) return;
      if (await offer(item, context))
        return chat.say(note("The agent has it in the next session: /clear starts one."));
    }
  },
};
