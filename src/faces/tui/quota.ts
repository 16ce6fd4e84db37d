import { hasAddon } from "../../core/addons.ts";
import { messageOf } from "../../core/errors.ts";
import { selectModel } from "../../models/select.ts";
import { isSameService } from "../../project/models/credentials.ts";
import { providerTableOf } from "../../project/models/providers.ts";
import type { LiveRun } from "../../run/live.ts";
import type { Headless } from "./headless.ts";
import type { Choice } from "./input/dialogs.ts";
import { note, warning } from "./output/style.ts";
import { type ProviderRow, signIn } from "./setup.ts";

const MAX_MODELS_OF_A_SERVER = 3;

/** Resolves to whether the turn can go on. */
type Way = () => Promise<boolean>;

async function waysOn(belay: Headless, live: LiveRun, signal: AbortSignal): Promise<Choice<Way>[]> {
  async function switchTo(wanted: { model?: string; provider?: string }): Promise<boolean> {
    await live.setModel(wanted);
    belay.chat.say(note(`Going on with ${live.agent.model.name}, for this session.`));
    return true;
  }
  const table = providerTableOf(live.project);
  const spent = selectModel(
    { provider: live.agent.model.provider.id, model: live.agent.model.name },
    table,
  ).provider;
  const isElsewhere = (id: string) =>
    table.providers.some((each) => each.id === id && !isSameService(each, spent));
  const isReady = ({ id, usable }: ProviderRow) =>
    usable && isElsewhere(id) && (id !== "embedded" || hasAddon(id, live.project.env));
  const others = (await belay.list<ProviderRow>(["models"], signal))
    .filter(isReady)
    .flatMap(({ name, models }) =>
      models
        .slice(0, MAX_MODELS_OF_A_SERVER)
        .map((model) => ({ label: `Go on with ${model}`, detail: name, value: () => switchTo({ model }) })),
    );
  async function addProvider(): Promise<boolean> {
    const provider = await signIn(belay, signal);
    return provider !== undefined && switchTo({ provider });
  }
  return [
    ...others,
    { key: "l", label: "Sign in to another provider", value: addProvider },
    { key: "r", label: "Try again", value: async () => true },
    { key: "n", label: "Stop here", value: async () => false },
  ];
}

/** At a spent quota, offers the person's other working providers. Resolves to whether the turn can go on. */
export async function offerOtherProviders(
  belay: Headless,
  live: LiveRun,
  signal: AbortSignal,
): Promise<boolean> {
  const { chat } = belay;
  const ways = await waysOn(belay, live, signal);
  for (;;) {
    const way = await chat.dialogs.choose(
      "The conversation is kept. How do you want to go on?",
      ways,
      chat.asking(signal),
    );
    try {
      return (await way?.()) ?? false;
    } catch (error) {
      signal.throwIfAborted();
      chat.say(warning(chat.site.secrets.redactText(messageOf(error))));
    }
  }
}
