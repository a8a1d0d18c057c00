import * as z from "zod";

type Json = z.core.JSONSchema.JSONSchema;

/** The keywords that a CRD takes as they are. */
const plain = new Set(
  `type description default enum format nullable required minimum maximum exclusiveMinimum exclusiveMaximum
   minLength maxLength minItems maxItems minProperties maxProperties`.split(/\s+/),
);

/** Look-around, back-references and \u escapes, which Go's regular expressions lack. */
const beyondGo = /\(\?<?[=!]|\\[1-9ku]/;

/** A choice of objects as one object with the fields of all. A field that they define differently is left open. */
function merged(choices: Json[]): Json {
  const fields = choices.flatMap(({ properties = {} }) => Object.entries(properties));
  const properties = Array.from(
    Map.groupBy(fields, ([name]) => name),
    ([name, found]): [string, Json | boolean] => {
      // A default would be set for every choice, even those that refuse the field.
      const forms = found.map(([, form]): Json => (typeof form === "boolean" ? {} : { ...form, default: undefined }));
      if (forms.every((form) => form.enum)) {
        return [name, { ...forms[0], enum: [...new Set(forms.flatMap((form) => form.enum ?? []))] }];
      }
      return [name, new Set(forms.map((form) => JSON.stringify(form))).size > 1 || { ...forms[0] }];
    },
  );
  const required = choices[0]?.required?.filter((name) => choices.every((choice) => choice.required?.includes(name)));
  return { type: "object", properties: Object.fromEntries(properties), required };
}

function structural(node: Json | boolean): Json {
  // Other unions, tuples and `unknown` have no structural form. The orchestrator still checks them, on admission.
  const open = { "x-kubernetes-preserve-unknown-fields": true };
  if (typeof node === "boolean") return open;
  const { type, description, properties, additionalProperties, items = true, pattern } = node;
  if (node.oneOf?.every((choice) => choice.properties)) return structural({ description, ...merged(node.oneOf) });
  if (typeof type !== "string" || Array.isArray(items) || node.anyOf || node.oneOf || node.allOf) {
    return { description, ...open };
  }
  const result: Json = Object.fromEntries(
    Object.entries(node).filter(([key]) => plain.has(key) || key.startsWith("x-kubernetes-")),
  );
  if (pattern && !beyondGo.test(pattern)) result.pattern = pattern;
  if (type === "array") return { ...result, items: structural(items) };
  if (type !== "object") return result;
  if (properties) {
    result.properties = Object.fromEntries(Object.entries(properties).map(([key, inner]) => [key, structural(inner)]));
  }
  if (!additionalProperties) return result;
  if (properties || Object.keys(additionalProperties).length === 0) return { ...result, ...open };
  return { ...result, additionalProperties: structural(additionalProperties) };
}

/**
 * A zod schema as Kubernetes takes it in a CRD. It accepts all that the zod schema does. With `wholeMaps`,
 * managedFields leaves out the keys of maps, which would store each of a source's paths twice.
 */
export function toStructural(schema: z.ZodType, { wholeMaps = false } = {}): Json {
  function override({ zodSchema, jsonSchema }: { zodSchema: unknown; jsonSchema: Json }): void {
    if (wholeMaps && zodSchema instanceof z.ZodRecord) jsonSchema["x-kubernetes-map-type"] = "atomic";
  }
  return structural(z.toJSONSchema(schema, { target: "openapi-3.0", io: "input", unrepresentable: "any", override }));
}
