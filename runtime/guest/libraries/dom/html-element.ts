// The properties that HTML gives to links, tables and forms.
import { ElementView } from "./element.ts";
import { sharedList, view, wordsOf } from "./node.ts";
import { childrenNamed, type RawElement } from "./tree.ts";

/** Each stands for the attribute of its name. A document has no address, so `href` and `src` are as written. */
const TEXTS =
  "action alt dateTime download href label lang method name placeholder rel src srcset target title type";
const FLAGS = "checked disabled hidden multiple required";

function camelCased(name: string): string {
  return name.replace(/-([a-z])/g, (_, letter: string) => letter.toUpperCase());
}

export class HtmlElementView extends ElementView {
  get dataset(): Record<string, string> {
    const data = this.raw.attrs.filter(({ name }) => name.startsWith("data-"));
    return new Proxy(Object.fromEntries(data.map(({ name, value }) => [camelCased(name.slice(5)), value])), {
      set: (held, key: string, value: string): boolean => {
        this.setAttribute(`data-${key.replace(/[A-Z]/g, "-$&")}`, value);
        return Reflect.set(held, key, `${value}`);
      },
    });
  }

  /** What its own attribute says. */
  get style(): Record<string, string> {
    const rules = (this.getAttribute("style") ?? "").matchAll(/([\w-]+)\s*:((?:\([^)]*\)|[^;])*)/g);
    const entries = [...rules].map(([, name = "", value = ""]) => [
      camelCased(name.toLowerCase()),
      value.trim(),
    ]);
    return Object.freeze(Object.fromEntries(entries));
  }

  get content(): Node | string | undefined {
    return view(this.raw.content) ?? this.getAttribute("content") ?? undefined;
  }

  get text(): string {
    return this.localName === "option" ? wordsOf(this.textContent).join(" ") : this.textContent;
  }

  get value(): string {
    const { localName } = this;
    if (localName === "textarea") return this.textContent;
    if (localName === "select") return this.options[this.selectedIndex]?.value ?? "";
    const isBox = this.matches("[type=checkbox], [type=radio]");
    return this.getAttribute("value") ?? (localName === "option" ? this.text : isBox ? "on" : "");
  }

  set value(value: string) {
    if (this.localName === "textarea") this.textContent = value;
    else if (this.localName !== "select") this.setAttribute("value", value);
    else for (const option of this.options) option.#flag("selected", option.value === `${value}`);
  }

  get options(): HtmlElementView[] {
    return this.getElementsByTagName("option") as unknown as HtmlElementView[];
  }

  get selectedIndex(): number {
    const marked = this.options.filter((option) => option.hasAttribute("selected"));
    const chosen = this.hasAttribute("multiple")
      ? marked[0]
      : (marked.at(-1) ?? this.options.find((option) => !option.hasAttribute("disabled")));
    return this.options.indexOf(chosen as HtmlElementView);
  }

  get selected(): boolean {
    const list = this.closest("select:not([multiple])") as HtmlElementView | null;
    return list ? list.options[list.selectedIndex] === this : this.hasAttribute("selected");
  }

  /** Those of the head come first and those of the foot last, wherever they are written. */
  get rows(): readonly Node[] {
    const { raw } = this;
    const rowsIn = (...names: string[]): RawElement[] =>
      childrenNamed(raw, ...names).flatMap((part) =>
        part.tagName === "tr" ? part : childrenNamed(part, "tr"),
      );
    return sharedList(raw, "rows", () => rowsIn("thead").concat(rowsIn("tbody", "tr"), rowsIn("tfoot")));
  }

  get cells(): readonly Node[] {
    return sharedList(this.raw, "cells", () => childrenNamed(this.raw, "td", "th"));
  }

  get tBodies(): readonly Node[] {
    return sharedList(this.raw, "tBodies", () => childrenNamed(this.raw, "tbody"));
  }

  get tHead(): Node | null {
    return view(childrenNamed(this.raw, "thead")[0]);
  }

  get tFoot(): Node | null {
    return view(childrenNamed(this.raw, "tfoot")[0]);
  }

  get caption(): Node | null {
    return view(childrenNamed(this.raw, "caption")[0]);
  }

  get rowIndex(): number {
    return this.#placeIn("table", "rows");
  }

  get cellIndex(): number {
    return this.#placeIn("tr", "cells");
  }

  get colSpan(): number {
    return Math.min(this.#count("colspan") || 1, 1000);
  }

  get rowSpan(): number {
    return Math.min(this.#count("rowspan") ?? 1, 65_534);
  }

  #placeIn(selector: string, list: "rows" | "cells"): number {
    return (this.closest(selector) as HtmlElementView | null)?.[list].indexOf(view(this.raw) as Node) ?? -1;
  }

  #count(name: string): number | undefined {
    const count = Number.parseInt(this.getAttribute(name) ?? "", 10);
    return count >= 0 ? count : undefined;
  }

  #flag(name: string, isSet: boolean): void {
    if (isSet) this.setAttribute(name, "");
    else this.removeAttribute(name);
  }

  static {
    for (const name of wordsOf(`${TEXTS} ${FLAGS}`)) {
      const isFlag = wordsOf(FLAGS).includes(name);
      Object.defineProperty(HtmlElementView.prototype, name, {
        get(this: HtmlElementView): string | boolean {
          return isFlag ? this.hasAttribute(name) : (this.getAttribute(name) ?? "");
        },
        set(this: HtmlElementView, value: string): void {
          if (isFlag) this.#flag(name, Boolean(value));
          else this.setAttribute(name, value);
        },
      });
    }
  }
}
