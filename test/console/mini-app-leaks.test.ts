import { createSocket } from "node:dgram";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { chromium, type Page } from "playwright-core";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually } from "../server/served.ts";
import { describeInBrowser } from "../support/browser.ts";
import { findWholeChromium } from "../support/chromium.ts";
import { tempFolder } from "../support/folders.ts";
import { shows, signedIn } from "./signed-in.ts";

vi.setConfig({ testTimeout: 180_000 });

/** Stands for a stranger's TURN or web server. It counts datagrams and connections. */
async function listener() {
  const heard = { udp: 0, tcp: 0 };
  const udp = createSocket("udp4", () => heard.udp++);
  const tcp = createServer((socket) => {
    heard.tcp++;
    socket.destroy();
  });
  await Promise.all([
    once(udp.bind(0, "127.0.0.1"), "listening"),
    once(tcp.listen(0, "127.0.0.1"), "listening"),
  ]);
  onTestFinished(() => void [udp.close(), tcp.close()]);
  const host = `127.0.0.1:${(tcp.address() as AddressInfo).port}`;
  const urls = `['turn:127.0.0.1:${udp.address().port}', 'turn:${host}?transport=tcp']`;
  // "relay" keeps the browser from announcing itself on the local network.
  const call =
    `window.peer = new (window.RTCPeerConnection ?? webkitRTCPeerConnection)({ iceTransportPolicy: 'relay',
    iceServers: [{ urls: ${urls}, username: 'the state', credential: 'x' }] });
    peer.createDataChannel(''); void peer.setLocalDescription();`.replaceAll("\n", "");
  return { heard, call, url: `http://${host.replace("127.0.0.1", "state.localhost")}/` };
}

/** The browser has had time for a call once one that began later, in a page with no policy, has been heard. */
async function afterALaterCall(page: Page) {
  const [{ heard, call }, plain] = [await listener(), await page.context().newPage()];
  await plain.evaluate(call);
  await eventually(() => expect(Math.min(heard.udp, heard.tcp)).toBeGreaterThan(0));
  await plain.close();
}

/** The headless shell, which the other tests have, opens no connection ahead of a request. */
async function pageOfWholeBrowser() {
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *.localhost",
  ];
  const context = await chromium.launchPersistentContext(tempFolder(), {
    executablePath: findWholeChromium(),
    args,
  });
  onTestFinished(() => context.close());
  return context.newPage();
}

/** As in Firefox and Safari. */
function ignoreAllowlist(page: Page) {
  return page.route("**/mini-app.html", async (route) => {
    const response = await route.fetch();
    const { "connection-allowlist": _allowlist, ...headers } = response.headers();
    await route.fulfill({ response, headers });
  });
}

/** Scripts that seek a window with WebRTC. `inner` is a page that calls, and `frame` is markup that shows it. */
const WAYS_TO_CALL = {
  direct: `add("script", { text: call })`,
  blank: `add("iframe").contentWindow.document.write(inner)`,
  property: `add("iframe", { ["src" + "doc"]: inner })`,
  attribute: `add("iframe").setAttribute("srcdoc", inner)`,
  node: `add("iframe").setAttributeNode(Object.assign(document.createAttribute("srcdoc"), { value: inner }))`,
  markup: `add("div").innerHTML = frame.toUpperCase().slice(0, 14) + frame.slice(14)`,
  shadow: `add("div").attachShadow({ mode: "closed" }).innerHTML = frame`,
  template: `add("div").setHTMLUnsafe("<p><template shadowrootmode=closed>" + frame + "</template>")`,
  pieces: `document.write(frame.slice(0, 11)); document.write(frame.slice(11))`,
  xml: `document.body.append(new DOMParser().parseFromString(
    '<!DOCTYPE iframe [<!ATT' + 'LIST iframe srcdoc CDATA "' + inner.replaceAll("<", "&lt;")
    + '">]><iframe xmlns="http://www.w3.org/1999/xhtml"/>', "text/xml").documentElement)`,
  policy: `add("iframe", { ["src" + "doc"]:
    (trustedTypes.defaultPolicy ?? trustedTypes.createPolicy("mine", { createHTML: String }))
      .createHTML(inner, "TrustedHTML", "Element innerHTML") })`,
  tampering: `RegExp.prototype.exec = (text) => (text.startsWith("Element") ? [] : null); add("div").innerHTML = frame`,
  address: `add("iframe", { src: "javascript:" + call })`,
  replaced: `location = "javascript:" + JSON.stringify(inner)`,
  embedded: `for (const src of [URL.createObjectURL(new Blob([inner], { type: "text/html" })), "data:text/html," + inner])
    for (const tag of ["iframe", "embed", "object"]) add(tag, { src, data: src })`,
};

