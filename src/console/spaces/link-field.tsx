import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { X } from "lucide-preact";
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { useSession } from "../data/session.ts";
import { Field, type FieldProps } from "../ui/fields.tsx";
import { Problem } from "../ui/notice.tsx";
import { titleOf } from "./objects.ts";
import { ObjectLink } from "./properties.tsx";

const MAX_CHOICES = 8;

interface Props extends FieldProps<string[]> {
  space: string;
  /** A choice is added, and does not replace the last. */
  isMany?: boolean;
}

/** Objects, picked by a part of their name. */
export function LinkField({ space, isMany, value, onChange, ...labelled }: Props): VNode {
  const { client } = useSession();
  const [typed, setTyped] = useState("");
  const box = useRef<HTMLInputElement>(null);
  const words = typed.trim();
  const find = (name: string | { $contains: string }): ReturnType<typeof client.spaces.query> =>
    client.spaces.query(space, { filter: { name }, sort: "name", limit: MAX_CHOICES });
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["link choices", space, words],
    // Many names may hold a short one, and that must still be among the choices.
    queryFn: () => Promise.all([find(words), find({ $contains: words })]),
    enabled: words !== "",
    placeholderData: keepPreviousData,
  });
  const found = new Map(data?.flatMap(({ objects }) => objects).map((object) => [object.id, object]));
  const choices = [...found.values()].filter(({ id }) => !value.includes(id));

  function set(ids: string[]): void {
    onChange(ids);
    setTyped("");
    box.current?.focus();
  }
  const pick = (id: string): void => set(isMany ? [...value, id] : [id]);

  function pressed(event: KeyboardEvent): void {
    if (event.key !== "Enter" || !words) return;
    event.preventDefault();
    if (choices[0] && !isPlaceholderData) pick(choices[0].id);
  }

  // A name that was typed and not picked would be dropped by the save.
  box.current?.setCustomValidity(words && "Pick one of the objects below, or clear this.");
  return (
    <Field {...labelled}>
      {(control) => (
        <>
          {value.length > 0 && (
            <div class="row">
              {value.map((id, index) => (
                <span key={id} class="chip">
                  <ObjectLink space={space} id={id} />
                  <button
                    type="button"
                    class="button icon"
                    aria-label={`Remove link ${index + 1} of ${labelled.label}`}
                    onClick={() => set(value.toSpliced(index, 1))}
                  >
                    <X aria-hidden />
                  </button>
                </span>
              ))}
            </div>
          )}
          <input
            {...control}
            ref={box}
            required={labelled.required && value.length === 0}
            autocomplete="off"
            placeholder={
              value.length > 0 && !isMany ? "Type a name to pick another" : "Type a part of a name"
            }
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
            onKeyDown={pressed}
          />
          <Problem error={error} />
          {words && data && (
            <div class="picks">
              {choices.map((object) => (
                <button key={object.id} type="button" class="list-item" onClick={() => pick(object.id)}>
                  <span class="clip">{titleOf(object)}</span>
                  <small>{String(object.properties.path ?? object.type)}</small>
                </button>
              ))}
              <small role="status">
                {choices.length === 0 && "No other object has such a name."}
                {data[1].hasMore && "There are more. Type more of the name."}
              </small>
            </div>
          )}
        </>
      )}
    </Field>
  );
}
