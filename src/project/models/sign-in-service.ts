import type { Provider } from "../../models/providers.ts";

/** The name under which a provider's accounts are stored. OpenAI's two wires share theirs. */
export const serviceOf = ({ id }: Provider): string => (id === "openai-responses" ? "openai" : id);

export const hasOwnAccounts = (provider: Provider): boolean =>
  provider.wire !== "embedded" && provider.id === serviceOf(provider);
