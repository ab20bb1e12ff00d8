import type { VNode } from "preact";
import { PAGE, paramsOf, useHash, withParams } from "../shell/route.ts";
import { Button } from "./button.tsx";

interface Paging {
  /** Of the page that is shown. */
  cursor: string | undefined;
  /** `next` is the cursor of the following page, if there is one. */
  buttons(next: string | undefined): VNode;
}

/** The page is in the address. */
export function usePaging(): Paging {
  const passed = paramsOf(useHash()).getAll(PAGE);
  function turnTo(cursors: string[]): void {
    location.hash = withParams(location.hash, { [PAGE]: cursors });
  }
  return {
    cursor: passed.at(-1),
    buttons: (next) => (
      <div class="row">
        {passed.length > 0 && <Button onClick={() => turnTo(passed.slice(0, -1))}>Previous</Button>}
        {next && <Button onClick={() => turnTo([...passed, next])}>Next</Button>}
      </div>
    ),
  };
}
