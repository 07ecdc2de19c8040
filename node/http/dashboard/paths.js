// Attributes' paths, as filters write them.
import {shorten} from "./format.js";

const KEYWORD = /^(and|between|escape|false|in|is|like|not|null|or|true)$/i;
const PLAIN = /^[\p{L}_$][\p{L}\d_$]*(\.[\p{L}_$][\p{L}\d_$]*|\[\d+\])*$/u;

export const spell = (path) => (PLAIN.test(path) && !KEYWORD.test(path) ? path : `"${path.replaceAll('"', '""')}"`);

// The server lists all of a list's items as one attribute, such as coordinates[]. This gives the first few instead.
export const withItems = (attributes, count) =>
  attributes.flatMap(({path, kinds}) =>
    Array.from({length: path.includes("[]") ? count : 1}, (_, item) => ({
      path: path.replaceAll("[]", `[${item}]`),
      kinds,
    })),
  );

// A Map of an event's values by path. It has only those of `wanted`, so that a large event is not kept.
export function valuesOf(value, wanted, path = "", values = new Map()) {
  if (value === null || typeof value !== "object") {
    if (wanted.has(path)) values.set(path, typeof value === "string" ? shorten(value, 100) : value);
    return values;
  }
  for (const [key, inner] of Object.entries(value)) {
    valuesOf(inner, wanted, Array.isArray(value) ? `${path}[${key}]` : path ? `${path}.${key}` : key, values);
  }
  return values;
}
