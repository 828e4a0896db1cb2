// What a plugin may ask about the current call, and say of it, without any grant.

import * as host from "toolbay:plugin/host@0.2.0";
import { toJson } from "./results.ts";

export const { currentContext: context, localTime, log, progress } = host;

/** The `settings` table of this plugin's configuration. */
export const settings = <Settings = any>(): Settings => JSON.parse(host.settings());

/** Tells clients of an event. A persona that may not see one of `paths` hears nothing. */
export function emit(details: object, options: Partial<Omit<host.Event, "details">> = {}): void {
  const { audience = "workspace", resources = [], resourceListChanged = false, paths = [] } = options;
  host.emit({ audience, details: toJson(details), resources, resourceListChanged, paths });
}
