import { parseInput, type Api, type Scope } from "@runassay/core";
import * as z from "zod";
import type { Caller } from "../accounts/callers.ts";
import type { Edge, Http } from "../edge.ts";

export interface RouteCall<Query> {
  /** The caller's tenant. A public route must not use it. */
  api: Api;
  caller: Caller;
  edge: Edge;
  http: Http;
  query: Query;
  param: (name: string) => string;
  signal: AbortSignal;
}

/** One row serves the route and describes it in the OpenAPI file. */
export interface Route<Query extends z.ZodObject = z.ZodObject> {
  method: "get" | "post" | "put" | "delete";
  /** In OpenAPI's form: `/v1/runs/{id}`. */
  path: string;
  /** The parameter, at the end of the path, that may hold slashes. */
  slashesIn?: string;
  operationId: string;
  summary: string;
  /** Needs no API key. */
  public?: boolean;
  /** By default, `read` for GET and `write` for any other method. */
  scope?: Scope;
  query?: Query;
  headers?: z.ZodObject;
  /** A schema for JSON, or the media type of raw bytes. */
  body?: z.ZodType | string;
  reply: z.ZodType | string;
  /** Other successes with the same reply, by status. */
  alsoAnswers?: Record<number, string>;
  /** Gives a Response, or a value to send as JSON. */
  handle(call: RouteCall<z.output<Query>>): Promise<unknown>;
}

export function defineRoute<Query extends z.ZodObject>(route: Route<Query>): Route {
  return route;
}

export function scopeOf({ scope, method }: Route): Scope {
  return scope ?? (method === "get" ? "read" : "write");
}

const NoQuery = z.strictObject({});

export function parseQuery(route: Route, http: Http): Record<string, unknown> {
  return parseInput(route.query ?? NoQuery, http.req.query(), "query");
}
