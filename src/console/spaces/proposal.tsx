// What `enrich@v1` has drawn from a transcript, for a person to go through.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isSame } from "../data/bindings.ts";
import { browserZone, counted } from "../data/format.ts";
import { useSession } from "../data/session.ts";
import type { SpaceObject } from "../data/types.ts";
import { href } from "../shell/route.ts";
import { CheckField } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Badge, Notice, type Tone } from "../ui/notice.tsx";
import type { OpenSpace } from "./objects.ts";
import { ObjectLink } from "./properties.tsx";

const TONES: Record<string, Tone> = { new: "good", addition: "busy", conflict: "bad" };

interface Fact {
  number: number;
  kind: string;
  subject: string;
  text: string;
  quote: string;
  line: number;
  target?: { id: string; name: string };
  replaces?: string;
  appliedTo?: string;
}

export function Proposal({ space, proposal }: { space: OpenSpace; proposal: SpaceObject }): VNode {
  const { client, refresh, tell } = useSession();
  const {
    facts = [],
    gaps = [],
    transcript,
  } = proposal.properties as { facts?: Fact[]; gaps?: string[]; transcript?: string };
  const open = facts.filter(({ appliedTo }) => !appliedTo);
  const [flipped, setFlipped] = useState<number[]>([]);
  const chosen = open.filter(({ number, kind }) => (kind === "known") === flipped.includes(number));

  // The host asks for approval. Pressing the button is that, for just the facts that are on the page.
  async function apply(): Promise<void> {
    if (chosen.length === 0)
      throw new Error("Tick the facts to add. To dismiss them all, delete the proposal.");
    const numbers = chosen.map(({ number }) => number);
    const args = { method: "enrichApply", space: space.name, id: proposal.id, numbers };
    let result = await client.run("agent:ui@v1", args, { timezone: browserZone() });
    const [asked] = result.status === "suspended" ? result.interrupts : [];
    const wordsOf = ({ text, kind, subject, target, replaces }: Fact): unknown => [
      text,
      kind,
      subject,
      target?.id,
      replaces,
    ];
    const approved =
      asked?.tool === "enrich.apply" &&
      isSame((Object(asked.input).facts as Fact[]).map(wordsOf), chosen.map(wordsOf));
    if (asked)
      result = await client.resolve(asked.id, {
        approved,
        reason: approved ? undefined : "The proposal has changed. Review it again.",
      });
    refresh();
    if (result.status === "error") throw new Error(result.error.message);
    tell(`Added ${counted(numbers.length, "fact")}.`);
  }

  const list = facts.map((fact) => (
    <FactCard
      key={fact.number}
      space={space.name}
      fact={fact}
      isChosen={chosen.includes(fact)}
      onFlip={() =>
        setFlipped(
          flipped.includes(fact.number)
            ? flipped.filter((each) => each !== fact.number)
            : [...flipped, fact.number],
        )
      }
    />
  ));
  return (
    <>
      <p class="muted">
        {counted(facts.length, "fact")} from {transcript && <ObjectLink space={space.name} id={transcript} />}
        . Each is added with its quotation, and none of your text is removed.
      </p>
      {gaps.length > 0 && <Notice tone="wait">{gaps.join("\n")}</Notice>}
      {open.length === 0 || space.isReadOnly ? (
        list
      ) : (
        <Form submit={`Add ${counted(chosen.length, "fact")}`} onSubmit={apply}>
          {list}
        </Form>
      )}
    </>
  );
}

function FactCard(props: { space: string; fact: Fact; isChosen: boolean; onFlip(): void }): VNode {
  const { space, fact, isChosen, onFlip } = props;
  const { kind, subject, text, quote, line, target, replaces, appliedTo } = fact;
  const id = appliedTo ?? target?.id;
  return (
    <div class="card fact">
      {appliedTo ? <p>{text}</p> : <CheckField label={text} value={isChosen} onChange={onFlip} />}
      <blockquote>
        {quote} <small>line {line}</small>
      </blockquote>
      <div class="facts">
        <Badge tone={appliedTo ? "good" : TONES[kind]}>{appliedTo ? "added" : kind}</Badge>
        {id ? (
          <a href={href("spaces", space, "object", id)}>{target?.name ?? subject}</a>
        ) : (
          <span>A page named {subject}</span>
        )}
        {replaces && <del>{replaces}</del>}
      </div>
    </div>
  );
}
