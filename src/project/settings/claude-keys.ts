// Claude Code's keys, which any settings file may use, put into Belay's own terms.

import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { ifExists } from "../../core/files.ts";
import { expandPath, isInside } from "../../core/folders.ts";
import type { SparseShape } from "../../core/formats/shape.ts";
import { packageFile } from "../../core/package.ts";
import { EFFORTS } from "../../models/facts.ts";

const flag = z.optional(z.boolean());
const list = z.optional(z.array(z.string()));
const disable = z.optional(z.literal("disable"));
const oneOrMore = () => z.union([z.string(), z.array(z.string())]);
const pathEntries = () =>
  z.optional(z.array(z.union([z.string(), z.object({ path: oneOrMore(), access: z.optional(z.string()) })])));
const domainEntries = () => z.optional(z.array(z.union([z.string(), z.object({ domain: oneOrMore() })])));
const servers = () =>
  z.optional(
    z.array(
      z.object({
        serverName: z.optional(z.string()),
        serverCommand: list,
        serverUrl: z.optional(z.string()),
      }),
    ),
  );

/** These only take away, so each file's hold beside the others', trusted or not. */
export const RESTRICTIONS = {
  availableModels: list,
  enforceAvailableModels: flag,
  maxEffortLevel: () => z.optional(z.enum(EFFORTS)),
  disableAutoMode: disable,
  autoMemoryEnabled: flag,
  disableSkillShellExecution: flag,
  claudeMdExcludes: list,
  disabledMcpjsonServers: list,
  allowedMcpServers: servers,
  deniedMcpServers: servers,
  allowedHttpHookUrls: list,
  httpHookAllowedEnvVars: list,
  permissions: () =>
    z.optional(
      z.object({
        disableBypassPermissionsMode: disable,
        disableAutoMode: disable,
        blockReadsOutsideWorkingDirectories: flag,
        blockWritesOutsideWorkingDirectories: flag,
        denyInsteadOfPrompting: flag,
      }),
    ),
  sandbox: () =>
    z.optional(
      z.object({
        enabled: flag,
        failIfUnavailable: flag,
        allowUnsandboxedCommands: flag,
        credentials: z.optional(z.object({ envVars: z.optional(z.array(z.object({ name: z.string() }))) })),
      }),
    ),
};

/** These are another spelling of something that Belay has. */
export const RESPELLED = {
  fallbackModel: () => z.optional(oneOrMore()),
  effortLevel: () => z.optional(z.enum(EFFORTS)),
  alwaysThinkingEnabled: flag,
  fileCheckpointingEnabled: flag,
  skillOverrides: () => z.optional(z.record(z.string(), z.string())),
  autoMode: () => z.optional(z.object({ soft_deny: list, hard_deny: list })),
  sandbox: () =>
    z.optional(
      z.object({
        network: z.optional(
          z.object({
            allowedDomains: list,
            deniedDomains: list,
            deny: domainEntries(),
            ask: domainEntries(),
          }),
        ),
        filesystem: z.optional(
          z.object({
            allowWrite: list,
            denyWrite: list,
            allowRead: list,
            denyRead: list,
            deny: pathEntries(),
            ask: pathEntries(),
          }),
        ),
        credentials: z.optional(z.object({ files: z.optional(z.array(z.object({ path: z.string() }))) })),
      }),
    ),
};

export type Restrictions = z.output<SparseShape<typeof RESTRICTIONS>> & {
  /** The servers that this file's lists do not apply to. No file sets this. */
  sparedServers?: string[];
};
export type Respelled = z.output<SparseShape<typeof RESPELLED>>;
export type ServerPattern = NonNullable<z.output<ReturnType<typeof servers>>>[number];

/** Where a path in the settings starts. */
export interface Origins {
  root: string;
  home: string;
}

/** All that is in `folder` but for the `kept` paths, since a rule has no exceptions. */
function allBut(folder: string, kept: string[]): string[] {
  if (kept.includes(folder)) return [];
  if (!kept.some((path) => isInside(path, folder))) return [folder];
  const names = ifExists(() => readdirSync(folder)) ?? [];
  return names.flatMap((name) => allBut(join(folder, name), kept));
}

/** The sandbox takes its limits from the rules, so these hold for the file tools too, and with no sandbox. */
function fileRules(
  { filesystem = {}, credentials = {} }: NonNullable<Respelled["sandbox"]>,
  origins: Origins,
) {
  const { denyRead = [], denyWrite = [], allowRead = [], deny = [], ask = [] } = filesystem;
  const locate = (path: string) => expandPath(path.replace(/\/\*\*$/, ""), origins);
  const entries = [...deny, ...ask].map((entry) => (typeof entry === "string" ? { path: entry } : entry));
  const closed = entries.filter((entry) => entry.access !== "write").flatMap(({ path }) => path);
  const secret = (credentials.files ?? []).map(({ path }) => path);
  // Whoever closes the home folder still means the agent to work, and Belay to run.
  const needed = [origins.root, dirname(dirname(process.execPath)), dirname(packageFile("dist"))];
  const unreadable = [...denyRead, ...closed].map(locate).flatMap((path) => {
    const kept = [...allowRead.map(locate), ...needed.filter((each) => each !== path)];
    return allBut(path, kept);
  });
  const unwritable = [...denyWrite, ...entries.flatMap(({ path }) => path)].map(locate);
  return [
    ...[...unreadable, ...secret.map(locate)].map((path) => `Read(/${path})`),
    ...unwritable.map((path) => `Edit(/${path})`),
  ];
}

/** A rule about part of a domain is taken to be about all of it. */
function domainRules(entries: (string | { domain: string | string[] })[] = []): string[] {
  const domains = entries.flatMap((entry) => (typeof entry === "string" ? entry : entry.domain));
  return domains.map((domain) => `WebFetch(domain:${domain.replace(/:\d+$/, "")})`);
}

/** The deny and ask rules that a file's keys amount to. */
export function impliedRules(
  { sandbox = {}, skillOverrides = {} }: Respelled,
  { autoMemoryEnabled }: Restrictions,
  origins: Origins,
): Record<"ask" | "deny", string[]> {
  const { deniedDomains = [], deny = [], ask } = sandbox.network ?? {};
  const hidden = Object.entries(skillOverrides).filter(([, use]) => use !== "on" && use !== "name-only");
  return {
    ask: domainRules(ask),
    deny: [
      ...fileRules(sandbox, origins),
      ...domainRules([...deniedDomains, ...deny]),
      ...hidden.map(([name]) => `Skill(${name})`),
      ...(autoMemoryEnabled === false ? ["Memory*"] : []),
    ],
  };
}
