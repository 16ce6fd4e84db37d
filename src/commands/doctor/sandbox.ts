import { existsSync } from "node:fs";
import { messageOf } from "../../core/errors.ts";
import { readText } from "../../core/files.ts";
import { policyOf } from "../../project/policy.ts";
import type { Project } from "../../project/project.ts";
import { openSandbox, sandboxProgram } from "../../run/sandbox.ts";
import { SANDBOX_VARIABLE } from "../../run/shell-place.ts";
import { type Diagnosis, failed, ok, warning } from "./finding.ts";

/** By the names that /etc/os-release gives a system and those that it is like. */
const INSTALLERS: [RegExp, string][] = [
  [/debian|ubuntu/, "sudo apt install bubblewrap"],
  [/fedora|rhel|centos/, "sudo dnf install bubblewrap"],
  [/arch/, "sudo pacman -S bubblewrap"],
  [/suse/, "sudo zypper install bubblewrap"],
  [/alpine/, "sudo apk add bubblewrap"],
  [/nixos/, "nix profile install nixpkgs#bubblewrap"],
];

/** Kernel settings that stop a sandbox: each with the value that does, and one that does not. */
const SWITCHES = [
  { name: "kernel.apparmor_restrict_unprivileged_userns", closed: "1", open: "0", by: "AppArmor" },
  { name: "kernel.unprivileged_userns_clone", closed: "0", open: "1", by: "The kernel" },
  { name: "user.max_user_namespaces", closed: "0", open: "15000", by: "The kernel" },
];

const CONTAINER_MARKS = ["/.dockerenv", "/run/.containerenv"];

function installLine(): string {
  const names = readText("/etc/os-release")?.match(/^ID(_LIKE)?=.*/gm) ?? [];
  const line = INSTALLERS.find(([system]) => system.test(names.join()))?.[1];
  return line ? `Run \`${line}\`.` : "Install your system's bubblewrap package.";
}

function causeOfRefusal(): string {
  const settingOf = (name: string) => readText(`/proc/sys/${name.replaceAll(".", "/")}`)?.trim();
  const closed = SWITCHES.find(({ name, closed }) => settingOf(name) === closed);
  if (closed)
    return `${closed.by} restricts the user namespaces that it needs. Run \`sudo sysctl -w ${closed.name}=${closed.open}\`.`;
  if (CONTAINER_MARKS.some(existsSync))
    return (
      "A container blocks the user namespaces that it needs, unless it is started with `--security-opt seccomp=unconfined " +
      "--security-opt apparmor=unconfined --security-opt systempaths=unconfined`. If the container is your boundary, use --trust."
    );
  return "It needs user namespaces, one inside another, which AppArmor or a container may block.";
}

function fixFor(project: Project): string {
  if (process.platform === "darwin") return "Seatbelt cannot start inside another sandbox.";
  if (process.platform !== "linux") return "Run Belay on Linux or macOS. On Windows, use WSL 2.";
  return sandboxProgram(project) ? causeOfRefusal() : installLine();
}

/** The sandbox is really started, since having its program does not show that the kernel allows it. */
export async function checkSandbox(project: Project): Promise<Diagnosis[]> {
  const { env, settings } = project;
  const mode = settings.sandbox?.mode;
  if (mode === "host" || (!mode && env[SANDBOX_VARIABLE] === "off"))
    return [ok("Off, so the agent's commands run on the host. --sandbox os confines them.")];
  const quiet = { ...project, warn() {} };
  try {
    // No line runs, so the relay's socket is never opened.
    const request = { project: quiet, policy: policyOf(quiet, {}).agent, env, relaySocket: "/dev/null" };
    await (await openSandbox(request)).close();
    return [
      ok(
        mode ? "On, and a command ran in it." : "It works, and confines the commands of untrusted projects.",
      ),
    ];
  } catch (error) {
    const problem = `The OS sandbox is not available: ${messageOf(error).replace(/\.$/, "")}.`;
    const fix = `${fixFor(project)} See \`belay docs sandbox\`.`;
    if (mode === "os") return [failed(problem, fix)];
    return [
      warning(`${problem} An untrusted project's code needs a yes each time, and runs on the host.`, fix),
    ];
  }
}
