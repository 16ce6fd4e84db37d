import { type AddonName, addonUrl, hasAddon } from "../../../core/addons.ts";
import type { Env } from "../../../core/host.ts";
import { importUnbundled } from "../../../core/unbundled.ts";
import { FileError } from "../resource.ts";

/** Where an add-on is imported from. `path` is for the error that says how to install it. */
export function driverUrl(name: AddonName, env: Env, path: string): string {
  if (hasAddon(name, env)) return addonUrl(name, env);
  throw new FileError("EIO", path, `this mount needs an add-on. Run 'belay addons install ${name}'`);
}

export async function loadDriver<Driver>(name: AddonName, env: Env, path: string): Promise<Driver> {
  return (await importUnbundled(driverUrl(name, env, path))) as Driver;
}
