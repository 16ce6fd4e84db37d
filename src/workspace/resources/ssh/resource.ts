import { resolve } from "node:path";
import type { FileInfo } from "../../../program/doors.ts";
import { clients, WritableRemoteResource } from "../remote/resource.ts";
import { keysAmong, remoteContext } from "../remote/setup.ts";
import type { Resource, ResourceContext } from "../resource.ts";
import type { SSHFiles } from "./files.ts";
import type { SSHConfig } from "./types.ts";

/** A folder of another machine, over SFTP. The config is checked at first use. */
export class SSHResource extends WritableRemoteResource<SSHFiles> implements Resource {
  readonly kind = "ssh";
  readonly usesHost = true;
  readonly secretKeys: readonly string[];

  constructor(
    readonly config: SSHConfig,
    given: Partial<ResourceContext> = {},
  ) {
    const context = { ...remoteContext("SSHResource", given), folder: resolve(given.folder ?? ".") };
    super(() => clients().then(({ SSHFiles }) => new SSHFiles(config, context)));
    this.secretKeys = keysAmong(config, ["privateKey", "password", "passphrase"]);
  }

  async rename(from: string, to: string, signal: AbortSignal): Promise<void> {
    return (await this.client()).rename(from, to, signal);
  }

  async link(path: string, target: string, signal: AbortSignal): Promise<void> {
    return (await this.client()).link(path, target, signal);
  }

  async setInfo(
    path: string,
    info: Pick<FileInfo, "mode" | "modifiedMs">,
    signal: AbortSignal,
  ): Promise<void> {
    return (await this.client()).setInfo(path, info, signal);
  }
}
