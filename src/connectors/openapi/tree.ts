import { CLIError } from "../../core/errors.ts";
import type { Operand, Option, ValueType } from "../../program/option.ts";
import { CLISpec } from "../../program/spec.ts";
import { type Api, type ApiInput, type Body, isRead, type Shape, type Verb } from "./api.ts";
import { call } from "./call.ts";
import { type ApiInstall, CONFIG_MODEL, setsHeader } from "./config.ts";
import { isPaged, ownCursorOf } from "./pages.ts";
import { joined } from "./prose.ts";

const WHOLE_BODY = {
  json: "as JSON",
  form: "as a JSON object or already encoded",
  multipart: "as a JSON object",
  raw: "sent as it is",
};

function valueType({ types, wide, file }: Shape): ValueType {
  if (file) return "path";
  // The parser's integers are JavaScript numbers, which a 64-bit id may not fit.
  if (types.join() === "integer") return wide ? "str" : "int";
  return types.join() === "number" ? "float" : "str";
}

function metavarOf({ types, file, choices }: Shape): string | undefined {
  if (file) return "FILE";
  if (choices || types.length === 0 || types.includes("string")) return undefined;
  if (types.includes("object") || types.includes("array")) return "JSON";
  return types.includes("boolean") ? undefined : "N";
}

function toOption(input: ApiInput): Option {
  const { label, list, choices, required } = input;
  // The parser cannot insist on a field, since the whole body may come another way.
  const isField = input.in === "body";
  const common = {
    long: label,
    description: joined([input.description, isField && required && "(required)"], " "),
    required: required && !isField,
    multiple: list,
  };
  if (input.types.join() === "boolean")
    return { ...common, type: "str", choices: ["true", "false"], valueOptional: !list };
  return { ...common, type: valueType(input), metavar: metavarOf(input), choices };
}

function toOperand(input: ApiInput): Operand {
  const { label, list, choices } = input;
  const notes = [
    list && "(comma-separated)",
    !list && metavarOf(input) === "JSON" && "(JSON)",
    choices && `(one of: ${choices.join(", ")})`,
  ];
  const description = joined([input.description, ...notes], " ");
  return { name: label, type: list ? "str" : valueType(input), required: true, description };
}

function bodyOptions({ fields, label, format, contentType, choice }: Body): Option[] {
  const description = `The whole ${contentType} body, ${WHOLE_BODY[format]}. It can also be piped.`;
  const whole: Option = {
    long: label,
    type: "str",
    metavar: format === "raw" ? "TEXT" : "JSON",
    description,
  };
  const options = [...fields.map(toOption), whole];
  if (!choice) return options;
  const offered = `The type of the whole body: ${choice.offered.join(", ")}`;
  return [...options, { long: choice.label, type: "str", metavar: "TYPE", description: offered }];
}

/** An operation that the document describes wrongly keeps its name, and says what is wrong to whoever looks for it. */
function unavailableLeaf({ name, aliases, endpoint: { method, path } }: Verb, problem: string): CLISpec {
  return new CLISpec({
    name,
    aliases,
    description: `Unavailable: the document has a fault here.\n${problem}`,
    epilog: `${method} ${path}`,
    served: false,
    audit: false,
    rest: { name: "ARGS", type: "str", remainder: true },
    fn() {
      throw new CLIError("INVALID_CONFIG", `${method} ${path} cannot be called. ${problem}`);
    },
  });
}

function toLeaf(verb: Verb, install: ApiInstall): CLISpec {
  const { name, aliases, endpoint } = verb;
  if (endpoint.problem) return unavailableLeaf(verb, endpoint.problem);
  const { method, path, description, docsUrl, body } = endpoint;
  // A header in the config, such as a tenant, is the installer's decision and not a caller's.
  const parameters = endpoint.parameters.filter(
    (each) => each.in !== "header" || !setsHeader(install.config, each.name),
  );
  const paged = isPaged(endpoint);
  const ownCursor = paged && ownCursorOf(endpoint);
  return new CLISpec({
    name,
    aliases,
    description,
    paged: paged || undefined,
    epilog: joined([`${method} ${path}`, docsUrl], "\n"),
    write: !isRead(method),
    destructive: method === "DELETE",
    positional: parameters.filter((each) => each.in === "path").map(toOperand),
    options: [
      ...parameters.filter((each) => each.in !== "path" && each !== ownCursor).map(toOption),
      ...(body ? bodyOptions(body) : []),
    ],
    fn: async (inv) => call({ ...endpoint, parameters }, inv, install),
  });
}

function unavailableNote({ groups, verbs }: Api): string | undefined {
  const words = [{ name: "", verbs }, ...groups].flatMap((group) =>
    group.verbs.filter(({ endpoint }) => endpoint.problem).map(({ name }) => `${group.name} ${name}`.trim()),
  );
  return words.length ? `Unavailable, for faults in the document: ${words.join(", ")}.` : undefined;
}

export function buildTree(head: string, api: Api, install: ApiInstall): CLISpec {
  const leaves = (verbs: Verb[]) => verbs.map((verb) => toLeaf(verb, install));
  const groups = api.groups.map(
    ({ name, description, verbs }) => new CLISpec({ name, description, subcommands: leaves(verbs) }),
  );
  return new CLISpec({
    name: head,
    description: api.description,
    version: api.version,
    epilog: unavailableNote(api),
    configModel: CONFIG_MODEL,
    subcommands: [...groups, ...leaves(api.verbs)],
  });
}
