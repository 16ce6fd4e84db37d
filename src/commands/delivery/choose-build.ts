// Which build a deploy takes.

import { CLIError, UsageError } from "../../core/errors.ts";
import { plural } from "../../core/text.ts";
import type { Service } from "../../delivery/context.ts";
import { originOf, type Repository, shortCommit } from "../../delivery/repository.ts";
import type { Build, ProductStore } from "../../delivery/store.ts";
import type { DeliveryProject } from "./open.ts";

export interface BuildChoice {
  version?: string;
  from?: string;
  rollback: boolean;
}

export interface ChosenBuild {
  build: Build;
  warnings?: string[];
  /** As in `Rollout`. */
  replaces?: string;
  promotedFrom?: string;
}

const notBuilt = (id: string) =>
  new CLIError("NOT_FOUND", `${id} has not been built yet.`, { retry: `belay build ${id}` });

export async function buildOf(store: ProductStore, { id }: Service, version: string): Promise<Build> {
  const [found, latest] = [await store.version("builds", id, version), await store.version("builds", id)];
  if (found) return found;
  if (!latest) throw notBuilt(id);
  const mayHaveExpired = Number(version) < Number(latest.version);
  const why = mayHaveExpired ? " A build that was never deployed expires after 30 days." : "";
  throw new CLIError("NOT_FOUND", `${id} has no build '${version}'. Its latest is ${latest.version}.${why}`, {
    retry: `belay service versions ${id}`,
  });
}

/** A confirmed line names the version that its question showed. If the rest of it now means another, nothing runs. */
export function checkExpected(typed: string | undefined, found: string, what: string, { id }: Service): void {
  if (typed === undefined || typed === found) return;
  throw new CLIError("VERSION_CHANGED", `${what} is version ${found}, not ${typed}. Nothing was changed.`, {
    retry: `belay service versions ${id}`,
  });
}

async function isUnder(repository: Repository, commit: string, tips: string[]): Promise<boolean> {
  for (const tip of tips) if (await repository.isAncestor(commit, tip)) return true;
  return false;
}

async function strayedError(repository: Repository, build: Build, { id }: Service): Promise<CLIError> {
  const isKnown = await repository.has(build.commit);
  const why = isKnown ? "is no longer on the branch. Build again" : "is not in this clone. Fetch it";
  const message = `The latest build of ${build.branch} is version ${build.version}, whose commit ${shortCommit(build.commit)} ${why}, or name a build with --version.`;
  return new CLIError("NOT_FOUND", message, { retry: isKnown ? `belay build ${id}` : "git fetch" });
}

/** The latest build of the branch that is checked out, or of its very commit. */
async function buildOfBranch(
  site: DeliveryProject,
  store: ProductStore,
  service: Service,
): Promise<ChosenBuild> {
  const { id } = service;
  const latest = await store.version("builds", id);
  if (!latest) throw notBuilt(id);
  const repository = site.repository();
  const { branch, tips } = await repository.position();
  for await (const build of store.builds(id)) {
    const isNamed = branch !== undefined && build.branch === branch;
    const mayBeOurs = isNamed || (branch !== undefined && build.branch === undefined);
    if (tips.includes(build.commit) || (mayBeOurs && (await isUnder(repository, build.commit, tips)))) {
      const later = await Promise.all(tips.map((tip) => repository.between(build.commit, tip, build.path)));
      const count = new Set(later.flatMap((lines) => lines ?? [])).size;
      const where = build.path === "." ? "" : ` in ${build.path}`;
      const behind = `Version ${build.version} leaves out ${plural(count, "later commit")}${where}.`;
      return { build, warnings: count ? [behind] : [] };
    }
    if (isNamed) throw await strayedError(repository, build, service);
  }
  const here = branch === undefined ? "the commit that is checked out" : `the branch ${branch}`;
  const message = `${id} has no build of ${here}. Its latest is version ${latest.version} (${originOf(latest)}). Build it, or name a build with --version.`;
  throw new CLIError("NOT_FOUND", message, { retry: `belay build ${id}` });
}

/** What another environment has, provided that it is all there. */
async function promoted(site: DeliveryProject, store: ProductStore, service: Service, from: string) {
  const { id } = await site.environment(store, from);
  const { version, attempt } = await store.deployment(id, service.id);
  if (version !== undefined && !attempt) return version;
  const problem = attempt
    ? `The last change of ${service.id} in ${id}, with version ${attempt.version}, has failed or is still under way`
    : `${service.id} has not been deployed to ${id}`;
  throw new CLIError("NOT_FOUND", `${problem}, so there is no version to promote.`, {
    retry: `belay service view ${service.id}`,
  });
}

/** After a deploy that failed, the way back is to the last one that succeeded. A roll-back that failed is tried again. */
async function rolledBack(store: ProductStore, service: Service, environment: string) {
  const { version, attempt, earlier = [] } = await store.deployment(environment, service.id);
  const before = attempt && attempt.version !== version ? version : earlier.at(-1);
  const previous = attempt?.isRollback ? attempt.version : before;
  if (previous !== undefined) return { previous, replaces: version };
  const message = `No earlier version of ${service.id} in ${environment} is recorded. Name one with --version, without --rollback.`;
  throw new CLIError("NOT_FOUND", message, { retry: `belay service versions ${service.id}` });
}

export async function chooseBuild(
  site: DeliveryProject,
  store: ProductStore,
  service: Service,
  { version, from, rollback }: BuildChoice,
  environments: string[],
): Promise<ChosenBuild> {
  if (from !== undefined) {
    if (rollback) throw new UsageError("--from and --rollback each choose the version. Give one.");
    if (environments.includes(from)) throw new UsageError(`--from ${from} needs another environment in -e.`);
    const tested = await promoted(site, store, service, from);
    checkExpected(version, tested, `What ${from} has now`, service);
    return { build: await buildOf(store, service, tested), promotedFrom: from };
  }
  if (rollback) {
    const [environment = "", ...others] = environments;
    if (others.length)
      throw new UsageError("--rollback takes one environment, since each has a past of its own.");
    const { previous, replaces } = await rolledBack(store, service, environment);
    checkExpected(version, previous, `What ${environment} would go back to`, service);
    return { build: await buildOf(store, service, previous), replaces };
  }
  if (version === undefined || version === "latest") return buildOfBranch(site, store, service);
  return { build: await buildOf(store, service, version) };
}
