import { render } from "preact";
import { Drafts } from "./data/drafts.ts";
import { App } from "./shell/app.tsx";
import { applyTheme, storedTheme } from "./shell/theme.ts";

applyTheme(storedTheme());
const drafts = new Drafts();
await drafts.load();
render(<App drafts={drafts} />, document.body);
