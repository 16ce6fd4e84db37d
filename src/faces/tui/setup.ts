import { existsSync } from "node:fs";
import { CLIError, errorCode, messageOf } from "../../core/errors.ts";
import { writeWhole } from "../../core/write-file.ts";
import { PROVIDERS } from "../../models/providers.ts";
import { nameOf } from "../../models/select.ts";
import { hasOwnAccounts } from "../../project/models/accounts.ts";
import { NoModelError } from "../../project/models/choose.ts";
import { providerTableOf } from "../../project/models/providers.ts";
import { importMark, unimportedAgents } from "../../project/other-agents.ts";
import { saveUserSetting } from "../../project/settings/user.ts";
import type { LiveRun } from "../../run/live.ts";
import type { Headless } from "./headless.ts";
import type { Choice } from "./input/dialogs.ts";
import { note, warning } from "./output/style.ts";

/** A row of `belay models`. */
export interface ProviderRow {
  id: string;
  name: string;
  usable: boolean;
  status: string;
  models: string[];
}

/** Its other fields only repeat the message, for scripts. */
const LOGIN = ["login", "--fields", "message"];

/** Lets the person choose a provider, and signs in to it. Resolves to its id if that worked. */
export async function signIn(belay: Headless, signal: AbortSignal): Promise<string | undefined> {
  const hosted = PROVIDERS.filter((provider) => hasOwnAccounts(provider) && !provider.local);
  const choices = hosted.map(({ id, name }) => ({ label: name, value: id }));
  const provider = await belay.chat.dialogs.choose("Which provider?", choices, { signal });
  return provider && (await belay.show([...LOGIN, provider], signal)) ? provider : undefined;
}

type Way = () => Promise<{ model?: string; provider?: string } | undefined>;

async function waysToStart(belay: Headless, signal: AbortSignal): Promise<Choice<Way>[]> {
  const rows = await belay.list<ProviderRow>(["models"], signal);
  const ready = rows.filter(({ id, usable }) => usable && id !== "embedded");
  const withKey: Way = async () => {
    const provider = await signIn(belay, signal);
    return provider ? { provider } : undefined;
  };
  const withChatGpt: Way = async () =>
    (await belay.show([...LOGIN, "--chatgpt"], signal)) ? { provider: "openai" } : undefined;
  return [
    { label: "Use an API key", detail: "Anthropic, OpenAI, Google and others", value: withKey },
    { label: "Sign in with ChatGPT", detail: "in your browser", value: withChatGpt },
    {
      label: "Use the embedded model",
      detail: "no key or server; downloads 2.5 GB",
      value: async () => ({ model: "embedded" }),
    },
    ...ready.flatMap(({ models, status }) =>
      models.map((model) => ({ label: `Use ${model}`, detail: status, value: async () => ({ model }) })),
    ),
  ];
}

/** Goes on until the person has a model, which later starts then use too, or gives up. */
export async function chooseFirstModel(belay: Headless, signal: AbortSignal): Promise<LiveRun> {
  const { chat } = belay;
  for (;;) {
    const way = await chat.dialogs.choose(
      "Belay needs a model. How do you want to start?",
      await waysToStart(belay, signal),
      { signal },
    );
    if (!way)
      throw new CLIError("NO_MODEL", "There is no model yet. Type a message to choose one, or /exit.");
    const chosen = await way();
    if (!chosen) continue;
    const live = await chat.open({
      options: { ...chat.request.options, model: undefined, provider: undefined, ...chosen },
    });
    const { provider, name } = live.agent.model;
    const model = chosen.model ?? nameOf({ provider, model: name }, providerTableOf(live.project));
    const file = await saveUserSetting({ env: chat.site.env, signal }, "model", model);
    chat.say(note(`Using ${live.agent.model.name}, now and at later starts. "model" in ${file} says so.`));
    return live;
  }
}

/** The open session. If there is no model for one, the person is led to one first. */
export async function ensureOpen(belay: Headless, signal: AbortSignal): Promise<LiveRun> {
  const { chat } = belay;
  try {
    return chat.live ?? (await chat.open());
  } catch (error) {
    if (errorCode(error) !== "UNAUTHENTICATED") throw error;
    // With nothing named, the choices say all that the error would.
    if (!(error instanceof NoModelError)) chat.say(warning(messageOf(error)));
    return chooseFirstModel(belay, signal);
  }
}

/** Offers, once, to bring over each set-up that another agent has on this machine. The command previews it, and asks. */
export async function offerImports(belay: Headless, signal: AbortSignal): Promise<void> {
  const { chat } = belay;
  const { env } = chat.site;
  for (const agent of unimportedAgents(env)) {
    const mark = importMark(agent, "offered", env);
    if (existsSync(mark)) continue;
    const choices = [
      { key: "y", label: "Show what would come over", detail: "never credentials", value: true },
      { key: "n", label: "No", detail: `'belay import ${agent.id}' does it later`, value: false },
    ];
    const title = `Bring over your ${agent.name} set-up?`;
    const isWanted = await chat.dialogs.choose(title, choices, { signal, isUnbidden: true });
    signal.throwIfAborted();
    writeWhole(mark, "");
    if (isWanted) await belay.show(["import", agent.id], signal);
  }
}
