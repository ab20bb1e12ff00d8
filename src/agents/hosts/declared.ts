import type { Config } from "../../base/config.ts";
import { baseUrlOf } from "../../base/connections.ts";
import type { Catalog } from "../../catalog/catalog.ts";
import { programsIn } from "../../catalog/view.ts";
import { overlaysView } from "../authority.ts";

/** The hosts of the overlays' programs and of the owner's connections, as patterns. A working space declares none. */
export async function declaredHosts(
  catalog: Catalog,
  { connections, mcpServers }: Config,
): Promise<string[]> {
  const view = await overlaysView(catalog);
  const hosts: string[] = [];
  const urls = Object.values(mcpServers).map(({ url = "" }) => url);
  for (const overlay of view.overlays) {
    for (const { facts } of await programsIn(view, overlay)) {
      hosts.push(...(facts.hosts ?? []), ...(facts.connection?.hosts ?? []));
      if (facts.connection) urls.push(baseUrlOf(facts.connection, connections));
    }
  }
  return [...new Set([...hosts, ...urls.flatMap((url) => URL.parse(url)?.host ?? [])])];
}
