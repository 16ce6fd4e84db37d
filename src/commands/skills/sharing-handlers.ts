// The handlers of the commands that share skills, which load together when one is called.

export { capture } from "./capture.ts";
export { exportSkill, scan, verify } from "./check.ts";
export { install, preview as previewInstall, uninstall } from "./install.ts";
export { feedback, previewDelete, previewPublish, publish, remove, restore, serve } from "./registry.ts";
export { effect as effectOfUpdate, preview as previewUpdate, update } from "./update.ts";
