import { parse } from "unbash";
import { own } from "../../core/formats/json.ts";
import type { ShellState } from "../virtual/sessions.ts";
import type { EngineState } from "./engine/protocol.ts";

/** The engine's bit for each attribute of a stored session. */
const ATTRIBUTE_BITS = { readonly: 1, integer: 2, lowercase: 4, uppercase: 8, exported: 16 };

/** The engine keeps each option in a variable, `SHOPT_` and its letter or name. It turns these off at each start. */
const SET_OPTIONS: Record<string, string> = {
  allexport: "a",
  errexit: "e",
  errtrace: "E",
  noclobber: "C",
  noglob: "f",
  nounset: "u",
  pipefail: "pipefail",
  xtrace: "x",
};

const SHOPT_OPTIONS =
  "dotglob expand_aliases extglob failglob globstar inherit_errexit lastpipe nocaseglob nocasematch nullglob".split(
    " ",
  );

/** The shell sets these for itself. */
export const isShellOwn = (name: string): boolean =>
  /^(_|(OLD)?PWD|OPTIND|SHLVL|SHELLOPTS|BASH(OPTS|_(COMMAND|VERSINFO|VERSION|REMATCH|SOURCE))?|PIPESTATUS|FUNCNAME|SHOPT_.*|__.*)$|^[^A-Za-z_]/.test(
    name,
  );

/** The engine starts with this, so it need not be stored. */
export const USUAL_IFS = " \t\n";

/** Whether a stored source can be restored as a function. */
export function isFunction(source: string): boolean {
  const { commands, errors } = parse(source);
  return !errors?.length && commands[0]?.command.type === "Function";
}

const kept = <Value>(table: Record<string, Value>, isKept: (name: string) => boolean) =>
  Object.fromEntries(Object.entries(table).filter(([name]) => isKept(name)));

const mapped = <From, To>(table: Record<string, From>, change: (value: From) => To) =>
  Object.fromEntries(Object.entries(table).map(([name, value]) => [name, change(value)]));

export function toEngineState(saved: ShellState): EngineState {
  const has = (attribute: string) => (name: string) => saved.attributes[attribute]?.includes(name) ?? false;
  const { BASH_ALIASES: aliases = {}, ...arrays } = saved.arrays;
  const variables = { PATH: "/usr/bin:/bin", ...saved.variables, PWD: saved.cwd };
  const bits = new Map<string, number>();
  for (const [attribute, bit] of Object.entries(ATTRIBUTE_BITS))
    for (const name of saved.attributes[attribute] ?? []) bits.set(name, (bits.get(name) ?? 0) | bit);
  const options = saved.options
    .filter((name) => SHOPT_OPTIONS.includes(name))
    .map((name) => [`SHOPT_${name}`, "1"]);
  return {
    cwd: saved.cwd,
    env: kept(variables, (name) => has("exported")(name) || name === "PWD" || name === "PATH"),
    variables: { ...kept(variables, (name) => !has("nameref")(name)), ...Object.fromEntries(options) },
    var_attrs: Object.fromEntries(bits),
    namerefs: kept(variables, has("nameref")),
    arrays: kept(arrays, (name) => !has("associative")(name)),
    assoc_arrays: kept(arrays, has("associative")),
    // A snapshot's stand-in for a function that held a secret has a name of its own.
    functions: Object.fromEntries(
      Object.entries(saved.functions).map(([name, source]) => [
        name,
        { source: source.replace(/^left_out(?=\(\))/, () => name) },
      ]),
    ),
    aliases,
    traps: {},
    dir_stack: saved.folderStack.toReversed(),
    last_exit_code: saved.status,
  };
}

/** Every variable that is not an array. */
export const variablesOf = (state: EngineState): Record<string, string> => ({
  ...state.env,
  ...state.variables,
  ...state.namerefs,
});

export function fromEngineState(state: EngineState, status: number): ShellState {
  const isUsers = (name: string) => name === "OLDPWD" || !isShellOwn(name);
  const withBit = (bit: number) =>
    Object.keys(kept(state.var_attrs, (name) => Boolean(Number(state.var_attrs[name]) & bit)));
  const attributes = mapped(ATTRIBUTE_BITS, (bit) => withBit(bit).filter(isUsers));
  const aliases = Object.keys(state.aliases).length > 0 && { BASH_ALIASES: state.aliases };
  const isOn = (name: string) => state.variables[`SHOPT_${own(SET_OPTIONS, name) ?? name}`] === "1";
  return {
    cwd: state.cwd,
    status,
    variables: kept(
      variablesOf(state),
      (name) => isUsers(name) && !(name === "IFS" && state.variables.IFS === USUAL_IFS),
    ),
    arrays: { ...kept({ ...state.arrays, ...state.assoc_arrays }, isUsers), ...aliases },
    attributes: {
      ...attributes,
      exported: [...new Set([...(attributes.exported ?? []), ...Object.keys(state.env).filter(isUsers)])],
      associative: Object.keys(state.assoc_arrays),
      nameref: Object.keys(state.namerefs),
    },
    functions: mapped(state.functions, ({ source = "" }) => source),
    options: [...Object.keys(SET_OPTIONS), ...SHOPT_OPTIONS].filter(isOn),
    folderStack: state.dir_stack.toReversed(),
  };
}

/** The builtins that bring back what the engine resets: `$?`, if the line may want it, and the options of `set`. */
export function openingOf(saved: ShellState, text: string): string[] {
  const options = saved.options.filter((name) => own(SET_OPTIONS, name));
  return [
    ...(options.length ? [`builtin set -o ${options.join(" -o ")};`] : []),
    ...(saved.status && /\$\{?\?/.test(text) ? [`(builtin exit ${saved.status}) && :;`] : []),
  ];
}
