import type { Account } from "../../auth/accounts.ts";
import { CLIError, UsageError } from "../../core/errors.ts";
import { didYouMean } from "../../core/text.ts";
import { COMPATIBLE, type Provider } from "../../models/providers.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { hasOwnAccounts } from "../../project/models/accounts.ts";
import { providerTableOf } from "../../project/models/providers.ts";
import { openProject, type Project, warnIfUntrusted } from "../../project/project.ts";
import { trustFlag } from "../person.ts";

export type AuthInvocation = Omit<CLIInvocation, "flags">;

export async function projectOf(inv: AuthInvocation): Promise<Project> {
  const project = await openProject(inv, trustFlag(inv));
  warnIfUntrusted(project);
  return project;
}

/** The providers that can have accounts of their own. */
export function accountProviders(project: Project): Provider[] {
  return [...providerTableOf(project).providers, COMPATIBLE].filter(hasOwnAccounts);
}

export function providerNamed(word: string, project: Project): Provider {
  const providers = accountProviders(project);
  const provider = providers.find(({ id }) => id === word);
  if (provider) return provider;
  const ids = providers.map(({ id }) => id);
  // A key typed where the provider belongs must not be repeated into a log.
  if (word.length > 30)
    throw new UsageError(`Name a provider: ${ids.join(", ")}. A key goes on standard input.`);
  const hint =
    word === "chatgpt"
      ? " A ChatGPT sign-in belongs to 'openai': belay login --chatgpt"
      : didYouMean(word, ids);
  throw new UsageError(`Unknown provider '${word}'.${hint || ` Use one of: ${ids.join(", ")}.`}`);
}

export function noSuchAccount(name: string, among: Account[]): CLIError {
  const names = among.map((account) => account.name);
  return new CLIError("NOT_FOUND", `There is no such account as '${name}'.${didYouMean(name, names)}`, {
    retry: "belay accounts list",
  });
}
