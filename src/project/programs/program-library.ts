// A namespace object keeps all of its members in a bundle. Made of this module, it stays in a chunk that loads late.

export * from "./library.ts";
