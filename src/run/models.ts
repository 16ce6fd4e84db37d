import type { Agent } from "../agent/agent.ts";
import { amend, errorCode, toCLIError, UsageError } from "../core/errors.ts";
import { FailoverModel, isUnavailable } from "../models/failover.ts";
import type { Model } from "../models/model.ts";
import { type ProviderTable, type Selection, selectModel } from "../models/select.ts";
import { chooseModel, withoutGuessing } from "../project/models/choose.ts";
import { connectModel } from "../project/models/connect.ts";
import { isSameService, type Keys } from "../project/models/credentials.ts";
import type { Project } from "../project/project.ts";
import { checkAvailable } from "../project/settings/restrictions.ts";
import type { AgentRunOptions, ModelOptions } from "../project/settings/run-options.ts";
import type { Session } from "../sessions/session.ts";
import { checkPriced } from "./limits.ts";

export type WantedModel = Pick<ModelOptions, "model" | "provider">;

/** A run's main model, and the ways to the others, which follow it when it is switched or fails over. */
export interface RunModels extends Pick<Agent, "model" | "sideModel" | "namedModel"> {
  /** Resolves to the new model, and the options that name it. `check` gets its name first, and may throw. */
  switchModel(
    wanted: WantedModel,
    check?: (name: string) => Promise<void>,
  ): Promise<{ model: Model; options: ModelOptions }>;
}

interface Access {
  options: AgentRunOptions;
  keys: Keys;
}

/** One model that has been connected, with the way to its provider's cheaper one. */
interface Connected extends Pick<Agent, "model" | "sideModel"> {
  selection: Selection;
}

/** A key may be good for the main model and not for the cheaper one. */
const isOutOfReach = (error: unknown) => isUnavailable(error) || errorCode(error) === "UNAUTHENTICATED";

/** Opens a run's models. The flags that give a key or a URL were meant for `first`, and reach no other provider. */
class Connector {
  constructor(
    readonly first: Selection,
    readonly access: Access,
    readonly table: ProviderTable,
    readonly project: Project,
  ) {}

  accessTo({ provider }: Selection): Access {
    const { options, keys } = this.access;
    if (isSameService(provider, this.first.provider)) return this.access;
    const shared = { ...options, apiUrl: undefined, oauth: undefined, openai: undefined };
    return { options: shared, keys: { openaiApiKey: keys.openaiApiKey } };
  }

  select(wanted: WantedModel): Promise<Selection> {
    const selection = selectModel(wanted, this.table);
    const { apiUrl, openaiApiUrl } = this.accessTo(selection).options;
    return withoutGuessing(selection, { ...wanted, apiUrl, openaiApiUrl }, this.table, this.project);
  }

  async open(selection: Selection): Promise<Model> {
    const { options, keys } = this.accessTo(selection);
    const model = await connectModel(selection, options, keys, this.table, this.project);
    checkPriced(model, options, this.project);
    return model;
  }

  /** `main` is what the cheaper model gives way to. */
  async connect(selection: Selection, main: () => Model): Promise<Connected> {
    const { provider } = selection;
    checkAvailable(selection, this.project.settings);
    const model = await this.open(selection);
    const openSide = async () => {
      if (!provider.sideModel || provider.sideModel === selection.model) return main();
      return new FailoverModel(
        await this.open({ provider, model: provider.sideModel }),
        [main()],
        isOutOfReach,
      );
    };
    let side: Promise<Model> | undefined;
    return { selection, model, sideModel: () => (side ??= openSide()) };
  }
}

/** Each is checked now, since a wrong name or a missing key would otherwise show only in an outage. */
async function connectFallbacks(connector: Connector, main: () => Model): Promise<Connected[]> {
  const { access, project } = connector;
  const connected: Connected[] = [];
  for (const model of access.options.fallbackModels ?? project.settings.fallbackModels ?? []) {
    try {
      connected.push(await connector.connect(await connector.select({ model }), main));
    } catch (thrown) {
      const error = toCLIError(thrown);
      const message = `The fallback model '${model}' cannot be used. ${error.message}`;
      if (access.options.fallbackModels) throw amend(error, { message });
      project.warn(message);
    }
  }
  return connected;
}

/** The model that a session goes on with. A key or a URL in a flag was never meant for one that took over. */
function previousModel({ options, keys }: Access, session: Session | undefined): ModelOptions | undefined {
  return options.apiUrl || keys.apiKey || keys.authToken ? session?.chosenOrigin : session?.origin;
}

export async function openModels(
  access: Access,
  session: Session | undefined,
  table: ProviderTable,
  project: Project,
): Promise<RunModels> {
  const first = await chooseModel(
    access.options,
    previousModel(access, session),
    access.keys,
    table,
    project,
  );
  const connector = new Connector(first, access, table, project);
  const fallbacks = await connectFallbacks(connector, () => model);
  let chosen = await connector.connect(first, () => model);
  let model = withFallbacks();

  function withFallbacks(): Model {
    const others = fallbacks.map((each) => each.model);
    return others.length ? new FailoverModel(chosen.model, others) : chosen.model;
  }
  function inUse(): Connected {
    const serving = model instanceof FailoverModel ? model.current : model;
    return fallbacks.find((each) => each.model === serving) ?? chosen;
  }
  async function namedModel(name: string | undefined, provider?: string): Promise<Model> {
    const { selection } = inUse();
    if (name === selection.model && (provider ?? selection.provider.id) === selection.provider.id)
      return model;
    const named = await connector.select({ model: name, provider });
    if (named.provider.wire === "embedded")
      throw new UsageError(`'${name ?? named.model}' may have to be downloaded, so only -m can name it.`);
    checkAvailable(named, project.settings);
    return connector.open(named);
  }
  async function switchModel(wanted: WantedModel, check?: (name: string) => Promise<void>) {
    const selection = await connector.select(wanted);
    await check?.(selection.model);
    const { options, keys } = connector.accessTo(selection);
    const named = { model: selection.model, provider: selection.provider.id };
    // A sign-in can change how the provider must be called.
    chosen = await connector.connect(await chooseModel(named, undefined, keys, table, project), () => model);
    model = withFallbacks();
    return {
      model,
      options: { ...named, apiUrl: options.apiUrl, oauth: options.oauth, openai: options.openai },
    };
  }
  return { model, sideModel: () => inUse().sideModel(), namedModel, switchModel };
}
