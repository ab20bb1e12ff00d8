// The kinds of tool that make an HTTP request.

import type { VNode } from "preact";
import { type Binder, type Binding, flag, isData } from "../../data/bindings.ts";
import { SecretField } from "../../settings/secret-field.tsx";
import { CheckField, ListField, SelectField, TextField } from "../../ui/fields.tsx";
import { PairsField } from "../../ui/pairs-field.tsx";
import type { ToolEntry } from "../definition.ts";
import { ArgumentsField } from "./arguments-field.tsx";
import type { FieldsProps } from "./parts.ts";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

const BODIES: [string | undefined, string][] = [
  [undefined, "As the method suggests"],
  ["json", "JSON"],
  ["form", "A form"],
  ["multipart", "Multipart, with files"],
];

const AUTHS: [string | undefined, string][] = [
  [undefined, "None"],
  ["bearer", "Bearer"],
  ["api_key", "API key in a header"],
  ["basic", "Basic"],
  ["header", "A header with a prefix"],
  ["query", "A query parameter"],
];

export function requestKey(entry: ToolEntry): string {
  return entry.http ? "http" : "call";
}

function trimmed({ onChange, ...rest }: Binding<string | undefined>): Binding<string | undefined> {
  return { ...rest, onChange: (text) => onChange(text?.trim()) };
}

export function CallFields({ entry, at }: FieldsProps): VNode {
  const key = requestKey(entry);
  const method = at<string | undefined>(key, "method");
  const url = trimmed(at(key, "url"));
  const isRead = /^(GET|HEAD)$/i.test(method.value ?? "GET");
  return (
    <>
      <div class="request">
        <SelectField
          label="Method"
          options={METHODS.map((each) => [each, each])}
          {...method}
          value={method.value?.toUpperCase() ?? "GET"}
        />
        <TextField
          label="URL"
          required
          isCode
          placeholder="https://api.example.com/orders/{id}"
          hint="{id} takes an argument, and {{context.NAME}} a chat's value. The other arguments are sent too."
          {...url}
        />
      </div>
      <ArgumentsField {...at("input_schema")} />
      {(!isRead || at(key, "body").value !== undefined) && (
        <SelectField label="Body" options={BODIES} {...at(key, "body")} />
      )}
      <RequestFields at={at} under={key} url={url.value} />
    </>
  );
}

export function HookFields({ at }: FieldsProps): VNode {
  const url = trimmed(at("hook", "url"));
  return (
    <>
      <TextField
        label="Webhook URL"
        required
        isCode
        placeholder="https://example.com/hook"
        hint="It is sent the arguments and a callback URL, to which it posts the result."
        {...url}
      />
      <SecretField label="Signing secret" url={url.value} {...at("hook", "secret")} />
      <ArgumentsField {...at("input_schema")} />
      <RequestFields at={at} under="hook" url={url.value} />
    </>
  );
}

export function OpenApiFields({ at }: FieldsProps): VNode {
  const document = at<string | undefined>("openapi", "document");
  const base = trimmed(at("openapi", "base_url"));
  const isInline = isData(document.value);
  return (
    <>
      {!isInline && (
        <TextField
          label="Document"
          required
          isCode
          placeholder="https://api.example.com/openapi.json"
          hint="OpenAPI 3. The name of each tool starts with the name above."
          {...trimmed(document)}
        />
      )}
      <TextField label="Base URL" isCode placeholder="As in the document" {...base} />
      <div class="fields">
        <ListField
          label="Only these operations"
          placeholder="getOrder, POST /refunds"
          {...at("openapi", "operations")}
        />
        <ListField label="Only these tags" {...at("openapi", "tags")} />
      </div>
      <RequestFields at={at} under="openapi" url={base.value ?? (isInline ? undefined : document.value)} />
      <CheckField label="Each write waits for approval" {...flag(at("openapi", "approve_writes"))} />
    </>
  );
}

function RequestFields({ at, under, url }: { at: Binder; under: string; url?: string }): VNode {
  const auth = at<{ type: string; secret?: string } | undefined>(under, "auth");
  const inAuth = (key: string): Binding<string | undefined> => at(under, "auth", key);
  const type = auth.value?.type;
  const headers = at<Record<string, string> | undefined>(under, "headers");
  return (
    <>
      <div class="fields">
        <SelectField
          label="Authentication"
          options={AUTHS}
          value={type}
          onChange={(next) => auth.onChange(next ? { type: next, secret: auth.value?.secret } : undefined)}
        />
        {type && <SecretField label="Secret" required url={url} {...inAuth("secret")} />}
        {type === "api_key" && (
          <TextField label="Header" isCode placeholder="x-api-key" {...inAuth("header")} />
        )}
        {type === "basic" && <TextField label="User name" {...inAuth("username")} />}
        {type === "header" && <TextField label="Header" required isCode {...inAuth("name")} />}
        {type === "header" && <TextField label="Prefix" isCode {...inAuth("prefix")} />}
        {type === "query" && <TextField label="Parameter" required isCode {...inAuth("name")} />}
      </div>
      <PairsField label="Headers" placeholder="Name: value, one on each line" {...headers} />
    </>
  );
}
