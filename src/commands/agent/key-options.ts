import { Option } from "../../program/option.ts";

/** A parked run stores no key, so these are accepted again by the commands that continue one. */
export const KEY_OPTIONS = [
  new Option({ long: "--api-key", type: "str", metavar: "KEY", description: "the selected provider's key" }),
  new Option({
    long: "--auth-token",
    type: "str",
    metavar: "TOKEN",
    description: "a bearer token in place of a key",
  }),
  new Option({ long: "--openai-api-key", type: "str", metavar: "KEY", description: "OpenAI's key" }),
] as const;
