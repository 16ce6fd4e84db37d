import type { Context } from "../../../core/context.ts";
import { messageOf } from "../../../core/errors.ts";
import { oneLine, plural } from "../../../core/text.ts";
import { openProject } from "../../../project/project.ts";
import { openSkills } from "../../../project/skills.ts";
import { SkillLibrary } from "../../../skills/library.ts";
import { findRegistry } from "../../../skills/registry/client.ts";
import { fetchSkill } from "../../../skills/registry/skills.ts";
import { findingLine, scanFiles } from "../../../skills/scan/scan.ts";
import type { Skill } from "../../../skills/skill.ts";
import type { OfferedSkill } from "../../../skills/sources/offer.ts";
import { PUBLIC_PLUGINS, PUBLIC_SOURCES } from "../../../skills/sources/public.ts";
import { isAddress, parseSource, withOffers } from "../../../skills/sources/source.ts";
import type { Choice } from "../input/dialogs.ts";
import { failure, linesOf, note, safe } from "../output/style.ts";
import type { CommandContext, SlashCommand } from "./command.ts";

const PREVIEW_LINES = 30;
const MAX_LOCAL_MATCHES = 50;

/** In a longer list, typing narrows it. */
const MAX_PLAIN_ROWS = 30;

/** What choosing a row does. It resolves to true once a skill is installed. */
type Row = Choice<() => Promise<boolean>>;

const siteOf = ({ chat, signal }: CommandContext): Context => ({
  ...chat.site,
  signal,
  warn: (message) => chat.say(note(message)),
});

function showSkill({ id, description, body }: Skill, { chat }: CommandContext): void {
  const lines = body.split("\n");
  const rest = lines.length > PREVIEW_LINES ? [`… ${plural(lines.length - PREVIEW_LINES, "more line")}`] : [];
  chat.say(
    linesOf(safe([`${id}: ${description}`, "", ...lines.slice(0, PREVIEW_LINES), ...rest].join("\n")), "  "),
  );
}

/** The command does the installing, so its gate asks the question. */
async function previewAndInstall(
  offer: OfferedSkill,
  words: string[],
  context: CommandContext,
): Promise<boolean> {
  const { chat, belay, signal } = context;
  const { skill, files } = await offer.open();
  showSkill(skill, context);
  const { verdict, findings } = scanFiles(files);
  if (verdict === "BLOCK") {
    chat.say(failure(["The safety scan refuses it:", ...findings.map(findingLine)].join("\n")));
    return false;
  }
  const choices = [
    { label: "For all my projects", value: [] },
    ...(words.includes("--plugins") ? [] : [{ label: "In this project", value: ["--project"] }]),
    { label: "Back", value: undefined },
  ];
  const where = await chat.dialogs.choose(`Install ${skill.id}? The scan says ${verdict}.`, choices, {
    signal,
  });
  return where !== undefined && belay.show(["skills", "install", ...where, ...words], signal);
}

function offerRow(offer: OfferedSkill, words: string[], context: CommandContext): Row {
  return {
    label: oneLine(offer.id),
    detail: oneLine(offer.description),
    value: () => previewAndInstall(offer, words, context),
  };
}

/** Comes back to the list after a preview or a failure, until a skill is installed or the person leaves. */
async function chooseAmong(title: string, rows: Row[], { chat, signal }: CommandContext): Promise<boolean> {
  for (let selected = 0; ; ) {
    const asking = { signal, selected };
    const chosen = await chat.dialogs[rows.length > MAX_PLAIN_ROWS ? "pick" : "choose"](title, rows, asking);
    if (!chosen) return false;
    selected = rows.findIndex(({ value }) => value === chosen);
    try {
      if (await chosen()) return true;
    } catch (error) {
      signal.throwIfAborted();
      chat.sayFailure(error);
    }
  }
}

function browseSource(address: string, context: CommandContext, plugins = false): Promise<boolean> {
  const site = siteOf(context);
  const source = parseSource(address, site);
  const noun = plugins ? "plugin" : "skill";
  const words = [...(plugins ? ["--plugins"] : []), source.address];
  context.chat.activity.label = `Reading ${source.shown}`;
  return withOffers(source, { plugins }, site, async (offers) => {
    const rows = offers.map((offer) => offerRow(offer, [`--pick=${offer.id}`, ...words], context));
    if (rows.length) return chooseAmong(`${plural(rows.length, noun)} in ${source.shown}`, rows, context);
    context.chat.say(note(`${source.shown} lists no ${noun}s.`));
    return false;
  });
}

