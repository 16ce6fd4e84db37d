import { existsSync } from "node:fs";
import { join } from "node:path";
import { isCredentialFile } from "../../../gate/secret-files.ts";
import { withoutText } from "../../../gate/shell/operands.ts";
import type { SurveyedLine } from "./place.ts";
import { type GitCommand, type Repository, withTops } from "./repository.ts";
import { hiddenBelow } from "./walk.ts";

const STAGED = ["diff", "--cached", "--name-only", "--no-relative", "--diff-filter=d", "-z"];

/** The files, from the repository's top, that the command would stage or commit. */
async function stagedBy({ part, verb, args }: GitCommand, repository: Repository): Promise<string[]> {
  const words = withoutText("git", args).filter((word, index) => word === args[index]);
  const flags = words.filter((word) => word.startsWith("-")).join(" ");
  const operands = words.filter((word) => !word.startsWith("-"));
  const isComputed = part.typed.slice(-args.length).some(({ text, known }) => !known && words.includes(text));
  const pathspecs = isComputed || operands.length === 0 ? [":/"] : operands;
  const changed = (...kinds: string[]) =>
    repository.list(["ls-files", "-z", "--full-name", ...kinds, "--", ...pathspecs]);
  const has = (letter: string, name: string) =>
    new RegExp(`(^| )(-[a-zA-Z]*${letter}|--${name})`).test(flags);
  if (verb !== "commit") {
    if (has("u", "update")) return changed("--modified");
    return changed("--modified", "--others", ...(has("f", "force") ? [] : ["--exclude-standard"]));
  }
  const staged = await repository.list(STAGED);
  return has("a", "all") || operands.length > 0 ? [...staged, ...(await changed("--modified"))] : staged;
}

/** A secret file that the command would stage or commit. Removing one is welcome. */
export async function secretStaged(command: GitCommand, line: SurveyedLine): Promise<string | undefined> {
  if (!/^(add|stage|commit)$/.test(command.verb)) return undefined;
  const repositories = withTops(command);
  const staged = await Promise.all(
    repositories.map(async ({ repository, top }) =>
      (await stagedBy(command, repository)).map((name) => join(top, name)),
    ),
  );
  // After `git init` in the same line, there is no repository to ask yet.
  const willExist = repositories.length === 0 && line.parts.some(({ gist }) => gist.startsWith("git init"));
  const present = willExist ? await hiddenBelow(command.part.folders, false, line) : [];
  return [...staged.flat(), ...(present ?? []).map(({ path }) => path)].find(
    (path) => isCredentialFile(path) && existsSync(path),
  );
}
