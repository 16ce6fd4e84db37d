import { en } from "zod/locales";
import type * as z from "zod/mini";
import { configError } from "../errors.ts";

/** Checks what a user's file held, naming the file and each wrong field. `where` may be worked out from the first. */
export function checkShape<Shape extends z.ZodMiniType>(
  shape: Shape,
  value: unknown,
  where: string | ((keys: PropertyKey[]) => string),
): z.output<Shape> {
  const result = shape.safeParse(value, { error: en().localeError });
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => {
    const problem = message.replace("Invalid input: ", "").replace("received undefined", "but it is missing");
    return path.length ? `"${path.join(".")}": ${problem}` : problem;
  });
  const place = typeof where === "string" ? where : where(result.error.issues[0]?.path ?? []);
  throw configError(place, problems.join("; "));
}
