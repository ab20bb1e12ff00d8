/** `crypto.randomUUID` is missing on a page from another machine without TLS. */
export function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
