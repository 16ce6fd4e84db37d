import * as z from "zod/mini";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import { HEADER_NAME } from "../../core/http/headers.ts";

export const DEFINITION_FILE = "TOOL.json";

/** Model providers accept no longer name. It also names a folder, so it holds no dot or slash. */
export const TOOL_NAME = /^[A-Za-z][\w-]{0,63}$/;

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] as const;

const matching = (pattern: RegExp, fix: string) => z.string().check(z.regex(pattern, fix));

const variable = matching(/^[A-Za-z_]\w*$/, "give only a variable's name, such as API_TOKEN");
const milliseconds = z.number().check(z.positive("give milliseconds, above zero"));

/** An object whose keys all match. Zod's own message for a bad key does not say what a good one is. */
const keyedBy = (pattern: RegExp, fix: string) =>
  z
    .record(z.string(), z.string())
    .check(
      z.refine((table) => Object.keys(table).every((key) => pattern.test(key)), `each key must be ${fix}`),
    );

const COMMON = {
  name: matching(TOOL_NAME, "use a letter, then up to 63 letters, digits, '-' and '_'"),
  description: matching(/\S/, "say what the tool does, since the agent chooses by it"),
  input_schema: z.custom<JsonObject>(isObject, 'give a JSON Schema, such as {"type": "object"}'),
};

export const CLI = z.object({
  ...COMMON,
  type: z.literal("cli"),
  binary: z.string(),
  read_only: z.boolean(),
  args_template: z.optional(z.array(z.string())),
  stdin_template: z.optional(z.string()),
  parse_mode: z.optional(z.enum(["text", "json", "lines"])),
  success_exit_codes: z.optional(z.array(z.int()).check(z.minLength(1, "list at least one, such as 0"))),
  exit_code_map: z.optional(keyedBy(/^\d{1,3}$/, 'an exit code, such as "2"')),
  env: z.optional(z.array(variable)),
  cwd: z.optional(z.string()),
  timeout: z.optional(milliseconds),
  healthcheck: z.optional(z.array(z.string())),
  install_hint: z.optional(z.string()),
});

export const HTTP = z.object({
  ...COMMON,
  type: z.literal("http"),
  url: z.string(),
  method: z.pipe(z.string().check(z.toUpperCase()), z.enum(METHODS)),
  timeout: milliseconds,
  headers: z.optional(keyedBy(HEADER_NAME, "a header's name, with no space or colon")),
  auth_env: z.optional(variable),
  error_map: z.optional(keyedBy(/^[1-5]\d\d$/, 'a status, such as "404"')),
  healthcheck_url: z.optional(z.string()),
  read_only: z.optional(z.boolean()),
});

export type CliDefinition = z.output<typeof CLI>;
export type HttpDefinition = z.output<typeof HTTP>;
export type ToolDefinition = CliDefinition | HttpDefinition;

/** The whole command. A list that starts with an option holds arguments for the binary. */
export function healthcheckOf({ binary, healthcheck = [] }: CliDefinition): string[] {
  return healthcheck[0]?.startsWith("-") ? [binary, ...healthcheck] : healthcheck;
}

/** The programs that a tool starts, by the field that names each. */
export function programsOf(definition: ToolDefinition): [field: string, word: string][] {
  if (definition.type === "http") return [];
  const [checker] = healthcheckOf(definition);
  const binary: [string, string] = ["binary", definition.binary];
  return checker === undefined ? [binary] : [binary, ["healthcheck", checker]];
}

export const sendsBody = ({ method }: HttpDefinition): boolean => ["POST", "PUT", "PATCH"].includes(method);
