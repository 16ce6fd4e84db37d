import { isObject } from "../core/formats/json.ts";
import type { ToolSpec } from "./model.ts";

const hasOnly = (value: object, keys: string[]) => Object.keys(value).every((key) => keys.includes(key));

function isPlainProperty([name, property]: [string, unknown]): boolean {
  if (!/^[\w-]{1,64}$/.test(name) || !isObject(property)) return false;
  if (property.type === "string" && Array.isArray(property.enum))
    return (
      hasOnly(property, ["type", "description", "enum"]) &&
      property.enum.every((each) => each && typeof each === "string")
    );
  const isScalar = property.type === "string" || property.type === "integer" || property.type === "boolean";
  return isScalar && hasOnly(property, ["type", "description", "minimum"]);
}

/** Whether every provider takes this tool's schema as it is, as all take the built-in tools'. */
export function hasPlainSchema({ schema }: ToolSpec): boolean {
  const { type, properties, required = [] } = schema;
  return (
    type === "object" &&
    hasOnly(schema, ["type", "properties", "required"]) &&
    isObject(properties) &&
    Object.keys(properties).length > 0 &&
    Object.entries(properties).every(isPlainProperty) &&
    Array.isArray(required) &&
    required.every((name) => Object.hasOwn(properties, name))
  );
}
