import { ancestors } from "../../core/folders.ts";

/**
 * What commands may do with a path and all below it. An `emptied` path looks empty, so that a program which only
 * glances at it goes on. A `hidden` one cannot be opened, so that git never takes it for an emptied or deleted file.
 */
export type Access = "writable" | "readOnly" | "shown" | "emptied" | "hidden";

/** The files as commands see them. What it does not name is read-only. Every path is absolute, with links resolved. */
export type View = ReadonlyMap<string, Access>;

export function accessOf(path: string, view: View): Access {
  const nearest = ancestors(path).find((each) => view.has(each));
  return view.get(nearest ?? "") ?? "readOnly";
}

export const isConcealed = (access: Access): boolean => access === "hidden" || access === "emptied";

export const pathsWith = (view: View, ...wanted: Access[]): string[] =>
  [...view].flatMap(([path, access]) => (wanted.includes(access) ? [path] : []));

/** Whether a path's own access is worth stating, given what it would have otherwise. None reopens a hidden folder. */
function changes(inherited: Access, access: Access): boolean {
  if (inherited === "hidden") return false;
  if (access === "readOnly") return inherited === "writable";
  if (access === "shown") return inherited === "emptied";
  return access === "writable" ? inherited !== "writable" : inherited !== "emptied";
}

/** Makes a view in which each folder comes before what is in it. For one path, later lists speak over earlier ones. */
export function viewOf(lists: Record<Access, readonly string[]>): View {
  const order: Access[] = ["writable", "readOnly", "emptied", "shown", "hidden"];
  const entries = order.flatMap((access) => lists[access].map((path) => ({ path, access })));
  const view = new Map<string, Access>();
  for (const { path, access } of entries.sort((a, b) => a.path.length - b.path.length))
    if (changes(accessOf(path, view), access)) view.set(path, access);
  return view;
}
