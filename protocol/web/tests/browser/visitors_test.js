// Who may come in, and how they are shown.

import { strictEqual } from "node:assert";
import { ledger, serve } from "./ledger.js";
import { browserTest, passesHashChecks } from "./support.js";

browserTest("names with markup are shown as text", async ({ folder, open, cleanup }) => {
  const server = cleanup.use(await serve(folder));
  const [room, player] = ["<i id=injected>den</i>", "<img id=injected src=x onerror=alert(1)>"];
  const tab = await open(`${server.page}#${new URLSearchParams({ room, player, encounter: "Sump" })}`);
  for (const part of ["#own-frame", "#raid-frames", "#meter-rows", "#log-lines"]) {
    await tab.shows(part, /<img id=injected/);
  }
  await tab.shows("#room-name", /<i id=injected>den<\/i>/);
  const lobby = await open(server.page);
  await lobby.shows("#rooms li", /<i id=injected>den<\/i>/);
  for (const each of [tab, lobby]) {
    strictEqual(await each.evaluate(() => document.querySelector("#injected") === null), true);
  }
});

browserTest("a server with a key admits only a token's bearer", async ({ folder, open, cleanup }) => {
  await ledger("token", "keys", "--private", `${folder}/key.pem`).ended;
  const claims = ["--player", "Bea", "--room", "keep", "--encounter", "Sump", "--role", "Healer"];
  const [, token] = await ledger("token", "mint", "--key", `${folder}/key.pem`, ...claims).says(/^(\S+\.\S+\.\S+)\n/);
  const server = cleanup.use(await serve(folder, "--token-key", `${folder}/key.pub`));

  const tab = await open(`${server.page}#room=keep&player=Eve`);
  await tab.shows("#overlay", /needs a valid token/);
  await tab.click("#overlay a");
  await tab.click("#token");
  await tab.type(token);
  await tab.press("Enter");
  await tab.shows("#own-frame", /Bea.*Mender/);
  await passesHashChecks(tab, 1);
});

browserTest("a reloaded page keeps its seat, and one that leaves gives it up", async ({ folder, open, cleanup }) => {
  const server = cleanup.use(await serve(folder));
  const tab = await open(`${server.page}#room=den&player=Ada&encounter=Sump&role=Tank`);
  await tab.shows("#own-frame", /Ada.*Warden/);
  await tab.evaluate(() => document.getElementById("own-frame")?.remove());
  await tab.send("Page.reload");
  // There is one such seat, so a fresh join would find it held.
  await tab.shows("#own-frame", /Ada.*Warden/);
  await tab.click("#leave-seat");
  await tab.shows("#seat-picker button", /Warden/);
});
