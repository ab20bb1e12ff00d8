/**
 * The globals that each library exports. A stored kernel has the table of the release that made it and
 * asks today's host for the code, so no library may go, or stop exporting a name.
 */
export const LIBRARY_GLOBALS: Record<string, string[]> = {
  buffer: ["Buffer"],
  clone: ["structuredClone"],
  crypto: ["crypto"],
  csv: ["csv"],
  dom: ["DOMParser", "XMLSerializer"],
  events: ["Event", "CustomEvent", "EventTarget", "AbortController", "AbortSignal"],
  exception: ["DOMException"],
  fetch: ["fetch", "Request", "Response", "Headers", "FormData", "Blob", "File"],
  intl: ["Intl"],
  nodes: ["Node"],
  performance: ["performance"],
  temporal: ["Temporal"],
  text: ["TextEncoder", "TextDecoder", "atob", "btoa"],
  url: ["URL", "URLSearchParams"],
  yaml: ["yaml"],
};

/** A growable SharedArrayBuffer shows raw heap in this build of QuickJS. */
export const REMOVED_GLOBALS: string[] = ["SharedArrayBuffer", "Atomics"];
