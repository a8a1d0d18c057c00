import * as z from "zod";
import { limits } from "./limits.ts";

export const Digest = z
  .string()
  .max(71)
  .regex(/^sha256:[0-9a-f]{64}$/, 'must be "sha256:" and 64 lower-case hex digits');

/** The shape of a Kubernetes namespace, so that one can name a tenant, a pool or a collection. */
export const Label = z
  .string()
  .max(63)
  .regex(/^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/, "must be lower-case letters, digits and inner hyphens");

/** The tenant that local commands act as. */
export const defaultTenant = "default";

/** Says why a slash-separated path cannot name something inside a source tree, if it cannot. */
export function treePathProblem(path: string): string | undefined {
  if (path.includes("\0")) return "must not contain a NUL character";
  if (path.length > limits.pathLength) return `is longer than ${limits.pathLength} characters; shorten it`;
  const parts = path.split("/");
  if (path.startsWith("/") || parts.includes("..")) {
    return 'leaves the tree; give a path relative to its root, without ".."';
  }
  if (parts.some((part) => part.toLowerCase() === ".git")) return 'is inside ".git"; leave that folder out';
  if (parts.some((part) => part.length > 85 && new TextEncoder().encode(part).length > 255)) {
    return "has a part longer than 255 bytes, which no file system takes; shorten it";
  }
  return undefined;
}

export const TreePath = z
  .string()
  .min(1)
  .max(limits.pathLength, { abort: true })
  .superRefine((path, context) => {
    const message = treePathProblem(path);
    if (message) context.addIssue({ code: "custom", message });
  });
