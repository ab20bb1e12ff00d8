// The home's account at an MCP server: by OAuth in another tab, or by a token.

import { useQuery } from "@tanstack/preact-query";
import { ExternalLink, LogIn } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { wrongField } from "../data/errors.ts";
import { useSession } from "../data/session.ts";
import { explained } from "../data/wording.ts";
import { DialogButton } from "../ui/button.tsx";
import { TextField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";

const POLL_MS = 1000;

interface Props {
  server: string;
  onSignedIn(): void;
}

export function tokenSecret(server: string): string {
  return `mcp.${server}`;
}

export function SignInButton({ server, onSignedIn }: Props): VNode {
  const { tell } = useSession();
  function done(close: () => void): void {
    tell(`You are signed in to ${server}.`);
    close();
    onSignedIn();
  }
  return (
    <DialogButton
      icon={LogIn}
      label={`Sign in to ${server}`}
      title={`Sign in to ${server}`}
      content={(close) => <SignIn server={server} onSignedIn={() => done(close)} />}
    >
      Sign in
    </DialogButton>
  );
}

function SignIn({ server, onSignedIn }: Props): VNode {
  const { home } = useSession();
  const [token, setToken] = useState("");
  const name = tokenSecret(server);
  const storedAt = async (): Promise<string> =>
    (await home.secrets.list()).find((secret) => secret.name === name)?.updatedAt ?? "";
  const link = useQuery({
    queryKey: ["sign-in link", server],
    queryFn: async () => ({ before: await storedAt(), ...(await home.mcpServers.signIn(server)) }),
    staleTime: "static",
  });
  // The other tab comes back to the server, and not to this page.
  const { data: now } = useQuery({
    queryKey: ["sign-in", server],
    queryFn: storedAt,
    enabled: link.data !== undefined,
    refetchInterval: POLL_MS,
  });
  useEffect(() => void (now && now !== link.data?.before && onSignedIn()), [now]);

  async function store(): Promise<void> {
    const { host } = await home.mcpServers.get(server);
    if (!host)
      throw wrongField("value", "This server's address is in a variable. Add the token under Secrets.");
    await home.secrets.set(name, token.trim(), { hosts: [host] });
    onSignedIn();
  }

  return (
    <>
      {link.isPending && <p class="loading">Asking the server how to sign in…</p>}
      {link.error && (
        <Notice tone="wait">{explained(link.error).text.replace(/ If it takes a token, run: .*/, "")}</Notice>
      )}
      {link.data && (
        <div class="row">
          <a class="button primary" href={link.data.url} target="_blank" rel="noreferrer">
            <ExternalLink aria-hidden />
            Sign in at {new URL(link.data.url).host}
          </a>
          <small>This closes by itself when you have.</small>
        </div>
      )}
      <Form submit="Store the token" onSubmit={store}>
        <TextField
          name="value"
          label="Or give a token"
          type="password"
          required
          hint="It is stored encrypted, and goes only to this server."
          value={token}
          onChange={setToken}
        />
      </Form>
    </>
  );
}
