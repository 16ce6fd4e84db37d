import { namesCredential } from "../../connectors/mcp/credentials.ts";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import { constantCase } from "../../core/text.ts";
import { looksRandom, secretsIn } from "./secrets.ts";

/** A server's entry in which a variable stands for each credential. */
export interface CleanServer {
  entry: unknown;
  /** What was taken out. */
  secrets: string[];
  /** Tells the person which variables to set. */
  notes: string[];
}

const SCHEME = /^(?:Bearer|Basic|Token) +/i;

/** Each variable has the server's name in it, so that one server's key is never sent to another. */
export function withoutCredentials(server: string, given: unknown): CleanServer {
  if (!isObject(given)) return { entry: given, secrets: [], notes: [] };
  const secrets: string[] = [];
  const wanted: string[] = [];
  const prefix = constantCase(server)
    .replace(/\W/g, "_")
    .replace(/^(?=\d|$)/, "MCP_");

  /** `context` is the name or the flag that goes with the value. */
  function clean(value: unknown, name: string, place: string, context = ""): unknown {
    if (typeof value !== "string" && typeof value !== "number") return value;
    const text = String(value);
    const [lead = ""] = SCHEME.exec(text) ?? /^--?[\w-]+=/.exec(text) ?? [];
    const literal = text.slice(lead.length).replace(/(?<!\$)\$\{\w+(:-)?\}/g, "");
    const found = secretsIn(text.replace(/\$\{\w+:-([^}]+)\}/g, "$1"));
    const isNamed = namesCredential(context) && /\w/.test(literal) && !literal.startsWith("-");
    if (found.length === 0 && !isNamed && !looksRandom(literal)) return value;
    const own = constantCase(name).replace(/\W/g, "_");
    const variable = own.startsWith(`${prefix}_`) ? own : `${prefix}_${own}`;
    secrets.push(...(found.length ? found : [literal]));
    wanted.push(`${variable} to its ${place}`);
    return `${lead}\${${variable}}`;
  }
  function table(key: string, isPlain = (_name: string) => false): JsonObject {
    const fields = isObject(given) && given[key];
    if (!isObject(fields)) return {};
    const cleaned = Object.entries(fields).map(([name, value]) => [
      name,
      isPlain(name) ? value : clean(value, name, `${key}.${name}`, name),
    ]);
    return { [key]: Object.fromEntries(cleaned) };
  }
  const { url, args } = given;
  const flagBefore = (words: unknown[], index: number) => /^-[\w-]+$/.exec(String(words[index - 1]))?.[0];
  const entry = {
    ...given,
    ...(url !== undefined && { url: clean(url, "url", "url") }),
    ...(Array.isArray(args) && {
      args: args.map((word, index) =>
        clean(word, `arg_${index + 1}`, `argument ${index + 1}`, flagBefore(args, index)),
      ),
    }),
    ...table("env"),
    ...table("headers"),
    ...table("oauth", (name) => !["clientSecret", "privateKey"].includes(name)),
  };
  return {
    entry,
    secrets,
    notes: wanted.length ? [`Credentials are not copied. Set ${wanted.join(", ")}.`] : [],
  };
}
