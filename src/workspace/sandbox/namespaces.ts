// What the two bubblewraps ask of the kernel. It is apart from them so that a trial need not load the sandbox.

export const KEEPER_NAMESPACES = ["--unshare-user", "--unshare-net", "--unshare-pid", "--unshare-ipc"];
export const KEEPER_MOUNTS = ["--dev-bind", "/", "/", "--proc", "/proc"];
export const RUNNER_NAMESPACES = ["--unshare-user", "--cap-drop", "ALL"];

/** Bubblewrap's arguments for a command that runs as a runner would, inside a keeper. */
export function trialArguments(bubblewrap: string, command: string[]): string[] {
  const runner = [
    bubblewrap,
    ...RUNNER_NAMESPACES,
    "--ro-bind",
    "/",
    "/",
    "--dev",
    "/dev",
    "--proc",
    "/proc",
  ];
  return [...KEEPER_NAMESPACES, ...KEEPER_MOUNTS, "--", ...runner, "--", ...command];
}
