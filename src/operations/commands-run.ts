import { checkAtLeast } from "../core/limits.ts";
import { printable } from "../core/text.ts";
import { IOResult } from "../program/invocation.ts";
import { operationResult, type Waiter, waitFor } from "./handlers.ts";
import type { Operations } from "./operations.ts";

export async function wait(inv: Waiter, operations: Operations, name: string): Promise<IOResult> {
  return operationResult(await waitFor(inv, operations, name), inv);
}

export async function list({ active, limit }: { active: boolean; limit: number }, operations: Operations) {
  checkAtLeast("--limit", limit, 0);
  const all = await operations.list({ active });
  const items = all
    .slice(0, limit || undefined)
    .map(({ name, title, done, status, version, createdAt, retry }) => {
      return { name, title, done, status, version, createdAt, retry };
    });
  if (items.length === 0)
    return { count: 0, items, message: active ? "No operation is active." : "No operations." };
  const message =
    items.length < all.length ? `The newest ${limit} of ${all.length}. --limit 0 shows all.` : undefined;
  return { count: items.length, items, message };
}

export async function cancel({ signal }: Pick<Waiter, "signal">, operations: Operations, name: string) {
  const { error: _error, ...operation } = await operations.cancel(name, signal);
  if (operation.status === "cancelled") return operation;
  return { ...operation, message: `It had ${operation.status} before it could be cancelled.` };
}

/** What `logs` prints for one operation. */
export async function logs(operations: Operations, typed: string): Promise<IOResult> {
  // In this order, the log of an operation that is shown as done is whole.
  const { name, done, status } = await operations.describe(typed);
  const text = await operations.logs(name);
  const message = text ? undefined : `${name} has logged nothing${done ? "" : " yet"}.`;
  const stdout = message ? `${message}\n` : printable(text);
  return new IOResult({ stdout, data: { name, done, status, logs: text, message } });
}
