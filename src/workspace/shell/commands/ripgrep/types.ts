// The kinds of file that `rg --type` knows.

import { own } from "../../../../core/formats/json.ts";
import { anyGlobMatcher } from "../../../globs.ts";
import { toText } from "../../bytes.ts";
import { type Call, CommandError, capturing } from "../../call.ts";
import { splitLines } from "../../input.ts";
import type { Options } from "../../options.ts";

/** The engine has the table. These are ripgrep 15's globs for the types where the two differ. */
const CORRECTED: Record<string, string> = {
  c: "*.[chH], *.[chH].in, *.cats",
  cpp: "*.[ChH], *.[ChH].in, *.[ch]pp, *.[ch]pp.in, *.[ch]xx, *.[ch]xx.in, *.cc, *.cc.in, *.hh, *.hh.in, *.inl",
  css: "*.css, *.scss",
  html: "*.ejs, *.htm, *.html",
  java: "*.java, *.jsp, *.jspx, *.properties",
  json: "*.json, *.sarif, composer.lock",
  py: "*.py, *.pyi",
  python: "*.py, *.pyi",
  r: "*.R, *.Rmd, *.Rnw, *.r, *.rmd, *.rnw",
  sh: "*.bash, *.bashrc, *.csh, *.cshrc, *.env, *.ksh, *.kshrc, *.sh, *.tcsh, *.zsh, .bash_login, .bash_logout, .bash_profile, .bashrc, .cshrc, .env, .kshrc, .login, .logout, .profile, .tcshrc, .zlogin, .zlogout, .zprofile, .zshenv, .zshrc, bash_login, bash_logout, bash_profile, bashrc, profile, zlogin, zlogout, zprofile, zshenv, zshrc",
  tf: "*.terraform.lock.hcl, *.terraformrc, *.tf, *.tf.json, *.tfrc, *.tfvars, *.tfvars.json, terraform.rc",
  toml: "*.toml, Cargo.lock",
};

/** Each type, as `NAME: GLOB, GLOB`. */
export async function typeRows(call: Call): Promise<string[]> {
  const listing = { script: "rg --type-list", words: [], utility: "rg" };
  const { printed } = await capturing((print) => call.runner.delegate(call.withLaunch({ print }), listing));
  return splitLines(toText(printed)).map((row) => {
    const [name = "", globs] = row.split(": ");
    return `${name}: ${own(CORRECTED, name) ?? globs}`;
  });
}

export interface TypeRule {
  keeps: boolean;
  fits(name: string): boolean;
}

/** Each `-t` and `-T`, in order. The last that fits a name decides. */
export async function typeRules(call: Call, options: Options): Promise<TypeRule[]> {
  if (!options.has("t", "T")) return [];
  const rows = await typeRows(call);
  function globsOf(type: string): string[] {
    const fitting = rows.filter((row) => type === "all" || row.startsWith(`${type}:`));
    if (fitting.length === 0) throw new CommandError(`unrecognized file type: ${type}`);
    return fitting.flatMap((row) => row.replace(/^[^:]*: ?/, "").split(", "));
  }
  for (const added of options.all("type-add")) {
    const [, name, included] = /^([^:]+):include:(.*)/.exec(added) ?? [];
    rows.push(included ? `${name}: ${included.split(",").flatMap(globsOf).join(", ")}` : added);
  }
  return options.given
    .filter(([key]) => key === "t" || key === "T")
    .map(([key, type]) => ({ keeps: key === "t", fits: anyGlobMatcher(globsOf(type)) }));
}
