import { join } from "node:path";
import { projectDataFolder } from "../../core/folders.ts";
import { readRecord } from "../../core/formats/records.ts";
import { writeRecord } from "../../core/write-file.ts";
import { currentRoot } from "../../project/place.ts";
import type { AgentRunOptions } from "../../project/settings/run-options.ts";
import { Trust } from "../../project/trust.ts";
import type { Headless } from "./headless.ts";
import type { Asking, Choice } from "./input/dialogs.ts";
import { linesOf, note, safe, warning } from "./output/style.ts";

/** A person's no to a folder, and to the files that were waiting for trust in it, if any were. */
interface Declined {
  version: 1;
  names: string[];
}

const FOLDER_CHOICES: Choice<boolean>[] = [
  { key: "y", value: true, label: "Trust it", detail: "its tests and scripts run as you" },
  { key: "n", value: false, label: "Keep it confined", detail: "they run in a sandbox, or ask first" },
];

/** With these flags the person has said where commands run. */
const namesPlace = ({ permissionMode, sandbox, workspace }: AgentRunOptions) =>
  permissionMode === "bypassPermissions" || sandbox !== undefined || workspace === "virtual";

async function askAboutFolder({ chat }: Headless, root: string, names: string[], asking: Asking) {
  const files = names.length ? " It has files that can run code or loosen permissions:" : "";
  chat.say([...warning(`${root} is not trusted yet.${files}`), ...listOf(names)]);
  return chat.dialogs.choose("Do you trust this folder?", FOLDER_CHOICES, { ...asking, selected: 1 });
}

function askAboutFiles({ chat }: Headless, root: string, names: string[], asking: Asking) {
  chat.say([...warning(`${root} has files that can run code or loosen permissions:`), ...listOf(names)]);
  return chat.dialogs.confirm("Do you trust them?", asking);
}

const listOf = (names: string[]) => names.flatMap((name) => linesOf(safe(name), "    "));

/** Asks about a new folder, and about files that wait for trust, unless the person has already said no to all of it. */
export async function offerTrust(belay: Headless, signal: AbortSignal, again = false): Promise<boolean> {
  const { chat } = belay;
  const { options } = chat.request;
  if (options.trust === true) return false;
  const items = await belay.list<{ name: string; status: string }>(["trust", "--check"], signal);
  const names = items.filter(({ status }) => status === "waiting").map(({ name }) => name);
  const root = currentRoot(chat.site);
  const file = join(projectDataFolder(root, chat.site.env), "declined.json");
  const declined = again ? undefined : readRecord<Declined>(file, 1);
  const isTrusted = new Trust(root, chat.site.env, false).allowsCode();
  const isNew = !isTrusted && !declined && (again || !namesPlace(options));
  if (!isNew && names.every((name) => declined?.names.includes(name))) return false;

  const ask = isTrusted ? askAboutFiles : askAboutFolder;
  if (await ask(belay, root, names, { signal, isUnbidden: !again })) {
    await belay.list(["trust"], signal);
    chat.say(note(names.length ? "Trusted, until those files change." : "Trusted."));
    return true;
  }
  signal.throwIfAborted();
  writeRecord(file, { version: 1, names } as Declined);
  chat.say(note(`${isTrusted ? "Only their restrictions apply" : "It stays confined"}. /trust asks again.`));
  return false;
}
