import { asList, asObject, isObject, type JsonObject, objectsIn } from "../core/formats/json.ts";
import { intersect, lookUp, mapSubschemas, mapValues, propertiesOf, withNote } from "./tool-schema-parts.ts";

/** References that each use the next one twice would otherwise unfold without a practical end. */
const MAX_NODES = 5000;

const SHARED_KEYWORDS = ["type", "description", "nullable"];
const KEYWORDS_BY_TYPE = new Map([
  ["string", ["enum", "minLength", "maxLength", "pattern"]],
  ["number", ["minimum", "maximum"]],
  ["integer", ["minimum", "maximum"]],
  ["array", ["minItems", "maxItems"]],
]);

/** Puts each reference's target in its place. A schema that contains itself is cut where it would repeat. */
function inline(root: JsonObject): JsonObject {
  let nodes = 0;
  function unfold(schema: JsonObject, open: string[]): JsonObject {
    if (++nodes > MAX_NODES) throw new Error("its schema is too large once its references are written out");
    const { $ref, $defs: _defs, definitions: _definitions, ...rest } = schema;
    const local = mapSubschemas(rest, (child) => unfold(child, open));
    if (typeof $ref !== "string") return local;
    const target = lookUp($ref, root);
    if (!open.includes($ref)) return intersect([unfold(target, [...open, $ref]), local]);
    return withNote({ type: target.type ?? "object", ...local }, "It has the same form as the one above it.");
  }
  return unfold(root, ["#"]);
}

/** A value of any type has no spelling here, and text can stand for most. */
function typeOf({ type, properties, items }: JsonObject, choices: unknown[]): string {
  if (typeof type === "string") return type;
  if (properties) return "object";
  if (items) return "array";
  return ["number", "boolean"].find((each) => typeof choices[0] === each) ?? "string";
}

function narrowSingle(schema: JsonObject): JsonObject {
  const choices = "const" in schema ? [schema.const] : asList(schema.enum).filter((each) => each !== null);
  const type = typeOf(schema, choices);
  const keywords = [...SHARED_KEYWORDS, ...(KEYWORDS_BY_TYPE.get(type) ?? [])];
  const { enum: _enum, ...kept } = Object.fromEntries(
    Object.entries({ ...schema, type }).filter(([key]) => keywords.includes(key)),
  );
  if (type === "array") return { ...kept, items: narrowItems(schema) };
  if (type === "object") return { ...kept, ...narrowProperties(schema) };
  if (choices.length === 0) return kept;
  if (choices.every((each) => each && typeof each === "string")) return { ...kept, enum: choices };
  return withNote(kept, `One of: ${choices.map((each) => JSON.stringify(each)).join(", ")}.`);
}

function narrowProperties(schema: JsonObject): JsonObject {
  const properties = mapValues(propertiesOf(schema), (property) => narrowNode(asObject(property)));
  if (Object.keys(properties).length === 0) return {};
  return {
    properties,
    required: asList(schema.required).filter((name) => Object.hasOwn(properties, `${name}`)),
  };
}

/** Items must have one type, so of several the model is offered the first. */
function narrowItems({ items, prefixItems }: JsonObject): JsonObject {
  const narrowed = narrowNode(Array.isArray(prefixItems) ? { anyOf: prefixItems } : asObject(items));
  const branches = objectsIn(narrowed.anyOf);
  const [first] = branches;
  if (!first) return narrowed;
  const alike = branches.filter(({ type }) => type === first.type);
  if (first.type !== "object") return alike.length > 1 ? { ...first, ...joinChoices(alike) } : first;
  const names = new Set(alike.flatMap((branch) => Object.keys(propertiesOf(branch))));
  const properties = [...names].map((name) => {
    const forms = alike.map((branch) => propertiesOf(branch)[name]).filter(isObject);
    return [name, { ...forms[0], ...joinChoices(forms) }];
  });
  const required = asList(first.required).filter((name) =>
    alike.every((each) => asList(each.required).includes(name)),
  );
  return names.size ? { type: "object", properties: Object.fromEntries(properties), required } : first;
}

/** The choices of all these forms, or none if any of them is open. */
function joinChoices(forms: JsonObject[]): JsonObject {
  const isClosed = forms.every((form) => form.enum);
  return { enum: isClosed ? [...new Set(forms.flatMap((form) => asList(form.enum)))] : undefined };
}

function narrowNode(schema: JsonObject): JsonObject {
  const { allOf, anyOf, oneOf, ...base } = schema;
  if (Array.isArray(allOf))
    return narrowNode(
      intersect([...allOf.filter(isObject), { ...base, ...(anyOf || oneOf ? { anyOf, oneOf } : {}) }]),
    );
  const listed = asList(anyOf ?? oneOf).map((branch) => intersect([base, asObject(branch)]));
  const branches = listed.length ? listed : asList(base.type).map((type) => ({ ...base, type }));
  if (branches.length === 0) return narrowSingle(base);

  const forms = branches
    .filter(({ type }) => type !== "null")
    .map(narrowNode)
    .flatMap((form) => (form.anyOf ? objectsIn(form.anyOf) : [form]));
  const [first = { type: "string" }, ...others] = forms;
  // Nothing may stand beside `anyOf`, so each branch has the description.
  if (others.length) return { anyOf: forms };
  return branches.some(({ type }) => type === "null") ? { ...first, nullable: true } : first;
}

/** The schema in OpenAPI 3.0's few keywords. It may allow more than the original, against which input is checked. */
export function narrow(schema: JsonObject): JsonObject {
  const narrowed = narrowNode(inline(schema));
  // An object without properties is refused, or always sent empty. The loop reads JSON text as the object.
  const properties = mapValues(propertiesOf(narrowed), (property, name) => {
    const { type, description, properties: fields } = asObject(property);
    const isOpen = type === "object" && !fields && asObject(propertiesOf(schema)[name]).type === "object";
    return isOpen ? withNote({ type: "string", description }, "(a JSON object, as text)") : property;
  });
  return { ...narrowed, properties };
}
