// `HOST`, `HOST:PORT` and `*.HOST`, as secrets and `network.allow` name them.

import { z } from "zod";
import { AnyrtError } from "./errors.ts";

const PATTERN = /^(\*\.)?(\[[0-9a-f:.]+\]|[^\s:/?#@*[\]\\]+)(?::(\d{1,5}))?$/i;

/** As a URL would write the host: lower case, punycode, and an address in its one form. */
function normalised(text: string): string | undefined {
  const [, wildcard = "", host, port] = PATTERN.exec(text.trim()) ?? [];
  const url = host === undefined ? null : URL.parse(`http://${host}:${port ?? ""}`);
  return url ? `${wildcard}${url.hostname.replace(/\.$/, "")}${port ? `:${Number(port)}` : ""}` : undefined;
}

function patternOf(text: string, context: z.RefinementCtx): string {
  const pattern = normalised(text);
  if (pattern !== undefined) return pattern;
  const example = "as in api.example.com, *.example.com or 127.0.0.1:8080";
  context.addIssue(`expected a host with no scheme and no path, ${example}`);
  return z.NEVER;
}

export const hostPattern = z.string().transform(patternOf);

export const hostOrAll = z
  .string()
  .transform((text, context) => (text === "*" ? text : patternOf(text, context)));

export function portOf({ port, protocol }: URL): number {
  return port ? Number(port) : protocol === "https:" || protocol === "wss:" ? 443 : 80;
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** A pattern with no port matches every port, unless `defaultPort` says which one it means. */
export function matchesHost(pattern: string, hostname: string, port: number, defaultPort?: number): boolean {
  const [, wildcard, host, wanted = defaultPort ?? port] = PATTERN.exec(pattern) ?? [];
  const name = hostname.replace(/\.$/, "");
  return Number(wanted) === port && (wildcard ? name.endsWith(`.${host}`) : name === host);
}

/** For an agent, which reaches only the hosts that it declares. */
export function requireHost(patterns: string[], url: URL): void {
  if (patterns.some((pattern) => matchesHost(pattern, url.hostname, portOf(url)))) return;
  const declared = patterns.length > 0 ? `It may reach: ${patterns.join(", ")}.` : "It may reach no host.";
  const message = `This agent may not reach ${url.host}. ${declared} Its owner can add one under "hosts".`;
  throw new AnyrtError("forbidden", message);
}
