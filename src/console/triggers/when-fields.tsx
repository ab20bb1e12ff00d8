import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { type Binding, flag } from "../data/bindings.ts";
import { useSession } from "../data/session.ts";
import type { FormEdit } from "../data/use-form-edit.ts";
import { CheckField, JsonField, SelectField, TextField } from "../ui/fields.tsx";
import { WEEKDAYS } from "./schedule.ts";
import type { TriggerValues } from "./trigger-values.ts";

type Props = Pick<FormEdit<TriggerValues>, "value" | "at">;

const TIMINGS: [TriggerValues["when"], string][] = [
  ["daily", "Every day"],
  ["weekly", "Every week"],
  ["once", "Once"],
  ["cron", "On a cron schedule"],
  ["watch", "When an object changes"],
  ["webhook", "On a webhook"],
];

const SCHEMES: [string | undefined, string][] = [
  [undefined, "Not checked"],
  ["standard", "Standard Webhooks"],
  ["github", "GitHub"],
  ["stripe", "Stripe"],
];

const CHANGES = ["created", "updated", "deleted"];
const FROM_MONDAY = [1, 2, 3, 4, 5, 6, 0];

export function WhenFields({ value, at }: Props): VNode {
  const { when, signature } = value;
  return (
    <>
      <div class="fields">
        <SelectField label="When" options={TIMINGS} {...at("when")} />
        {(when === "daily" || when === "weekly") && (
          <TextField label="Time" type="time" required {...at("time")} />
        )}
        {when === "once" && <TextField label="Time" type="datetime-local" required {...at("at")} />}
        <TextField
          label="Time zone"
          required
          suggestions={Intl.supportedValuesOf("timeZone")}
          {...at("timezone")}
        />
      </div>
      {when === "weekly" && <Days {...at("days")} />}
      {when === "cron" && (
        <TextField
          label="Schedule"
          required
          isCode
          placeholder="0 9 1 * *"
          hint="Minute, hour, day, month and weekday."
          {...at("cron")}
        />
      )}
      {when === "watch" && <WatchFields value={value} at={at} />}
      {when === "webhook" && (
        <div class="fields">
          <SelectField label="Signature" options={SCHEMES} {...at("signature", "scheme")} />
          {signature?.scheme && (
            <TextField
              label="Secret"
              required
              isCode
              hint="The name of the stored key."
              {...at("signature", "secret")}
            />
          )}
        </div>
      )}
    </>
  );
}

export function CatchUpField({ value: { when }, at }: Props): VNode | null {
  if (when === "watch" || when === "webhook") return null;
  return <CheckField label="Run late, if the server was off at its time" {...flag(at("catchUp"), true)} />;
}

function Days({ name, value = [], onChange }: Binding<number[] | undefined>): VNode {
  return (
    <fieldset>
      <legend>Days</legend>
      <div class="row loose">
        {FROM_MONDAY.map((day, index) => (
          <CheckField
            key={day}
            name={index === 0 && value.length === 0 ? name : undefined}
            label={WEEKDAYS[day] as string}
            value={value.includes(day)}
            onChange={(isOn) =>
              onChange(isOn ? [...value, day].sort() : value.filter((each) => each !== day))
            }
          />
        ))}
      </div>
    </fieldset>
  );
}

function WatchFields({ value: { on }, at }: Props): VNode {
  const { client, workspace } = useSession();
  const space = on?.space ?? workspace;
  const { data: spaces = [] } = useQuery({ queryKey: ["spaces"], queryFn: () => client.spaces.list() });
  const { data: types = [] } = useQuery({
    queryKey: ["types", space],
    queryFn: () => client.spaces.types(space),
  });
  const names = new Set([...spaces.map(({ name }) => name).filter((name) => name !== workspace), on?.space]);
  const others = [...names].flatMap((name): [string, string][] => (name ? [[name, name]] : []));
  const { value: changes = CHANGES, onChange } = at<string[] | undefined>("on", "changes");

  function tick(change: string, isOn: boolean): void {
    const next = CHANGES.filter((each) => (each === change ? isOn : changes.includes(each)));
    onChange(next.length === CHANGES.length ? undefined : next);
  }

  return (
    <>
      <div class="fields">
        <SelectField label="Space" options={[[undefined, workspace], ...others]} {...at("on", "space")} />
        <TextField
          label="Type"
          isCode
          placeholder="Any"
          suggestions={types.map(({ xKey }) => xKey)}
          {...at("on", "type")}
        />
      </div>
      <div class="row loose">
        {CHANGES.map((change, index) => (
          <CheckField
            key={change}
            name={index === 0 && changes.length === 0 ? "on.changes" : undefined}
            label={`Is ${change}`}
            value={changes.includes(change)}
            onChange={(isOn) => tick(change, isOn)}
          />
        ))}
      </div>
      <JsonField label="Filter" rows={2} placeholder={'{ "status": "open" }'} {...at("on", "filter")} />
    </>
  );
}
