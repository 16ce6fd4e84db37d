/** A list as a command's result. An empty one says so, in the words of `ifEmpty`. */
export function listing<Item>(items: Item[], ifEmpty: string) {
  return { count: items.length, items, message: items.length ? undefined : ifEmpty };
}