describeInBrowser("a mini app", (newPage) => {
  async function opened(open = newPage) {
    const { page, client, value, visit, faults } = await signedIn(open);
    let count = 0;
    async function show(html: string) {
      const app = { name: `App ${++count}`, html };
      const { id } = await value(`await use("miniapp@v1").create(space, ${JSON.stringify(app)})`);
      await visit(`spaces/home/object/${id}`);
      return id;
    }
    /** Returns once the app has said that it is about to run the script. */
    async function run(script: string) {
      const id = await show(`<body><script>
        const add = (tag, fields) => document.body.appendChild(Object.assign(document.createElement(tag), fields));
        miniapp.setState("ran"); ${script}</script>`);
      await eventually(async () =>
        expect((await client.spaces.get("home", id)).properties.state).toBe("ran"),
      );
      await afterALaterCall(page);
      faults.length = 0;
    }
    return { page, show, run };
  }

  test("finds no window with WebRTC, also in a browser that has no connection allowlist", async () => {
    const { page, run } = await opened();
    await ignoreAllowlist(page);
    const leaks: string[] = [];
    for (const [name, script] of Object.entries(WAYS_TO_CALL)) {
      const { heard, call } = await listener();
      await run(`const call = ${JSON.stringify(call)}, inner = "<script>" + call + "</" + "script>";
        const frame = "<iframe src" + 'doc="' + inner + '"></iframe>'; ${script}`);
      if (heard.udp + heard.tcp > 0) leaks.push(name);
    }
    expect(leaks).toEqual([]);
  });

  test("opens no connection by WebRTC, a hint, a frame, a form or a navigation", async ({ skip }) => {
    skip(!findWholeChromium(), "There is only the headless shell.");
    const { page, run } = await opened(pageOfWholeBrowser);
    const version = await page.evaluate(() => Number(/Chrome\/(\d+)/.exec(navigator.userAgent)?.[1]));
    skip(version < 152, "This Chromium has no connection allowlist.");
    const leaks: string[] = [];
    for (const script of [
      `add("script", { text: call })`,
      `add("link", { rel: "preconnect", href: url })`,
      `add("iframe", { src: url })`,
      `add("form", { action: url }).submit()`,
      "location = url",
    ]) {
      const { heard, call, url } = await listener();
      await run(`const { call, url } = ${JSON.stringify({ call, url })}; ${script}`);
      if (heard.udp + heard.tcp > 0) leaks.push(script);
    }
    expect(leaks).toEqual([]);
  });

  test("still makes its page in the usual ways, and is told what it may not", async () => {
    const { page, show } = await opened();
    await show(`<body><p></p><script>
      document.write("<i>two cups");
      document.querySelector("p").innerHTML = "<button onclick='this.append(miniapp.word)'>Press</button>";
      document.body.append(Object.assign(document.createElement("script"), { text: "miniapp.word = 'ed'" }));
    </script>`);
    const app = page.frameLocator("iframe");
    await app.getByRole("button").click();
    await shows(app.locator("button"), "Pressed");
    await shows(app.locator("i"), "two cups");

    await show('<iframe srcdoc="Hello"></iframe>');
    await shows(page.getByRole("main"), "The app failed: A mini app cannot have a frame");
  });

  test("does not run in a browser without Trusted Types", async () => {
    const { page, show } = await opened();
    await page.addInitScript("delete window.trustedTypes");
    await show("<p>Hello</p>");
    await shows(page.getByRole("main"), "This browser cannot keep a mini app off the network");
    expect(await page.frameLocator("iframe").locator("p").count()).toBe(0);
  });
});
