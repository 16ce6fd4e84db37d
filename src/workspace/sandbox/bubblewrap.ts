import { statSync } from "node:fs";
import type { Server as HttpServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { ancestors } from "../../core/folders.ts";
import type { Enclosure, RunnerLimits } from "./confinement.ts";
import { Keeper } from "./keeper.ts";
import { RUNNER_NAMESPACES } from "./namespaces.ts";
import { Ports } from "./ports.ts";
import { runnerCommand } from "./runner.ts";
import { seccompFilter } from "./seccomp.ts";
import type { SandboxTemp } from "./temp.ts";
import { type Access, accessOf, pathsWith, type View } from "./view.ts";

/** Bubblewrap takes 9,000 arguments, and a mount is three. */
const MAX_MOUNTS = 2900;

export interface EnclosureOptions {
  /** The system's program: `bwrap` or `sandbox-exec`. */
  program: string;
  temp: SandboxTemp;
  proxy: HttpServer;
  /** The folders to make `copies` of, if the system can. */
  caches: string[];
  warn(message: string): void;
}

function mountOf(path: string, access: Access, { masks }: SandboxTemp): string[] {
  // A path may go between the survey and the mount, and then there is nothing to guard.
  if (access === "writable") return ["--bind-try", path, path];
  if (access === "readOnly" || access === "shown") return ["--ro-bind-try", path, path];
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  if (isFolder === undefined) return [];
  if (access === "hidden") return ["--ro-bind", isFolder ? masks.closedFolder : masks.closedFile, path];
  return isFolder ? ["--tmpfs", path] : ["--ro-bind", masks.emptyFile, path];
}

/**
 * The writable folders above a guarded path, which must not be moved aside and made anew. The kernel will not rename
 * a mount point, even one that a later mount covers, and covered ones do not stop files from moving between folders.
 */
function pinnedFolders(view: View): string[] {
  const guarded = pathsWith(view, "readOnly", "hidden", "emptied");
  const above = new Set(guarded.flatMap((path) => ancestors(dirname(path))));
  return [...above].filter((folder) => !view.has(folder) && accessOf(folder, view) === "writable").sort();
}

function runnerArguments({ view }: RunnerLimits, temp: SandboxTemp): string[] {
  const readOnly = (path: string) => ["--ro-bind-try", path, path];
  const mounts = [
    ["--ro-bind", "/", "/"],
    ...pinnedFolders(view).map(readOnly),
    ...(temp.replacesTmp ? [["--bind", temp.path, "/tmp"], ...temp.lent.map(readOnly)] : []),
    ...[...view].map(([path, access]) => mountOf(path, access, temp)),
  ];
  if (mounts.length > MAX_MOUNTS)
    throw new UsageError(
      `the deny rules cover more than ${MAX_MOUNTS} separate paths. Name their folders instead`,
    );
  // Root owns the kernel's settings, and needs no capability to change them.
  const settings = process.geteuid?.() === 0 ? ["--remount-ro", "/proc"] : [];
  const system = ["--dev", "/dev", "--proc", "/proc", ...settings, "--chdir", "/"];
  return [...RUNNER_NAMESPACES, "--seccomp", "4", ...mounts.flat(), ...system];
}

/** Copies need bubblewrap 0.11 and Linux 5.11, and trying is the only sure way to know. */
async function startKeeper({ program, caches }: EnclosureOptions) {
  const withCopies = caches.length ? await Keeper.start(program, caches).catch(() => undefined) : undefined;
  if (withCopies) return { keeper: withCopies, copies: caches };
  return { keeper: await Keeper.start(program, []), copies: [] };
}

/** Linux's enclosure: one bubblewrap for the run's network and processes, and within it one for each runner's files. */
export async function openBubblewrap(options: EnclosureOptions): Promise<Enclosure> {
  const { program, temp, proxy, warn } = options;
  const { keeper, copies } = await startKeeper(options);
  const ports = new Ports(keeper, warn);
  async function close(): Promise<void> {
    await Promise.all([ports.close(), keeper.close()]);
  }
  const door = await ports.listenInside(0).catch(async (error) => {
    await close();
    throw error;
  });
  door.on("connection", (socket) => {
    socket.allowHalfOpen = true;
    proxy.emit("connection", socket);
  });
  return {
    proxyPort: (door.address() as AddressInfo).port,
    copies,
    get isAlive() {
      return keeper.isAlive;
    },
    startRunner(limits) {
      const words = Buffer.from(`${runnerArguments(limits, temp).join("\0")}\0`);
      const argv = [program, "--args", "3", "--", ...runnerCommand()];
      return keeper.startRunner(argv, [words, seccompFilter(limits.allowsSockets)]);
    },
    portNotes: () => ports.notes(),
    isOnlyOnHost: (port) => ports.isOnlyOnHost(port),
    reachHostPorts: (allowed) => ports.reachHost(allowed),
    close,
  };
}