/** A source's rows. They stay usable until `browsed` settles. */
function rowsOf(address: string, browsed: Promise<unknown>, context: CommandContext): Promise<Row[]> {
  const site = { ...siteOf(context), warn() {} };
  const owner = address.replace(/^github:|\/.*/g, "");
  return new Promise((resolve, reject) => {
    withOffers(parseSource(address, site), {}, site, (offers) => {
      const rows = offers.map((offer) => offerRow(offer, [`--pick=${offer.id}`, address], context));
      resolve(rows.map((row) => ({ ...row, detail: `${owner} · ${row.detail}` })));
      return browsed;
    }).catch(reject);
  });
}

/** Fetches all the public sources at once. One that cannot be reached costs only its own skills. */
async function browsePublic(context: CommandContext): Promise<boolean> {
  const { chat, signal } = context;
  let release = () => {};
  const browsed = new Promise<void>((resolve) => {
    release = resolve;
  });
  chat.activity.label = "Reading the public repositories";
  try {
    const fetched = await Promise.allSettled(
      PUBLIC_SOURCES.map(({ address }) => rowsOf(address, browsed, context)),
    );
    signal.throwIfAborted();
    const rows = fetched.flatMap((each) => (each.status === "fulfilled" ? each.value : []));
    const failures = fetched.flatMap((each) => (each.status === "rejected" ? messageOf(each.reason) : []));
    if (rows.length === 0) throw new Error(`No public repository could be read. ${failures[0] ?? ""}`);
    for (const message of failures) chat.say(note(message));
    return await chooseAmong(plural(rows.length, "public skill"), rows, context);
  } finally {
    release();
  }
}

function publicRows(context: CommandContext): Row[] {
  return [
    { label: "All public skills", detail: "from the repositories below", value: () => browsePublic(context) },
    ...PUBLIC_SOURCES.map(({ address, summary }) => ({
      label: address,
      detail: summary,
      value: () => browseSource(address, context),
    })),
    {
      label: "Claude Code plugins",
      detail: PUBLIC_PLUGINS,
      value: () => browseSource(PUBLIC_PLUGINS, context, true),
    },
  ];
}

async function registryRows(query: string, context: CommandContext): Promise<Row[]> {
  try {
    const registry = findRegistry("skills", siteOf(context));
    if (!registry) return [];
    return (await registry.list(query)).map(({ name, description }) =>
      offerRow(
        { id: name, description, open: () => fetchSkill(registry, name) },
        [`registry:${name}`],
        context,
      ),
    );
  } catch (error) {
    context.signal.throwIfAborted();
    context.chat.say(note(`The registry's skills are left out. ${messageOf(error)}`));
    return [];
  }
}

async function localRows(query: string, context: CommandContext): Promise<Row[]> {
  const { chat } = context;
  const project = await openProject(siteOf(context), chat.request.options.trust ?? false);
  const library = new SkillLibrary({ ...openSkills(project).options, remote: undefined });
  const skills = query ? (await library.search(query, { limit: MAX_LOCAL_MATCHES })).items : library.local();
  return skills.map(({ id, source, description }) => ({
    label: id,
    detail: `${source} · ${description}`,
    async value() {
      showSkill(await library.load(id), context);
      chat.say(note(`You have this one. /${id} starts it.`));
      return false;
    },
  }));
}

async function browse(argument: string, context: CommandContext): Promise<unknown> {
  const [, marketplace] = /^--plugins\s+(.+)/.exec(argument) ?? [];
  if (marketplace) return browseSource(marketplace, context, true);
  if (isAddress(argument) || /^\.{0,2}\//.test(argument)) return browseSource(argument, context);
  const remote = await registryRows(argument, context);
  const skills = remote.length ? remote : await localRows(argument, context);
  if (argument && skills.length === 0) context.chat.say(note(`No skill here matches '${argument}'.`));
  const sources = publicRows(context);
  const title = `${plural(skills.length, "skill")} ${remote.length ? "in the registry" : "on this machine"}, and public repositories`;
  // Without a registry or a query, what the person lacks comes before what they have.
  return chooseAmong(
    title,
    remote.length || argument ? [...skills, ...sources] : [...sources, ...skills],
    context,
  );
}

export const MARKETPLACE: SlashCommand = {
  name: "marketplace",
  aliases: ["market"],
  usage: "[QUERY|SOURCE]",
  summary: "Browse, preview and install skills",
  run: browse,
};
