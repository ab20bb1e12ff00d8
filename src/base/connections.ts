// A program's declaration of the service that it talks to, and the owner's settings for it.

import { z } from "zod";
import { hostPattern } from "./hosts.ts";

/** With no dot, so that it cannot name the secret of an MCP server. */
const name = z.string().regex(/^[A-Za-z][\w-]{0,63}$/, "expected a letter, then letters, digits, _ or -");
const httpUrl = z.url({ protocol: /^https?$/, error: "expected a URL that starts with https://" });

const baseUrl = httpUrl
  // Guest code reads it, so it must hold no secret.
  .refine((url) => !/^[^/]*\/\/[^/]*@|[?#]/.test(url), "expected no password or query");

export const hostsSchema = z.array(hostPattern);

export const declarationSchema = z.strictObject({
  name,
  baseUrl,
  hosts: hostsSchema.optional(),
  help: z.string().max(500).optional(),
  oauth: z
    .strictObject({
      authorizationUrl: httpUrl,
      tokenUrl: httpUrl,
      scopes: z.array(z.string()).optional(),
      clientId: z.string().optional(),
      parameters: z.record(z.string(), z.string()).optional(),
    })
    .optional(),
});

export const connectionSettingsSchema = z.record(
  name,
  z.strictObject({ baseUrl: baseUrl.describe("Replaces the address that the connector declares.") }),
);

export type Declaration = z.output<typeof declarationSchema>;
export type ConnectionSettings = z.output<typeof connectionSettingsSchema>;
export type Service = Pick<Declaration, "name" | "baseUrl">;

/** As a URL is written when it is parsed, and with no slash at its end. */
export function baseUrlOf({ name, baseUrl }: Service, settings: ConnectionSettings): string {
  const set = Object.hasOwn(settings, name) ? settings[name] : undefined;
  return new URL(set?.baseUrl ?? baseUrl).href.replace(/\/+$/, "");
}
