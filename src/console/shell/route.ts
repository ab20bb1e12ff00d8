// The place is in the fragment, so no address of the console can collide with one of the API. Filters, sort and page
// follow it as parameters, as in "#/runs?status=error".

import { useLayoutEffect, useState } from "preact/hooks";

/** The parameter that has the cursor of each page up to the one that is shown. */
export const PAGE = "page";

/** In a link to a page of another working space. */
export const WORKSPACE = "workspace";

type Params = Record<string, string | string[] | undefined>;

export function href(...segments: string[]): string {
  return `#/${segments.map((segment) => encodeURIComponent(segment.toWellFormed())).join("/")}`;
}

export function go(...segments: string[]): void {
  location.hash = href(...segments);
}

export function useHash(): string {
  const [, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const changed = (): void => setHash(location.hash);
    addEventListener("hashchange", changed);
    changed();
    return () => removeEventListener("hashchange", changed);
  }, []);
  return location.hash;
}

function placeOf(address: string): string {
  return address.replace(/\?.*/s, "");
}

export function segmentsOf(hash: string): string[] {
  if (!hash.startsWith("#/")) return [];
  try {
    return placeOf(hash).slice(2).split("/").filter(Boolean).map(decodeURIComponent);
  } catch {
    return [hash];
  }
}

export function paramsOf(address: string): URLSearchParams {
  return new URLSearchParams(address.slice(placeOf(address).length));
}

/** An empty value takes its parameter away. */
export function withParams(address: string, changes: Params): string {
  const params = paramsOf(address);
  for (const [name, values] of Object.entries(changes)) {
    params.delete(name);
    for (const value of [values].flat()) if (value) params.append(name, value);
  }
  return `${placeOf(address) || href()}${params.size > 0 ? `?${params}` : ""}`;
}

/** For a link from a list to what opens beside it, so that the list stays as it is. */
export function keepingParams(address: string): string {
  return address + location.hash.slice(placeOf(location.hash).length);
}

function replaceAddress(address: string): void {
  history.replaceState(null, "", address);
  dispatchEvent(new Event("hashchange"));
}

/**
 * An address does not name its working space, and two of them may have a chat of one name. So each entry of the
 * history notes its own, and Back to one of another space becomes a link to there. Returns what ends that.
 */
export function keepSpaceInHistory(workspace: string): () => void {
  const note = (): void => history.replaceState({ workspace }, "");
  function arrived(): void {
    const noted: string = history.state?.workspace ?? workspace;
    if (noted === workspace) note();
    else replaceAddress(withParams(location.hash, { [WORKSPACE]: noted }));
  }
  note();
  const listening = new AbortController();
  for (const type of ["popstate", "hashchange"])
    addEventListener(type, arrived, { signal: listening.signal });
  return () => listening.abort();
}

/** A filter or a sort. A change leads back to the first page, and adds no step for Back to take. */
export function useParam(name: string, absent: string = ""): [string, (value: string) => void] {
  function set(value: string): void {
    const changes = { [name]: value === absent ? undefined : value, [PAGE]: undefined };
    replaceAddress(withParams(location.hash, changes));
  }
  return [paramsOf(useHash()).get(name) ?? absent, set];
}

export function useFlag(name: string): [boolean, (isOn: boolean) => void] {
  const [value, set] = useParam(name);
  return [value !== "", (isOn) => set(isOn ? "1" : "")];
}

/** Notes the parameters that a place was last seen with. */
export function noteVisit(hash: string): void {
  const key = `anyrt.visit ${placeOf(hash)}`;
  if (hash === placeOf(hash)) sessionStorage.removeItem(key);
  else sessionStorage.setItem(key, hash);
}

/** For a link back to a list, as it was left. */
export function asLastSeen(address: string): string {
  return sessionStorage.getItem(`anyrt.visit ${address}`) ?? address;
}
