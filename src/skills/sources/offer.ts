import type { Bundle } from "../bundle.ts";
import type { RegistrySite } from "../registry/client.ts";

/** One of the skills at a source. Only those that are opened are read whole. */
export interface Offer {
  id: string;
  description: string;
  /** Throws, naming it, if it is malformed or too large. */
  open(): Promise<Bundle>;
}

export interface SourceSite extends RegistrySite {
  cwd: string;
  warn(message: string): void;
}

export const offerOf = (bundle: Bundle): Offer => ({
  id: bundle.skill.id,
  description: bundle.skill.description,
  open: async () => bundle,
});
