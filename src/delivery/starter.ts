// What `belay service new` writes: enough to define, build and deploy at once.

import { kebabCase } from "../core/text.ts";
import type { ServiceConfig } from "./config.ts";

export const STARTER_CONFIG: ServiceConfig = {
  define: { proto: "proto" },
  build: { run: "./build.sh" },
  deploy: { run: "./deploy.sh" },
};

export const STARTER_SCRIPTS = {
  "build.sh": `#!/bin/sh
# Runs in a fresh checkout. Put what is to be deployed in $BELAY_ARTIFACT.
set -eu
cp -R . "$BELAY_ARTIFACT"
`,
  "deploy.sh": `#!/bin/sh
# Gets the environment's variables too. Replace this line with your own steps.
set -eu
echo "Version $BELAY_VERSION for $BELAY_ENVIRONMENT is in $BELAY_ARTIFACT" | tee -a "$BELAY_LOG"
`,
};

/** A protobuf name is lower case, and starts with a letter. */
const toWords = (name: string) =>
  kebabCase(name)
    .replace(/^(?=\d)/, "x")
    .split("-");

/** A file that passes buf's standard rules. `name` is the package id without its version. */
export function starterProto(name: string, id: string): { path: string; text: string } {
  const parts = [...name.split(".").map((part) => toWords(part).join("_")), "v1"];
  const title = toWords(id).map((word) => word.charAt(0).toUpperCase() + word.slice(1));
  const text = `syntax = "proto3";

package ${parts.join(".")};

service ${title.join("")}Service {
  rpc Ping(PingRequest) returns (PingResponse);
}

message PingRequest {}

message PingResponse {
  string version = 1;
}
`;
  return { path: `${parts.join("/")}/${toWords(id).join("_")}.proto`, text };
}
