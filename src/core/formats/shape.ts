import { en } from "zod/locales";
import * as z from "zod/mini";
import { configError } from "../errors.ts";
import { isObject } from "./json.ts";

/** Of a value that may be `false` or a table, and is not `false`, what is wrong with it as a table. */
function specifics(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  const [constant, table] = issue.code === "invalid_union" ? issue.errors : [];
  if (constant?.[0]?.code !== "invalid_value" || !table?.[0]?.path.length) return [issue];
  return table.flatMap((each) => specifics({ ...each, path: [...issue.path, ...each.path] }));
}

/** Checks what a user's file held, naming the file and each wrong field. `where` may be worked out from the first. */
export function checkShape<Shape extends z.ZodMiniType>(
  shape: Shape,
  value: unknown,
  where: string | ((keys: PropertyKey[]) => string),
): z.output<Shape> {
  const result = shape.safeParse(value, { error: en().localeError });
  if (result.success) return result.data;
  const issues = result.error.issues.flatMap(specifics);
  const problems = issues.map(({ path, message }) => {
    const problem = message.replace("Invalid input: ", "").replace("received undefined", "but it is missing");
    return path.length ? `"${path.join(".")}": ${problem}` : problem;
  });
  const place = typeof where === "string" ? where : where(issues[0]?.path ?? []);
  throw configError(place, problems.join("; "));
}

/** The optional keys of a file that has few of them. A schema is slow to make, so a large one is given as a function. */
export type SparseFields = Record<string, z.ZodMiniOptional | (() => z.ZodMiniOptional)>;

type Made<Field> = Field extends () => infer Schema ? Schema : Field;

export type SparseShape<Fields extends SparseFields> = z.ZodMiniObject<{
  -readonly [Key in keyof Fields]: Extract<Made<Fields[Key]>, z.ZodMiniType>;
}>;

/** The shape of those keys that `value` has, in the order of `fields`. */
export function shapeFor<Fields extends SparseFields>(value: unknown, fields: Fields): SparseShape<Fields> {
  const present = Object.entries(fields).filter(([key]) => isObject(value) && key in value);
  const made = present.map(([key, field]) => [key, typeof field === "function" ? field() : field]);
  return z.object(Object.fromEntries(made)) as SparseShape<Fields>;
}
