import { clients, RemoteResource } from "../remote/resource.ts";
import { keysAmong, remoteContext } from "../remote/setup.ts";
import type { Resource, ResourceContext } from "../resource.ts";
import { credentialsIn } from "./credentials.ts";
import type { HTTPFiles } from "./files.ts";
import type { HTTPConfig } from "./types.ts";

/** A JSON API's collections, as read-only folders of `<name>__<id>.json`. The config is checked at first use. */
export class HTTPResource extends RemoteResource<HTTPFiles> implements Resource {
  readonly kind = "http";
  readonly secretKeys: readonly string[];
  readonly secretValues: readonly string[];

  constructor(
    readonly config: HTTPConfig,
    context: Partial<ResourceContext> = {},
  ) {
    const remote = remoteContext("HTTPResource", context);
    super(() => clients().then(({ HTTPFiles }) => new HTTPFiles(config, remote)));
    this.secretKeys = keysAmong(config, ["token", "headers", "query"]);
    this.secretValues = credentialsIn(config);
  }
}
