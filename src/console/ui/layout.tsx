import { ChevronLeft } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { asLastSeen } from "../shell/route.ts";

/** What follows a section's name in the address. */
export interface SectionProps {
  path: string[];
}

interface HeadProps {
  title: ComponentChildren;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  /** The address of the list that this page is from. */
  back?: string;
}

export function PageHead({ title, about, actions, back }: HeadProps): VNode {
  return (
    <header class="page-head">
      {back && (
        <a class="button icon back" href={asLastSeen(back)} aria-label="Back">
          <ChevronLeft aria-hidden />
        </a>
      )}
      <div>
        <h1>{title}</h1>
        {about && <div class="about">{about}</div>}
      </div>
      {actions && <div class="row">{actions}</div>}
    </header>
  );
}

export function Page(props: HeadProps & { isNarrow?: boolean; children: ComponentChildren }): VNode {
  const { isNarrow, children, ...head } = props;
  return (
    <div class={`page ${isNarrow ? "narrow" : ""}`}>
      <PageHead {...head} />
      {children}
    </div>
  );
}

/** Of a part of a page, with its buttons. */
export function Heading(props: {
  title: string;
  about?: ComponentChildren;
  children?: ComponentChildren;
}): VNode {
  return (
    <header class="heading">
      <div class="grow">
        <h2>{props.title}</h2>
        {props.about && <p class="muted">{props.about}</p>}
      </div>
      {props.children}
    </header>
  );
}

interface SplitProps {
  title: string;
  action?: ComponentChildren;
  list: ComponentChildren;
  /** A narrow screen shows either the list or what is open. */
  isOpen: boolean;
  children: ComponentChildren;
}

export function Split({ title, action, list, isOpen, children }: SplitProps): VNode {
  return (
    <div class="split" data-open={isOpen}>
      <nav class="split-list" aria-label={title}>
        <header>
          <h2>{title}</h2>
          {action}
        </header>
        {list}
      </nav>
      <div class="split-detail">{children}</div>
    </div>
  );
}

interface ItemProps {
  to: string;
  isCurrent: boolean;
  title: string;
  about?: ComponentChildren;
  mark?: ComponentChildren;
}

export function ListItem({ to, isCurrent, title, about, mark }: ItemProps): VNode {
  return (
    <a class="list-item" href={to} aria-current={isCurrent ? "page" : undefined}>
      <span class="clip">{title}</span>
      {mark}
      {about && <small class="clip">{about}</small>}
    </a>
  );
}

/** Each tab is a label and an address. */
export function Tabs({ tabs, current }: { tabs: [string, string][]; current: string }): VNode {
  return (
    <nav class="tabs" aria-label="Tabs">
      {tabs.map(([label, to]) => (
        <a key={to} href={to} aria-current={to === current ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}

/** A column with no name is for buttons. */
export function Table({
  columns,
  children,
}: {
  columns: ComponentChildren[];
  children: ComponentChildren;
}): VNode {
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map((column, index) => (
              <th key={index} scope="col">
                {column || <span class="unseen">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
