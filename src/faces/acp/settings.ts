import type { SessionConfigOption, SessionModeState } from "@agentclientprotocol/sdk";
import { MODE_SUMMARIES } from "../../gate/modes.ts";
import { MODES, type Mode } from "../../gate/policy.ts";
import { type Selection, selectModel } from "../../models/select.ts";
import { findCredential } from "../../project/models/credentials.ts";
import { providerTableOf } from "../../project/models/providers.ts";
import type { Project } from "../../project/project.ts";
import type { LiveRun } from "../../run/live.ts";
import type { WantedModel } from "../../run/models.ts";

const MODE_NAMES: Record<Mode, string> = {
  default: "Always ask",
  plan: "Plan",
  acceptEdits: "Accept edits",
  auto: "Auto",
  dontAsk: "Don't ask",
  bypassPermissions: "Bypass permissions",
};

const ALL_MODES = MODES.map((id) => ({ id, name: MODE_NAMES[id], description: MODE_SUMMARIES[id] }));

/** Undoes `modelOption`. A model's own name may hold slashes. */
export function modelNamed(value: string): WantedModel {
  const [provider, ...rest] = value.split("/");
  return rest.length ? { provider, model: rest.join("/") } : { model: value };
}

const modelOption = (provider: { id: string; name: string }, model: string) => ({
  value: `${provider.id}/${model}`,
  name: model,
  description: provider.name,
});

/** What the aliases name, where there are credentials for it. No server is asked, so that a session opens at once. */
async function usableModels(project: Project, current: string): Promise<Selection[]> {
  const table = providerTableOf(project);
  const checks = Object.keys(table.aliases).map(async (model) => {
    const selection = selectModel({ model }, table);
    const { provider } = selection;
    const isUsable =
      provider.id === current || provider.keyless || (await findCredential(provider, {}, project));
    return isUsable ? [selection] : [];
  });
  // A wrong alias or key is reported when it is used.
  return (await Promise.allSettled(checks)).flatMap((check) =>
    check.status === "fulfilled" ? check.value : [],
  );
}

/** The models of the other providers that have credentials, as `modelNamed` takes them. */
export async function modelsElsewhere({ project, agent }: LiveRun): Promise<string[]> {
  const { id } = agent.model.provider;
  const others = (await usableModels(project, id)).filter(
    ({ provider }) => provider.id !== id && !provider.keyless,
  );
  return [...new Set(others.map(({ provider, model }) => modelOption(provider, model).value))];
}

/** Newer editors read `configOptions`, and older ones `modes`. */
export async function settingsOf(
  live: LiveRun,
): Promise<{ modes: SessionModeState; configOptions: SessionConfigOption[] }> {
  const { provider, name } = live.agent.model;
  const current = modelOption(provider, name);
  const others = (await usableModels(live.project, provider.id)).map((each) =>
    modelOption(each.provider, each.model),
  );
  const models = [...new Map([...others, current].map((each) => [each.value, each])).values()];
  const modes = ALL_MODES.map(({ id, ...shown }) => ({ value: id, ...shown }));
  return {
    modes: { currentModeId: live.mode, availableModes: ALL_MODES },
    configOptions: [
      { type: "select", id: "mode", category: "mode", name: "Mode", currentValue: live.mode, options: modes },
      {
        type: "select",
        id: "model",
        category: "model",
        name: "Model",
        currentValue: current.value,
        options: models,
      },
    ],
  };
}
