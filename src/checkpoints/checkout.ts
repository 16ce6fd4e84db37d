import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { shortHash } from "../core/text.ts";
import { randomId } from "../sessions/session.ts";
import { findRepository } from "./git/repository.ts";
import { type Checkout, type CheckpointScope, type CheckpointStore, saveLedger } from "./store.ts";

const KEY_LENGTH = 9;

export const historyPath = ({ historyFolder }: CheckpointScope, sessionId: string, key: string): string =>
  join(historyFolder, sessionId, `${key}.json`);

/** Version 1 named a history for its root's path, with the hash that also ends the name of the project's data folder. */
export function firstVersionKeys({
  root,
  storeFolder,
}: CheckpointScope): [ofRoot: string, ofProject: string] {
  return [shortHash(root), dirname(storeFolder).slice(-KEY_LENGTH)];
}

function newKey({ scope, ledger }: CheckpointStore): string {
  const isUnclaimed = (key: string) =>
    ledger.checkouts.every((checkout) => checkout.key !== key) &&
    ledger.sessions.some((sessionId) => existsSync(historyPath(scope, sessionId, key)));
  return firstVersionKeys(scope).find(isUnclaimed) ?? randomId(KEY_LENGTH);
}

/** The checkout that the scope's folder is, even if it has moved. One that is new is added to the ledger. */
export function registeredCheckout(store: CheckpointStore): Checkout {
  const { root } = store.scope;
  const { checkouts } = store.ledger;
  const { ino, birthtimeMs } = statSync(root);
  const inode = `${ino}@${birthtimeMs}`;
  const exact = checkouts.find((each) => each.root === root && each.inode === inode);
  if (exact) return exact;

  const worktree = findRepository(root)?.worktree;
  const alike = checkouts.filter((each) => each.worktree === worktree);
  const known =
    alike.find((each) => each.inode === inode) ??
    alike.find((each) => each.root === root) ??
    // A move to another disk keeps neither. Only the main checkout can be told then, since there is just one.
    alike.find((each) => worktree === undefined && !existsSync(each.root));
  const checkout = { key: known?.key ?? newKey(store), root, inode, worktree };
  store.ledger.checkouts = [...checkouts.filter((each) => each !== known), checkout];
  saveLedger(store);
  return checkout;
}
