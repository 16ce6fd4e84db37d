const require = process.getBuiltinModule("node:module").createRequire("/ada/project/desk.mjs");
var __defProp = Object.defineProperty;
var __export = (target, all) => {
  for (var name in all)
    __defProp(target, name, { get: all[name], enumerable: true });
};

// desk.mjs
var desk_exports = {};
__export(desk_exports, {
  DESK: () => DESK
});

// belay:belay
var { CLIError, CLISpec, DiskResource, FileError, HTTPResource, IOResult, Operand, Option, OverlayResource, RAMResource, RedisResource, S3Resource, UsageError, Workspace, longRunning, registerCliSpec, registerResource, runCli, secret } = globalThis[/* @__PURE__ */ Symbol.for("belay.library")];

// desk.mjs
var DESK = new CLISpec({ name: "desk", destructive: true, fn: () => ({ cleared: 2 }) });
export {
  desk_exports as exported
};
