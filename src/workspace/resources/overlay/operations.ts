// What an overlay does. It loads at first use, so that it stays out of the bundle of a program that mounts none.

export { apply } from "./apply.ts";
export { diff } from "./diff.ts";
export { openLayers } from "./layers.ts";
