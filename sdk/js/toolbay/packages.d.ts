// The build supplies this package, so a plugin's folder need not have it.
declare module "zod-to-json-schema" {
  export function zodToJsonSchema(schema: unknown, options: object): Record<string, unknown>;
}
